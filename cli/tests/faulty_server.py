"""A real server behind a relay that adds one fault. Usage: SERVER SOCKET FAULT"""

# It starts a thousand times in a run of the tests, so it does without modules that load slowly.
import itertools
import os
import signal
import socket
import sys
import threading
import time


def read_message(stream):
    """One RESP2 message, as its bytes and its value."""
    line = stream.readline()
    if not line:
        raise EOFError
    kind, rest = line[:1], line[1:-2]
    if kind == b"$" and rest != b"-1":
        body = stream.read(int(rest) + 2)
        return line + body, body[:-2]
    if kind == b"*":
        items = [read_message(stream) for _ in range(int(rest))]
        return line + b"".join(raw for raw, _ in items), [value for _, value in items]
    return line, int(rest) if kind == b":" else rest


def wire_of(words):
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(w), w) for w in words)


def die():
    signal.raise_signal(signal.SIGSEGV)  # in this thread, which must not go on to reply


# A fault gets the command and the real reply, and yields what to send instead.


def faultless(command, reply):
    yield reply


def on_merge(misbehave):
    def fault(command, reply):
        yield from misbehave(reply) if command[0].upper() == b"PFMERGE" else [reply]

    return fault


def crash(reply):
    print("last words \x1b[31m<b>", flush=True)
    die()


def crash_mid_reply(reply):
    yield reply[:2]
    die()


def drip(reply):
    for byte in b"+" + b"K" * 1000:
        time.sleep(0.1)
        yield bytes([byte])


def hang_up(reply):
    raise EOFError


def flood_log(reply):
    while True:
        os.write(2, b"noise " * 10000)


merged = []


def crash_later(command, reply):
    """Like a corrupted heap: the death comes when the value is freed."""
    if command[0] == b"PFMERGE":
        merged.append(command[1])
    if command[0] == b"DEL" and set(merged) & set(command):
        die()
    yield reply


def crash_always(command, reply):
    if command[0] != b"PING":
        die()
    yield reply


def count_too_high(command, reply):
    """A fault far inside the estimator's own error."""
    counted = command[0] == b"PFCOUNT" and reply.startswith(b":") and 10**5 < int(reply[1:]) < 10**9
    yield b":%d\r\n" % (int(reply[1:]) + 1) if counted else reply


def miscount_once(command, reply):
    if command[0] == b"PFCOUNT" and reply == b":5\r\n" and first_time():
        reply = b":6\r\n"
    yield reply


def first_time():
    """True for one server only, so that no second try can confirm a fault. It needs --unsafe."""
    try:
        os.close(os.open(os.environ["FAULT_MARK"], os.O_CREAT | os.O_EXCL | os.O_WRONLY))
    except FileExistsError:
        return False
    return True


def die_at(name, call, condition=lambda: True):
    calls = itertools.count(1)

    def fault(command, reply):
        if command[0] == name and next(calls) == call and condition():
            die()
        yield reply

    return fault


counts = itertools.count(1)


def miscount_rarely(command, reply):
    is_due = command[0] == b"PFCOUNT" and reply.startswith(b":") and next(counts) % 50 == 0
    yield b":%d\r\n" % (int(reply[1:]) % 10**9 + 1) if is_due else reply


def crash_on_damage(command, reply):
    if command[0] in (b"PFCOUNT", b"PFMERGE") and reply.startswith(b"-INVALIDOBJ"):
        die()
    yield reply


def silent_on(*names):
    def fault(command, reply):
        if command[0].upper() in names:
            time.sleep(1000)
        yield reply

    return fault


def huge_values(command, reply):
    yield b"$60000000\r\n" + b"x" * 60_000_000 + b"\r\n" if command == [b"GET", b"d"] else reply


def reword(command, reply):
    yield b"-INVALIDOBJ bad \x1b[2J<script>\r\n" if reply.startswith(b"-INVALIDOBJ") else reply


def quote_password(reply):
    yield b"-ERR cannot log in with %s\r\n" % os.environb[b"DB_PWD"]


def fail_eval(command, reply):
    yield b"-ERR something broke\r\n" if command[0] == b"EVAL" else reply


def refuse_all(command, reply):
    yield b"-ERR unknown command\r\n" if command[0].startswith(b"PF") else reply


FAULTS = {
    "none": faultless,
    "crash": on_merge(crash),
    "crash-mid-reply": on_merge(crash_mid_reply),
    "crash-later": crash_later,
    "crash-always": crash_always,
    "quote-password": on_merge(quote_password),
    "silence": on_merge(lambda reply: time.sleep(1000)),
    "drip": on_merge(drip),
    "flood-log": on_merge(flood_log),
    "hang-up": on_merge(hang_up),
    "two-replies": on_merge(lambda reply: [reply, reply]),
    "no-reply": on_merge(lambda reply: []),
    "garbage": on_merge(lambda reply: [b"\x00\xffgarbage\r\n"]),
    "huge-array": on_merge(lambda reply: [b"*1000000000\r\n"]),
    "deep-array": on_merge(lambda reply: itertools.repeat(b"*1\r\n")),
    "endless-string": on_merge(
        lambda reply: itertools.chain([b"$99999999999\r\n"], itertools.repeat(b"x" * 65536))
    ),
    "count-too-high": count_too_high,
    "miscount-once": miscount_once,
    "miscount-rarely": miscount_rarely,
    "crash-on-damage": crash_on_damage,
    "crash-once": die_at(b"PFMERGE", 5, first_time),
    "crash-once-in-restore": die_at(b"RESTORE", 20, first_time),
    "crash-in-restore": die_at(b"RESTORE", 20),
    "crash-in-eval": die_at(b"EVAL", 1),
    "error-in-eval": fail_eval,
    "silent-eval": silent_on(b"EVAL"),
    "silent-selftest": silent_on(b"PFSELFTEST"),
    "silent-always": silent_on(b"PFADD", b"PFCOUNT", b"PFMERGE", b"PFDEBUG", b"PFSELFTEST"),
    "huge-values": huge_values,
    "reword": reword,
    "refuse-all": refuse_all,
}


# These are run, unseen, on the last source of a PFMERGE if it is dense.
SIDE_EFFECTS = {"stray-write": [b"APPEND", b""], "stray-expiry": [b"EXPIRE", b"500"]}


def add_side_effect(inner, replies, command, effect):
    def ask(*words):
        inner.sendall(wire_of(words))
        return read_message(replies)[1]

    is_merge = command[0] == b"PFMERGE" and len(command) > 2
    if effect and is_merge and ask(b"STRLEN", command[-1]) == 12304:
        ask(effect[0], command[-1], effect[1])


copies = itertools.count()


def add_without_lock(inner, replies, command):
    """Reads the value, adds to it and writes it back, while other clients do the same."""

    def ask(*words):
        inner.sendall(wire_of(words))
        return read_message(replies)[0]

    copy = b"copy:%d" % next(copies)
    ask(b"COPY", command[1], copy)
    reply = ask(b"PFADD", copy, *command[2:])
    ask(b"RENAME", copy, command[1])
    return reply


IN_CIRCUMSTANCE = ("script-merge", "selected-transaction")


def in_circumstance(state, command, fault):
    """The command as a server with this fault runs it. `state` is the client's own."""
    if command[0] in (b"SELECT", b"MULTI"):
        state.add(command[0])
    if command[0] == b"EXEC":
        state.discard(b"MULTI")
    if fault == "script-merge" and command[0] == b"EVAL":
        words = [word.upper() for word in command]
        if b"PFMERGE" in words and len(words) - words.index(b"PFMERGE") > 12:
            return command[:-1]
    if fault == "selected-transaction" and len(state) == 2 and command[0].upper() == b"PFADD":
        return command[:100]
    return command


def gets_one_reply(command):
    return command[0] not in (b"SUBSCRIBE", b"PSUBSCRIBE") and command[:2] != [b"CLIENT", b"REPLY"]


def relay(client, inner_path, fault):
    with client, socket.socket(socket.AF_UNIX) as inner:
        while inner.connect_ex(inner_path) != 0:
            time.sleep(0.002)
        with client.makefile("rb") as commands, inner.makefile("rb") as replies:
            state = set()
            try:
                while True:
                    raw, command = read_message(commands)
                    if not gets_one_reply(command):
                        client.sendall(b"-ERR not supported by this relay\r\n")
                        continue
                    if fault == "lost-update" and command[0] == b"PFADD":
                        client.sendall(add_without_lock(inner, replies, command))
                        continue
                    if fault in IN_CIRCUMSTANCE:
                        raw = wire_of(in_circumstance(state, command, fault))
                    inner.sendall(raw)
                    reply = read_message(replies)[0]
                    add_side_effect(inner, replies, command, SIDE_EFFECTS.get(fault))
                    for part in FAULTS.get(fault, faultless)(command, reply):
                        client.sendall(part)
            except (EOFError, OSError):
                return


def main(server, path, fault):
    assert fault in {*FAULTS, *SIDE_EFFECTS, *IN_CIRCUMSTANCE, "lost-update"}
    inner_path = path + "i"
    words = [server, "--port", "0", "--unixsocket", inner_path, "--save", ""]
    os.posix_spawn(server, words, os.environ, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
    threading.Thread(target=lambda: os._exit(abs(os.waitstatus_to_exitcode(os.wait()[1])))).start()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(2)
    while True:
        client, _ = listener.accept()
        threading.Thread(target=relay, args=(client, inner_path, fault)).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
