"""Threads that do more near the end of a recording, and that nobody joins."""

import unittest

from crews import KINDS, CrewCase, bug, crew


class ThreadEnds(CrewCase):
    def report(self, scene, kind, planted, status):
        self.take(crew(scene), "run.evr", kind)
        self.assertNotIn("not verified", self.evr("replay", "run.evr", "--", *crew(scene)).stderr)
        return self.evr("replay", "run.evr", "--", *crew(scene), env=bug(planted), status=status).stderr

    def test_extra_work_that_the_logic_waits_for_does_not_pass(self):
        for kind, scene, who in (("full", "pool", "job weigh 4"), ("lean", "lockstep", "thread lockstep")):
            report = " ".join(self.report(scene, kind, "last-round", 2).split())
            self.assertIn(f"{who} did more, and the program waited for it", report)

    def test_a_thread_that_had_ended_is_heard_out(self):
        for kind in KINDS:
            self.assertRegex(self.report("loader", kind, "afterthought", 1),
                             r"check loaded is not in the recording\n +on +thread loader")


if __name__ == "__main__":
    unittest.main()
