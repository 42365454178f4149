"""From a tarball, a clone and a Debian package to a separate program that records and replays."""

import filecmp
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from consumer import CONSUMER, ConsumerCase, make
from harness import BUILD, ROOT
from manual import PAGES, broken_links

HEADERS = ROOT / "lib" / "evr"


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


def lend_objects(lender, borrower):
    """To save a build, the lender's objects serve for each source that is the same in both trees. make
    still compiles whatever differs, and still misses a file that the borrower lacks."""
    # A tarball's Makefile keeps its time, which is the date that `make dist` gives.
    for path in files_under(borrower) - {Path("Makefile")}:
        if (lender / path).is_file() and filecmp.cmp(borrower / path, lender / path, shallow=False):
            shutil.copystat(lender / path, borrower / path)
    for folder in ("obj", "generated"):
        shutil.copytree(lender / "build" / folder, borrower / "build" / folder,
                        ignore=shutil.ignore_patterns("tests", "samples", "*.a"))


def has_plain_build():
    flags = BUILD / "obj/cli/main.o.flags"
    return BUILD == ROOT / "build" and flags.exists() and not re.search("sanitize|coverage", flags.read_text())


def declared_in(*headers):
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"^EVR_API [^(]*\b(evr_\w+)\(", text, re.M))


class Install(ConsumerCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="evr-test-")
        cls.addClassCleanup(scratch.cleanup)
        shared = Path(scratch.name)
        cls.tarball = Path(make(ROOT, "dist", f"BUILD={shared}/dist"))
        shutil.unpack_archive(cls.tarball, shared)
        cls.source = shared / cls.tarball.name.removesuffix(".tar.gz")
        cls.prefix = shared / "o'dd & prefix"
        cls.lib = cls.prefix / "lib"
        if has_plain_build():
            lend_objects(ROOT, cls.source)
        make(cls.source, "install", f"PREFIX={cls.prefix}")

    def test_the_tarball_serves_pkg_config_in_c_and_cxx(self):
        dice = self.compile("dice", *self.flags("evr"))
        self.assertIn("libevr.so.1", self.needed_by(dice))
        self.assert_records_and_replays(dice)
        self.run_command("clang++", "-std=c++17", "-xc++", CONSUMER / "dice.c", "-o", "cxx", *self.flags("evr"))
        self.assert_records_and_replays("./cxx")

    def test_the_tarball_serves_cmake_with_static_libraries(self):
        self.assert_serves_cmake(self.prefix, "-Devr_USE_STATIC_LIBS=ON")
        self.assertNotIn("libevr.so.1", self.needed_by("cmake/dice"))

    def test_a_static_link_attaches_with_nothing_but_a_frame(self):
        flags = [flag.replace("-levr", "-l:libevr.a") for flag in self.flags("evr", "--static")]
        (self.folder / "frame.c").write_text("#include <evr.h>\nint main(void) { evr_frame(); }\n")
        self.run_command(self.compile("frame", *flags, source="frame.c"), env={"EVR_RECORD": "run.evr"})
        self.assertEqual(self.sql("SELECT min(frame) IS NOT NULL FROM frames"), [["1"]])

    def test_a_wholly_static_program_records_and_replays(self):
        dice = self.compile("dice", "-static", *self.flags("evr", "--static"))
        self.assertEqual(self.needed_by(dice), [])
        self.assert_records_and_replays(dice)

    @unittest.skipUnless(shutil.which("valgrind"), "valgrind is not installed")
    def test_valgrind_finds_no_leak_in_the_program_and_says_nothing_of_evrs_processes(self):
        dice = self.compile("dice", *self.flags("evr"))
        for env, kinds in (({}, "all"), ({"EVR_RECORD": "run.evr"}, "definite,indirect,possible"),
                           ({"EVR_REPLAY": "run.evr"}, "definite,indirect,possible")):
            done = self.run_command("valgrind", "--leak-check=full", f"--errors-for-leak-kinds={kinds}", dice, env=env)
            self.assertEqual(re.findall(r"ERROR SUMMARY: (\d+)", done.stderr), ["0"], done.stderr)

    def test_bare_needs_only_libc_and_records_nothing(self):
        dice = self.compile("dice", *self.flags("evr-bare"))
        self.assertRegex(self.run_command(dice, env={"EVR_RECORD": "run.evr"}).stdout, r"total [2-7]\n")
        self.assertFalse((self.folder / "run.evr").exists())
        for library in self.needed_by(self.lib / "libevr-bare.so"):
            self.assertRegex(library, r"^(libc\.|libgcc_s\.|ld-linux)")

    def test_a_plugin_that_is_unloaded_records_and_replays(self):
        plugin = self.compile("dice.so", "-shared", "-fPIC", *self.flags("evr"))
        self.assert_records_and_replays(self.compile("host", "-ldl", source=CONSUMER / "host.c"), plugin)

    def test_the_libraries_export_what_the_headers_declare_and_no_more(self):
        everything = declared_in(*HEADERS.rglob("*.h"))
        bare = everything - declared_in(HEADERS / "reads.h", HEADERS / "scopes.h", HEADERS / "session.h",
                                        HEADERS / "detail/sdl2_route.h") | {"evr_job_at", "evr_job_end"}
        listed = set(re.findall(r"(evr_\w+);", (ROOT / "packaging/symbols.map").read_text()))
        self.assertEqual(listed, everything, "packaging/symbols.map lists the API")
        for name, expected in (("libevr", everything), ("libevr-bare", bare)):
            shared = self.run_command("nm", "-Dj", "--defined-only", self.lib / f"{name}.so").stdout.split()
            static = self.run_command("nm", "-gj", "--defined-only", self.lib / f"{name}.a").stdout.split()
            versioned = {symbol.split("@@EVR_")[0] for symbol in shared if "@@EVR_" in symbol}
            self.assertEqual(versioned, expected)
            self.assertEqual([symbol for symbol in shared if "EVR_" not in symbol], [])
            self.assertEqual(set(static), expected)

    def test_the_sdl_header_serves_a_program_in_c_and_cxx_files(self):
        (self.folder / "a.c").write_text("#include <evr/sdl2.h>\nint next(SDL_Event *e) { return evr_sdl_poll_event(e); }\n")
        (self.folder / "b.cpp").write_text(
            '#include <evr/sdl2.h>\nextern "C" int next(SDL_Event *);\n'
            "int main() { SDL_Init(SDL_INIT_EVENTS); SDL_Event e{}; e.type = SDL_USEREVENT;\n"
            "  SDL_PushEvent(&e), SDL_PushEvent(&e);\n"
            "  return !(next(&e) && evr_sdl_poll_event(&e) && !next(&e)); }\n"
        )
        self.compile("both", "b.cpp", *self.flags("evr", "sdl2"), "-lstdc++", source="a.c")
        self.run_command("./both")

    def test_destdir_stages_the_same_files_and_uninstall_removes_only_those(self):
        stage = self.folder / "the stage"
        places = (f"DESTDIR={stage}", "prefix=/opt/evr")
        make(self.source, "install", *places)
        self.assertEqual(files_under(stage / "opt/evr"), files_under(self.prefix))
        self.assertIn("-I/opt/evr/include", self.flags("evr", lib=stage / "opt/evr/lib"))
        for page in ("man1/evr.1", "man1/evr-record.1", "man3/evr.3"):
            self.assertIn(Path("share/man") / page, files_under(self.prefix))
        self.assertEqual(*(len(list(place.glob("evr-*.1"))) for place in (self.source / "build/manuals", self.prefix / "share/man/man1")))

        (stage / "opt/evr/include/evr/theirs.h").touch()
        make(self.source, "uninstall", *places)
        self.assertEqual(files_under(stage), {Path("opt/evr/include/evr/theirs.h")})

    def test_every_link_in_the_installed_manual_resolves(self):
        pages = list((self.prefix / "share/doc/evr").rglob("*.md"))
        self.assertGreaterEqual(len(pages), len(PAGES))
        self.assertEqual(broken_links(pages), [])

    def test_a_relative_prefix_is_refused(self):
        done = self.run_command("make", "-C", self.source, "install", "PREFIX=~/.local", status=2)
        self.assertIn("not an absolute path", done.stderr)

    def test_the_tarball_makes_itself_again(self):
        again = self.source / make(self.source, "dist")
        self.assertTrue(filecmp.cmp(again, self.tarball, shallow=False))

    @unittest.skipUnless((ROOT / ".git").exists(), "this is not a checkout")
    def test_a_clone_serves_pkg_config_and_cmake(self):
        clone, prefix = self.folder / "clone", self.folder / "prefix"
        self.run_command("git", "clone", "-q", "--depth=1", ROOT.as_uri(), clone)
        lend_objects(self.source, clone)
        make(clone, "install", f"prefix={prefix}")
        shutil.rmtree(clone)
        self.assert_records_and_replays(self.compile("dice", *self.flags("evr", lib=prefix / "lib")), prefix=prefix)
        self.assert_serves_cmake(prefix)

    @unittest.skipUnless(shutil.which("dpkg"), "this is not Debian or Ubuntu")
    def test_the_debian_package_serves_pkg_config_and_cmake(self):
        # As `make install` does, it takes the objects whatever flags they were built with.
        package, root = self.source / make(self.source, "deb", "if_changed="), self.folder / "root"
        self.assertRegex(self.run_command("dpkg-deb", "-f", package, "Depends").stdout, "libcjson1.*libsqlite3-0")
        self.run_command("dpkg-deb", "-x", package, root)
        lib = next(root.glob("usr/lib/*/libevr.so")).parent
        flags = self.flags("evr", lib=lib, env={"PKG_CONFIG_SYSROOT_DIR": str(root)})
        self.assertNotIn("rpath", " ".join(flags))
        dice = self.compile("dice", *flags)
        self.assert_records_and_replays(dice, prefix=root / "usr", env={"LD_LIBRARY_PATH": str(lib)})
        self.assert_serves_cmake(root / "usr")
