"""Mechanical mutants of a C file: each is one small edit of one line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

COMPARISONS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
LOGIC = {"&&": "||", "||": "&&"}
TYPES = {
    "int": ["short", "unsigned"],
    "long": ["int", "short"],
    "uint8_t": ["int8_t"],
    "uint64_t": ["uint32_t", "int64_t"],
    "int64_t": ["int32_t"],
    "size_t": ["unsigned short"],
    "double": ["float"],
}
STATEMENT = r"^\s*((?:\*?\w[\w\[\]>.-]*\s*(?:[-+*^|&]?=|\+\+|--)|\w+\().*;|break;|continue;)\s*$"


@dataclass(frozen=True)
class Mutant:
    kind: str
    function: str
    line: int
    start: int
    end: int
    replacement: str

    @property
    def name(self) -> str:
        return f"{self.function}:{self.line}:{self.start}:{self.kind}:{self.replacement}"

    def applied_to(self, source: str) -> str:
        lines = source.split("\n")
        old = lines[self.line - 1]
        lines[self.line - 1] = old[: self.start] + self.replacement + old[self.end :]
        return "\n".join(lines)


def code_of(source: str) -> str:
    """With comments and strings blanked, so that every place stays where it is."""
    return re.sub(
        r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"',
        lambda found: re.sub(r"[^\n]", " ", found[0]),
        source,
        flags=re.DOTALL,
    )


def condition_span(line: str) -> tuple[int, int] | None:
    opening = re.search(r"\bif \(", line)
    depth = 0
    for at in range(opening.end() - 1, len(line)) if opening else ():
        depth += {"(": 1, ")": -1}.get(line[at], 0)
        if depth == 0 and opening:
            return opening.end(), at
    return None


def edits_of(line: str) -> Iterator[tuple[str, int, int, str]]:
    for found in re.finditer(r"(?<![-<>=!])(<=|>=|==|!=|<|>)(?![<>=])", line):
        yield "comparison", *found.span(), COMPARISONS[found[0]]
    for found in re.finditer(r"&&|\|\|", line):
        yield "comparison", *found.span(), LOGIC[found[0]]
    for found in re.finditer(r"(?<![\w.])(0x[0-9a-f]+|\d+)(?![\d.])", line):
        for step in (1, -1):
            if (number := int(found[0], 0) + step) >= 0:
                yield "constant", *found.span(), str(number)
    for found in re.finditer(r"\b(?:{})\b".format("|".join(TYPES)), line):
        for other in TYPES[found[0]]:
            yield "type", *found.span(), other
    if statement := re.match(STATEMENT, line):
        yield "statement", *statement.span(1), ";"
    if span := condition_span(line):
        yield "check", *span, "0"


def mutants_of(source: str, left_out: str) -> list[Mutant]:
    """Every mutant, but for those in the function `left_out`."""
    mutants = []
    function = ""
    for number, line in enumerate(code_of(source).split("\n"), 1):
        if named := re.match(r"#define (\w+)|struct (\w+)|\w.*?(\w+) ?\(", line):
            function = named[1] or named[2] or named[3]
        if function and function != left_out and not line.startswith(("#include", "#if")):
            for kind, start, end, text in edits_of(line):
                mutants.append(Mutant(kind, function, number, start, end, text))
    return mutants
