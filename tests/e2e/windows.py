"""For `make test-windows`: a CMake project takes evr-bare from its source, and runs under Wine."""

from harness import ROOT, Case


class Windows(Case):
    def build(self, *options):
        self.run_command("cmake", "-S", ROOT / "tests/consumer/game", "-B", "cmake", f"-DEVR_SOURCE={ROOT}",
                         "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix",
                         "-DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix", *options)
        self.run_command("cmake", "--build", "cmake", "-j2", timeout=600)

    def test_a_static_library_serves_and_recording_is_refused(self):
        self.build("-Devr_C_FLAGS=-O0")
        self.assertEqual(self.run_command("wine", "cmake/bin/game.exe").stdout, "game 1\ngame 3\n")
        refused = self.run_command("cmake", "--build", "cmake", "--target", "recorded", status=2)
        self.assertIn("evr records and replays only on Linux", refused.stderr)

    def test_a_dll_serves_and_forgets_a_plugin_that_is_unloaded(self):
        self.build("-DBUILD_SHARED_LIBS=ON")
        done = self.run_command("wine", "cmake/bin/game.exe", "plugin.plugin")
        self.assertEqual(done.stdout, "game 1\ngame 2\nplugin 2\ngame 3\n")
