"""Capture of what comes through stdin, terminals, devices, pipes and sockets."""

import contextlib
import fcntl
import json
import os
import socket
import struct
import subprocess
import termios
import threading
import unittest

from capturing import Captured
from harness import EVR, PATIENCE_S, program

IO = program("unmarked_io")
SERVER = program("unmarked_uv_server")


class Live(Captured):
    @contextlib.contextmanager
    def capturing(self, *command, **more):
        """The running command. All that it printed is in `self.printed` afterwards."""
        line = [EVR, "record", "--capture", "-f", "-o", "run.evr", "--", *command]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.printed = ""
        with subprocess.Popen(line, cwd=self.folder, text=True, **{**pipes, **more}) as running:
            try:
                yield running
                running.wait(PATIENCE_S)
                self.printed += running.stdout.read() if running.stdout else ""
            finally:
                running.terminate()

    def line_from(self, running):
        line = running.stdout.readline()
        self.printed += line
        return line

    def assert_replays(self, printed, *command, **more):
        self.assertEqual(self.replay(*command, **more).stdout, printed)

    def arrivals(self, name):
        self.evr("export", name, "-f", "-o", "out.jsonl")
        lines = map(json.loads, (self.folder / "out.jsonl").read_text().splitlines())
        return [(line["blob"], line["is"]) for line in lines if line.get("blob", "").startswith("from ")]


class Stdin(Live):
    def test_every_way_of_reading_it_replays_with_none(self):
        text = "".join(f"line {number}\n" for number in range(600))
        for way in "fgets scanf getc fread wide read readv /dev/stdin".split():
            with self.subTest(way):
                live = self.capture(IO, "copy", way, stdin=text)
                self.assertEqual(live.stdout, "".join(text.split()) if way == "scanf" else text)
                self.assert_replays(live.stdout, IO, "copy", way, stdin="not this\n")

    def test_a_redirected_file_can_be_measured_and_sought(self):
        (self.folder / "in").write_text("abcdefgh")
        with open(self.folder / "in") as file, self.capturing(IO, "seek", stdin=file):
            pass
        self.assertEqual(self.printed, "8\n97\n5 0\nend 3 fgh\nstart 4 abcd\n")
        self.assert_replays(self.printed, IO, "seek")

    def test_a_smaller_buffer_gets_the_same_bytes(self):
        self.capture(IO, "copy", "read", stdin="one\ntwo\n")
        self.assert_replays("one\ntwo\n", IO, "copy", "small")

    def test_an_edited_line_is_what_the_program_reads(self):
        self.capture(IO, "obey", stdin="walk\n")
        self.assertIn(r'from stdin = 5 bytes "walk\n"', self.evr("dump", "run.evr").stdout)
        self.evr("export", "run.evr", "-o", "run.jsonl")
        path = self.folder / "run.jsonl"
        path.write_text(path.read_text().replace(r'"walk\n"', r'"run far\n"'))
        self.assertIn("did run far", self.replay(IO, "obey", name="run.jsonl", status=1).stderr)

    def test_shrinking_drops_lines_and_the_result_passes_once_fixed(self):
        lines = [f"say {number}\n" for number in range(30)]
        lines[7], lines[12], lines[25] = "fire\n", "load\n", "fire\n"
        self.capture(IO, "obey", stdin="".join(lines), status=None)
        self.evr("shrink", "run.evr", "-o", "small.jsonl", "--", IO, "obey")
        self.assertEqual(self.arrivals("small.jsonl"), [("from stdin", "load\nfire\n")])
        self.assertIn("as recorded", self.replay(IO, "obey", name="small.jsonl", status=1).stderr)
        self.assertIn("survived", self.replay(IO, "obey", "fixed", name="small.jsonl").stderr)


class Descriptors(Live):
    def test_a_game_in_a_terminal_replays_with_none(self):
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 31, 97, 0, 0))

        def take_terminal():
            os.setsid()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        with self.capturing(IO, "play", stdin=theirs, stdout=theirs, preexec_fn=take_terminal):
            os.close(theirs)
            shown = b""
            for cue, keys in ((b"spinning", b"a"), (b"counting a", b"bc"), (b"two 2 bc", b"d"), (b"last 1 d", b"")):
                while cue not in shown:
                    shown += os.read(ours, 1000)
                os.write(ours, keys)
        self.assertIn(b"97x31 /dev/pts/", shown)
        self.assertIn("7 checks", self.run_command("setsid", "-w", EVR, "replay", "run.evr", "--", IO, "play").stderr)
        self.evr("verify", "--runs", "3", "run.evr", "--", IO, "play")

    def test_devices_and_a_childs_pipe_give_what_they_gave(self):
        live = self.capture(IO, "devices", "date +%N")
        self.assertIn("absent -2", live.stdout)
        self.assert_replays(live.stdout, IO, "devices", "date +%N")

    def test_a_named_pipe_needs_no_writer(self):
        os.mkfifo(self.folder / "pipe")
        threading.Thread(target=(self.folder / "pipe").write_text, args=("through\n",), daemon=True).start()
        self.capture(IO, "copy", self.folder / "pipe")
        self.assert_replays("through\n", IO, "copy", self.folder / "pipe")

    def test_epoll_gives_the_replays_own_pointers(self):
        with self.capturing(IO, "watch") as running:
            self.line_from(running)
            (self.folder / "new").touch()
            running.stdin.write("key")
            running.stdin.close()
        self.assertEqual(sorted(self.printed.splitlines()[1:]), ["0 gave 3", "4 gave 8", "5 gave 32"])
        self.assert_replays(self.printed, IO, "watch")

    def test_numbers_are_the_recorded_ones_whatever_is_inherited(self):
        command = (IO, "inherited", "3", IO)
        live = self.run_command("sh", "-c", 'exec "$@" 3<&0', "-", EVR, "record", "--capture", "-o", "run.evr", "--",
                                *command, stdin="hello")
        self.assertEqual(live.stdout, "4 5\ninherited 5 hello\n")
        again = self.run_command("sh", "-c", 'exec "$@" 4<&0 5<&0', "-", EVR, "replay", "run.evr", "--", *command)
        self.assertEqual(again.stdout, live.stdout)

    def test_a_replay_neither_outruns_its_thread_nor_leaves_it_blocked(self):
        self.capture(IO, "thread")
        self.assert_replays("from the worker\n42\n", IO, "thread")

    def test_a_childs_answer_is_served_and_the_question_is_compared(self):
        live = self.capture(IO, "child", "why")
        self.assert_replays(live.stdout, IO, "child", "why")
        self.assertRegex(self.replay(IO, "child", "how", status=1).stderr, "(?s)to pipe 3.*why.*how")


class Sockets(Live):
    def test_a_client_replays_with_no_server_and_all_that_it_sends_is_compared(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:

            def echo():
                with listener.accept()[0] as peer:
                    while data := peer.recv(100):
                        peer.sendall(data)

            threading.Thread(target=echo, daemon=True).start()
            words = [str(listener.getsockname()[1]), "ping", "file", "stream"]
            live = self.capture(IO, "client", *words)
            self.assertIn("nothing -11 \n1\nrecvmsg 4 ping\nstream 19 pingpingfilestream\n", live.stdout)
            self.assert_replays(live.stdout, IO, "client", *words)
            self.evr("replay", "--allow", "effects", "run.evr", "--", IO, "client", *words)
            listener.setblocking(False)
            self.assertRaises(BlockingIOError, listener.accept)
        for place in (1, 2, 3):
            changed = [*words[:place], "pong", *words[place + 1 :]]
            self.assertRegex(self.replay(IO, "client", *changed, status=1).stderr, '(?s)to socket 3.*actual +"pong')

    def test_names_are_looked_up_in_the_recording(self):
        live = self.capture(IO, "look-up", "127.0.0.1")
        self.assert_replays(live.stdout, IO, "look-up", "127.0.0.2")

    def test_datagrams_keep_their_bounds_and_senders(self):
        with self.capturing(IO, "datagrams") as running, socket.socket(type=socket.SOCK_DGRAM) as peer:
            peer.connect(("127.0.0.1", int(self.line_from(running))))
            for data in (b"first", b"second", b"third"):
                peer.send(data)
            self.assertEqual(peer.recv(100), b"fir")
            port = peer.getsockname()[1]
        self.assertIn(f"cut 3 fir\n127.0.0.1 {port}\n2 {socket.MSG_TRUNC:d} sethird\n", self.printed)
        self.assert_replays(self.printed, IO, "datagrams")

    def test_a_descriptor_that_came_through_a_socket_can_be_read(self):
        (self.folder / "in").write_text("inside")
        with self.capturing(IO, "descriptor", "door") as running, socket.socket(socket.AF_UNIX) as peer:
            self.line_from(running)
            peer.connect(str(self.folder / "door"))
            with open(self.folder / "in") as file:
                socket.send_fds(peer, [b"take"], [file.fileno()])
        self.assert_replays("listening\nmessage 4 take\npassed 6 inside\n", IO, "descriptor", "door")


@unittest.skipUnless(SERVER.exists(), "libuv is not installed")
class Libuv(Live):
    def serve(self, script):
        """Each step is a client's name, and its request or None to hang up."""
        with self.capturing(SERVER) as running, contextlib.ExitStack() as stack:
            address, clients = ("127.0.0.1", int(self.line_from(running))), {}
            for name, request in script:
                if name not in clients:
                    clients[name] = stack.enter_context(socket.create_connection(address, PATIENCE_S))
                if request is None:
                    clients.pop(name).close()
                    continue
                clients[name].sendall(request.encode() + b"\n")
                with contextlib.suppress(ConnectionResetError):
                    clients[name].recv(100)

    def test_work_on_the_thread_pool_is_awaited(self):
        self.serve([("a", "hash"), ("b", "put 1"), ("b", "hash"), ("a", "get"), ("a", "quit")])
        self.assertIn(r'"0 12345\n"', self.evr("dump", "run.evr").stdout)
        self.replay(SERVER)

    def test_a_crash_replays_with_no_client_and_shrinks(self):
        noise = [("x", "get"), ("y", "hello"), ("x", None), ("z", "hi"), ("y", None)]
        self.serve([*noise, ("a", "put 1"), *noise, ("b", "hi"), ("b", "drop"), ("b", None), ("z", "hi"), ("a", "get")])
        self.assertRegex(self.replay(SERVER, status=1).stderr, "^crashed.*as recorded|(?s:.*Sanitizer)")
        self.evr("shrink", "run.evr", "-o", "small.evr", "--", SERVER)
        arrivals = self.arrivals("small.evr")
        self.assertEqual([text for name, text in arrivals if name.startswith("from socket") and text],
                         ["put 1\n", "drop\n", "get\n"])
        self.assertLessEqual(sum(name.startswith("from listening") and text != "" for name, text in arrivals), 2)
        self.replay(SERVER, name="small.evr", status=1)
        self.assertIn("survived", self.replay(SERVER, "fixed", name="small.evr").stderr)
        self.evr("accept", "small.evr", "--", SERVER, "fixed")
        self.replay(SERVER, "fixed", name="small.evr")
