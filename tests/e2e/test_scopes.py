"""Tracing a program's own dispatcher, with tests/programs/dispatching.cpp, the sample and EnTT."""

import json
import unittest

from harness import ROOT, Case, program, sample

OWN = program("dispatching")
ENTT = program("entt_game")
FLOW = """SELECT id, frame, bus, type, kind, swap, outcome, cause_event, cause_handler, delivery, calls FROM events;
          SELECT event, handler, outcome, position FROM calls; SELECT id, frame, bus, delivered FROM swaps"""


class ScopesCase(Case):
    def replay(self, name, *command, status=0, options=()):
        return self.evr("replay", name, *options, "--", *command, status=status).stderr

    def in_every_form(self, *command):
        self.record(*command)
        self.evr("record", "--lean", "-o", "lean.evr", "--", *command)
        self.evr("export", "run.evr", "-o", "run.jsonl")
        return "run.evr", "lean.evr", "run.jsonl"


class LikeTheBus(ScopesCase):
    def test_the_recording_is_that_of_the_bus(self):
        self.record(OWN, "game", "drop", "bus", name="bus.evr")
        self.record(OWN, "game", "drop")
        self.assertEqual(self.sql(FLOW), self.sql(FLOW, "bus.evr"))
        outcomes = self.sql("SELECT DISTINCT outcome FROM events ORDER BY 1")
        self.assertEqual(outcomes, [["aborted"], ["cancelled"], ["consumed"], ["delivered"]])
        self.evr("diff", "bus.evr", "run.evr")
        self.assertEqual(self.sql("SELECT count(*) FROM failures"), [["0"]])

    def test_a_recording_of_the_bus_replays_on_the_scopes_and_each_change_diverges(self):
        for name in self.in_every_form(OWN, "game", "bus"):
            self.assertIn("matched", self.replay(name, OWN, "game", "other-keys"))
            for change in ("other-name", "weak-shield", "no-shield", "drop"):
                with self.subTest(name, change=change):
                    self.assertIn("diverged in frame", self.replay(name, OWN, "game", change, status=1))

    def test_dropping_the_other_of_two_equal_events_diverges(self):
        for name in self.in_every_form(OWN, "game", "drop"):
            self.replay(name, OWN, "game", "drop")
            self.replay(name, OWN, "game", "drop", "drop-last", status=1)

    def test_a_report_names_the_handler_and_accept_takes_the_change(self):
        self.record(OWN, "game")
        report = self.replay("run.evr", OWN, "game", "other-name", status=1)
        self.assertRegex(report, r"handler +wound\n +handling +#\d+ Hit")
        self.assertRegex(report, "queued from on_key")
        self.evr("export", "run.evr", "-o", "run.jsonl")
        self.evr("accept", "run.jsonl", "--", OWN, "game", "other-name")
        self.replay("run.jsonl", OWN, "game", "other-name")

    def test_why_names_the_handler_that_consumed_an_event(self):
        self.record(OWN, "game")
        self.assertIn("wound did not run: shield consumed", self.evr("why", "run.evr", "3", "--handler", "wound").stdout)
        self.assertIn("no subscription", self.evr("why", "run.evr", "3", "--handler", "mourn").stdout)

    def test_inputs_reach_a_bus_that_has_the_name_of_the_dispatcher(self):
        for name in self.in_every_form(OWN, "one-name"):
            self.assertIn("1 input", self.replay(name, OWN, "one-name"))

    def test_what_is_published_between_handlers_is_the_dispatchers_own(self):
        self.record(OWN, "unmarked")
        self.assertEqual(self.sql("SELECT type, cause_event, cause_handler FROM events WHERE id > 1"),
                         [["Died", "1", "(dispatcher)"], ["Hit", "1", "(dispatcher)"]])
        self.assertEqual(self.sql("SELECT group_concat(handler) FROM calls WHERE event = 1"),
                         [["(dispatcher),marked,(dispatcher)"]])
        self.replay("run.evr", OWN, "unmarked")

    def test_types_of_one_name_stay_apart(self):
        self.record(OWN, "namespaces")
        self.assertEqual(self.sql("SELECT type FROM events"), [["Key"], ["net::Key"]])


class Threads(ScopesCase):
    def test_a_token_carries_an_event_from_another_thread(self):
        self.record(OWN, "threads")
        self.assertEqual(self.sql("SELECT type, thread, outcome, cause_event FROM events"),
                         [["Hit", "1", "delivered", ""], ["Died", "0", "delivered", "1"]])
        self.assertEqual(self.sql("SELECT name, thread FROM zones; SELECT message, thread FROM logs"),
                         [["worker", "1"], ["posting", "1"]])
        self.replay("run.evr", OWN, "threads")

    def test_handlers_on_another_thread_keep_a_replay_from_passing(self):
        for name in self.in_every_form(OWN, "threads", "deliver-there"):
            self.assertIn("thread", self.replay(name, OWN, "threads", "deliver-there", status=2))
            self.evr("diff", name, name, status=2)

    def test_handing_over_the_logic_ends_zones_and_is_refused_in_an_event(self):
        self.record(OWN, "hand-over")
        self.assertEqual(self.sql("SELECT name, thread > 0, duration_ns IS NOT NULL FROM zones"),
                         [["giving", "0", "1"], ["taking", "1", "1"], ["holding", "0", "1"]])
        self.assertEqual(self.sql("SELECT value FROM checks"), [["1"]])
        self.replay("run.evr", OWN, "hand-over")


class Mistakes(ScopesCase):
    MESSAGES = {
        "twice": "the cause of Hit is not known: its token has been used already",
        "dropped": "its token has been used already",
        "made-up": "cannot drop an event: its token did not come from EVR_TRACE_ENQUEUE",
        "changed": "its token was made for other values",
        "in-read": "cannot trace an event inside a read's expression",
        "no-event": "the call of lonely is not traced",
        "left-open": "the event scope of Hit was still open",
        "ended-twice": "a scope was ended twice",
        "ended-elsewhere": "a scope was ended on another thread",
        "thread-ends": "zone stray was still open",
        "longjmp": "the event scope of Key was begun again",
        "unnamed": "the name is empty",
        "consume": "cannot consume",
    }

    def test_each_is_recorded_and_what_follows_is_traced_as_before(self):
        for mistake, message in self.MESSAGES.items():
            with self.subTest(mistake):
                name = f"{mistake}.evr"
                self.record(OWN, "mistakes", mistake, name=name)
                self.assertIn(message, self.sql("SELECT detail FROM failures", name)[0][0])
                self.assertRegex(self.evr("dump", name).stdout, r"\n  #\d+ Hit damage=5 .*\n    shield.*\n    wound")

    def test_a_lean_recording_has_them_too(self):
        self.evr("record", "--lean", "-o", "run.evr", "--", OWN, "mistakes", "twice")
        self.assertEqual(self.sql("SELECT status FROM failures"), [["EVR_ERROR_SCOPE"]])

    def test_an_event_that_cannot_be_traced_keeps_a_replay_from_passing(self):
        for name in self.in_every_form(OWN, "mistakes", "no-payload"):
            report = self.replay(name, OWN, "mistakes", "no-payload", status=2)
            self.assertIn('an event of "game" is missing', report)
        self.assertEqual(self.sql("SELECT detail FROM failures"), [["the payload of Hit is NULL"]])

    def test_scopes_and_tokens_from_before_a_session_are_none_but_another_sessions_token_is(self):
        self.run_command(OWN, "sessions")
        self.assertEqual(self.sql("SELECT count(*) FROM failures; SELECT outcome FROM events", "first.evr"),
                         [["0"], ["delivered"], ["pending"]])
        self.assertEqual(self.sql("SELECT detail FROM failures; SELECT outcome FROM events", "second.evr"),
                         [["the cause of Hit is not known: its token is from another session"], ["delivered"]])

    def test_no_order_of_scopes_damages_a_recording_or_lets_zones_change_it(self):
        for seed in range(1, 5):
            with self.subTest(seed=seed):
                for path in self.folder.iterdir():
                    path.unlink()
                for name in self.in_every_form(OWN, "disorder", seed, "zones"):
                    self.replay(name, OWN, "disorder", seed)
                self.replay("run.evr", OWN, "disorder", seed, "zones")
                self.evr("import", "run.jsonl", "-o", "copy.evr")
                self.assertEqual(self.evr("export", "copy.evr", "--format", "jsonl").stdout,
                                 (self.folder / "run.jsonl").read_text())
                counts = self.evr("sql", "run.evr", "--json", "SELECT calls, failures FROM run").stdout
                self.assertGreater(min(json.loads(counts)["rows"][0]), 50)


class Programs(ScopesCase):
    def test_the_sample_is_traced_by_nine_lines(self):
        lines = (ROOT / "samples/dispatcher/dispatcher.c").read_text().split("*/\n", 1)[1].splitlines()
        self.assertEqual(len([line for line in lines if "evr" in line.lower()]), 9)
        self.record(sample("dispatcher"), stdin="xxx")
        self.assertEqual(self.sql("SELECT cause_handler FROM events WHERE id > 5"), [["swing"], ["take_damage"]])
        self.assertIn("died", self.evr("replay", "run.evr", "--", sample("dispatcher")).stdout)

    def test_under_evr_bare_nothing_is_evaluated_or_linked(self):
        source = """#include <evr.h>
            typedef struct { int n; } Hit; EVR_DESCRIBE(Hit, n);
            int main(void) {
                int runs = 0; Hit hit = {0};
                const evr_token token = EVR_TRACE_ENQUEUE(&"game"[runs++], Hit, &hit);
                EVR_TRACE_SWAP("game"); EVR_TRACE_DELIVERY("game", token, Hit, &hit); EVR_TRACE_HANDLER("h");
                EVR_ZONE(&"zone"[runs++]); EVR_LOG("%d", runs++); EVR_TRACE_CONSUME(); EVR_TRACE_DROP(token);
                return runs;
            }"""
        self.run_command("gcc", "-xc", "-", "-DEVR_BARE", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/lib", stdin=source)
        self.run_command("./a.out")

    @unittest.skipUnless(ENTT.exists(), "EnTT's headers were not found; set ENTT_INCLUDE")
    def test_entt_behaves_as_it_does_alone_and_is_traced(self):
        self.assertEqual(self.record(ENTT).stdout, self.run_command(ENTT, "plain").stdout)
        self.assertEqual(self.sql("SELECT type, kind, outcome, cause_handler FROM events WHERE id <= 6"),
                         [["Hit", "queued", "delivered", ""], ["Died", "queued", "delivered", ""],
                          ["Died", "immediate", "delivered", "Player::on_hit"], ["Hit", "queued", "cancelled", ""],
                          ["Hit", "queued", "unheard", ""], ["Hit", "queued", "aborted", ""]])
        self.assertEqual(self.sql("SELECT handler FROM calls WHERE event = 1"), [["count"], ["Player::on_hit"]])
        self.assertRegex(self.sql("SELECT site FROM events")[0][0], r"entt_game.cpp:\d+$")
        self.assertEqual(self.sql("SELECT count(*) FROM failures"), [["0"]])
        self.replay("run.evr", ENTT)
        self.assertIn("Died differs in who", self.replay("run.evr", ENTT, "bug", status=1))
