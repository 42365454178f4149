"""For `make test-builds`: whole builds of evr as other projects make them, too slow for `make test`."""

from consumer import BUILD_PATIENCE_S, ConsumerCase, make
from harness import ROOT


class Builds(ConsumerCase):
    def assert_serves_fetch_content(self, *options):
        tarball = make(ROOT, "dist", f"BUILD={self.folder}/dist")
        built = self.folder / "cmake/_deps/evr-build"
        self.assert_serves_cmake(built, f"-DEVR_TARBALL={tarball}", "-Devr_C_FLAGS=-O0", *options)
        # These two need the libraries that the command carries.
        evr = built / "bin/evr"
        self.run_command(evr, "record", "--capture", "-o", "date.evr", "--", "date", "+%N")
        self.run_command(evr, "replay", "date.evr", "--", "date", "+%N")
        self.run_command(evr, "verify", "my [recordings]/a.evr", "--", "cmake/dice")

    def test_fetch_content_with_make_and_static_libraries(self):
        self.assert_serves_fetch_content("-GUnix Makefiles")
        self.assertNotIn("libevr.so.1", self.needed_by("cmake/dice"))

    def test_fetch_content_with_ninja_and_shared_libraries(self):
        self.assert_serves_fetch_content("-GNinja", "-DBUILD_SHARED_LIBS=ON")
        self.assertIn("libevr.so.1", self.needed_by("cmake/dice"))
        self.assertIn("no work to do", self.run_command("cmake", "--build", "cmake", timeout=BUILD_PATIENCE_S).stdout)

    def test_link_time_optimisation(self):
        self.prefix = self.folder / "prefix"
        self.lib = self.prefix / "lib"
        make(ROOT, f"BUILD={self.folder}/lto", "CFLAGS=-O2 -flto=auto -ffat-lto-objects", f"PREFIX={self.prefix}", "install",
             "run/tests/bus/recovery_test", "run/tests/bus/fibers_test")
        self.assert_records_and_replays(self.compile("shared", *self.flags("evr")))
        self.assert_records_and_replays(self.compile("static", "-O2", "-flto", "-static", *self.flags("evr", "--static")))
