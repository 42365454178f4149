"""Each stated limit holds what it says, and refuses one more."""

from harness import program
from texts import TextCase

BULKY = program("bulky")
MIB = 1 << 20


class Sizes(TextCase):
    def round_trip(self, *arguments, text=False):
        """Records and replays, and returns what the program printed, which is the same in both."""
        (self.folder / "run.evr").unlink(missing_ok=True)
        printed = self.record(BULKY, *arguments).stdout
        self.assertEqual(self.sql("SELECT complete FROM run"), [["1"]])
        self.assertEqual(self.evr("replay", "run.evr", "--allow", "threads", "--", BULKY, *arguments).stdout, printed)
        if text:
            (self.folder / "run.jsonl").unlink(missing_ok=True)
            self.evr("test", self.export(), "--", BULKY, *arguments)
        return printed

    def test_the_largest_payload_replays_on_any_thread(self):
        for where in ((), ("aside",)):
            printed = self.round_trip("payload", 4 * MIB, *where, text=not where)
            self.assertEqual(int(printed), 3 * (4 * MIB - 4))
            self.assertEqual(self.sql("SELECT length(bytes) FROM event_Load"), [[str(4 * MIB - 4)]] * 3)

    def test_the_largest_check_replays_on_any_thread(self):
        for where in ((), ("aside",)):
            self.round_trip("check", 4 * MIB, *where)
            sizes = "SELECT length(value) FROM checks WHERE name = 'text'; SELECT length(bytes) FROM check_Load"
            self.assertEqual(self.sql(sizes), [[str(4 * MIB - 4)]] * 2)

    def test_the_largest_blob_replays_on_any_thread(self):
        for where in ((), ("aside",)):
            self.assertEqual(int(self.round_trip("blob", 4 * MIB, *where)), 4 * MIB)

    def test_a_larger_payload_is_refused_and_the_run_still_replays(self):
        self.assertRegex(self.round_trip("payload", 4 * MIB + 1), r"^0 .*(4194304|4 MiB)")

    def test_a_larger_check_or_blob_never_passes_for_verified(self):
        for what, name in (("check", "text"), ("blob", "blob")):
            self.record(BULKY, what, 4 * MIB + 1, name=f"{what}.evr")
            told = self.evr("replay", f"{what}.evr", "--", BULKY, what, 4 * MIB + 1, status=2).stderr
            self.assertIn(f'"{name}" is missing from the recording', told)

    def test_a_ring_too_small_for_a_payload_never_passes_for_whole(self):
        env = {"EVR_RECORD": "run.evr", "EVR_RING_SIZE": "64K"}
        self.assertIn("recording stopped", self.run_command(BULKY, "payload", MIB, env=env).stderr)
        self.evr("replay", "run.evr", "--", BULKY, "payload", MIB, status=2)

    def test_fields(self):
        self.assertEqual(int(self.round_trip("fields", 65536, text=True)), 1)
        self.assertRegex(self.round_trip("fields", 65537), r"^0 .*65536")

    def test_nested_structs(self):
        self.assertEqual(int(self.round_trip("structs", 1 + 16, text=True)), 1)
        self.assertRegex(self.round_trip("structs", 1 + 17), r"^0 .*16")

    def test_nested_deliveries(self):
        self.assertEqual(int(self.round_trip("deliveries", 4096, text=True)), 4096)
        self.assertRegex(self.round_trip("deliveries", 4097, text=True), r"^4096 .*nested 4096 deep")


class Text(TextCase):
    def imported(self, line, status):
        (self.folder / "in.jsonl").write_text(line + "\n")
        return self.evr("import", "in.jsonl", "--force", "-o", "out.evr", status=status).stderr

    def test_line_length(self):
        line = '{"frame":1,"value":"seed","is":1}'
        self.imported(line.ljust(32 * MIB), status=0)
        self.assertIn("in.jsonl:1: the line is longer than 32 MiB", self.imported(line.ljust(32 * MIB + 1), status=2))

    def test_nesting(self):
        def nested(depth):
            return '{"frame":1,"input":"Deep","with":' + '{"a":' * (depth - 1) + "1" + "}" * depth

        self.imported(nested(40), status=0)
        for depth in (41, 100000):
            self.assertIn("nested more than 40 deep", self.imported(nested(depth), status=2))

    def test_frames_skipped(self):
        self.assertIn("1000000", self.imported('{"frame":1000000000,"value":"seed","is":1}', status=2))

    def test_filter_terms(self):
        self.record(BULKY, "deliveries", 2)
        self.evr("dump", "run.evr", *["id>0"] * 64)
        self.assertIn("64", self.evr("dump", "run.evr", *["id>0"] * 65, status=2).stderr)
        self.evr("dump", "run.evr", "type=" + "Load".ljust(8187, "*"))
        self.assertIn("8192", self.evr("dump", "run.evr", "type=" + "Load".ljust(8188, "*"), status=2).stderr)
