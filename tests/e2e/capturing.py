"""What the tests of capture share."""

from harness import Case


class Captured(Case):
    def capture(self, *command, options=(), **more):
        return self.evr("record", "--capture", *options, "-f", "-o", "run.evr", "--", *command, **more)

    def replay(self, *command, name="run.evr", **more):
        return self.evr("replay", name, "--", *command, **more)
