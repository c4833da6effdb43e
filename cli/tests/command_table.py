"""Random write commands, drawn from a server's own table, so that new ones come in too."""

import time

from values import ABC, DENSE, SURPLUS

SOUND_DENSE = DENSE + b"\x41\x10\x04" * 4096
# Words that a careless reader takes for options.
DECOYS = ["nx", "STORE", "DB", "EX", "KEEPTTL"]
VALUES = [ABC, ABC, SOUND_DENSE, SURPLUS, b"X" + ABC[1:], ABC[:9], b"\n", "7", "text", *DECOYS]
# They reach another server, or need a library of code.
LEFT_OUT = {"migrate", "function", "fcall", "tfunction", "tfcall"}
OF_STRINGS = {"string", "bitmap", "hyperloglog"}
BY_NAME = {
    "encoding": ["u1", "u8", "i5", "i16", "u63", "i64"],
    "operation": ["AND", "OR", "XOR", "NOT"],
    "subcommand": ["TODENSE", "GETREG"],
    "id": ["0", "1-1", ">", "2-1"],
    "group": ["g"],
    "consumer": ["c"],
    "seconds": [900, 5000, -1],
    "milliseconds": [900_000, 5_000_000],
    "ttl": [0, 900_000],
    "offset": [0, 1, 5, 17, 40, 130, 150, 12303, 99_000, "#2"],
    "increment": [1, -3, 200],
    "timeout": [1],
    "ifdeq-digest": ["0" * 16],
    "ifdne-digest": ["0" * 16],
}


def fields(pairs):
    return {name.decode(): value for name, value in zip(pairs[::2], pairs[1::2], strict=True)}


def write_commands(ask, ask_for_docs):
    """The documentation of each, by its words. Before 7.0 it must come from a later server."""
    docs = fields(ask_for_docs("COMMAND", "DOCS"))
    table = {}
    for entry in ask("COMMAND"):
        name = entry[0].decode()
        if name in LEFT_OUT or name not in docs:
            continue
        own = fields(docs[name])
        parts = fields(own.get("subcommands", []))
        for one in (entry[9] if len(entry) > 9 else []) or [entry]:
            whole = one[0].decode()
            if b"write" in one[2] or name == "pfcount":
                table[whole] = fields(parts[whole]) if whole in parts else own
    return table


class Drawer:
    def __init__(self, chance, table, ask):
        self.chance, self.table, self.ask = chance, table, ask
        self.tags = ["{a}", "{b}", "{c}"]
        self.names = sorted(table)
        self.weights = [self.weight_of(name) for name in self.names]

    def weight_of(self, name):
        if "flush" in name or "slots" in name:
            return 0.1
        return (
            12 if name == "pfadd" else 4 if self.table[name]["group"].decode() in OF_STRINGS else 1
        )

    def command(self, name=None):
        name = name or self.chance.choices(self.names, self.weights)[0]
        group = self.table[name]["group"].decode()
        self.pool = "s" if group in OF_STRINGS | {"generic"} else group.replace("geo", "sorted-set")
        self.tag, self.count = self.chance.choice(self.tags), self.chance.randint(1, 2)
        words = name.split("|") + self.words_of(self.table[name].get("arguments", []))
        if name == "pfadd":
            words += [self.chance.random() for _ in range(self.chance.choice([0, 3, 3, 3, 2500]))]
        return words

    def key(self):
        pool = (
            self.pool
            if self.chance.random() < 0.85
            else self.chance.choice(["s", "s", "list", "set"])
        )
        return f"{self.tag}{pool}{self.chance.randrange(4 if pool == 's' else 2)}"

    def words_of(self, arguments):
        words = []
        for argument in map(fields, arguments):
            flags = argument.get("flags", [])
            if b"optional" in flags and self.chance.random() < 0.6:
                continue
            for turn in range(self.count if b"multiple" in flags else 1):
                if "token" in argument and (turn == 0 or b"multiple_token" in flags):
                    words.append(argument["token"])
                words += self.value_of(argument)
        return words

    def value_of(self, argument):
        kind, name, pick = argument["type"].decode(), argument["name"].decode(), self.chance.choice
        if kind in ("oneof", "block", "pure-token"):
            inner = argument.get("arguments", [])
            return self.words_of([pick(inner)] if kind == "oneof" else inner)
        if kind == "key":
            return [self.key()]
        if kind == "unix-time":
            return [pick([1, int(time.time()) + 900]) * (1000 if "milli" in name else 1)]
        if name == "serialized-value":
            return [self.ask("DUMP", self.key()) or ""]
        if name.startswith("num"):
            return [self.count]
        if name in BY_NAME:
            return [pick(BY_NAME[name])]
        if kind in ("integer", "double"):
            return [pick([0, 1, 1, 2, 200] if name == "value" else [0, 1, 1, 2])]
        return [pick(VALUES if self.pool == "s" else ["0", "1", "1", "-", "+", *DECOYS[:2]])]
