"""A small HyperLogLog that computes the same counts as Redis.

It reads the sparse and the dense encoding, and writes the dense encoding.
"""

import math
import struct
from collections import Counter

REGISTERS = 16384
HEADER_SIZE = 16
DENSE_SIZE = 12304
TOP_RANK = 51
MASK = 2**64 - 1
MIX = 0xC6A4A7935BD1E995


def murmur(element: bytes) -> int:
    state = 0xADC83B19 ^ len(element) * MIX & MASK
    whole = len(element) & ~7
    for (word,) in struct.iter_unpack("<Q", element[:whole]):
        word = word * MIX & MASK
        state = (state ^ (word ^ word >> 47) * MIX) * MIX & MASK
    if whole < len(element):
        state = (state ^ int.from_bytes(element[whole:], "little")) * MIX & MASK
    state = (state ^ state >> 47) * MIX & MASK
    return state ^ state >> 47


# The two corrections of Ertl's estimator (arXiv:1702.01284).
def sigma(share: float) -> float:
    total, last, weight = share, -1.0, 1.0
    while total != last and share < 1:
        share *= share
        last, total, weight = total, total + share * weight, weight * 2
    return total if share < 1 else math.inf


def tau(share: float) -> float:
    total, last, weight = 1 - share, -1.0, 0.5
    while total != last and 0 < share < 1:
        share = math.sqrt(share)
        last, total, weight = total, total - (1 - share) ** 2 * weight, weight / 2
    return total / 3 if share > 0 else 0


def read_sparse(body: bytes) -> bytearray:
    registers = bytearray()
    rest = iter(body)
    for byte in rest:
        if byte & 0x80:
            registers += bytes([(byte >> 2 & 31) + 1]) * ((byte & 3) + 1)
        elif byte & 0x40:
            registers += bytes(((byte & 63) << 8 | next(rest, 0)) + 1)
        else:
            registers += bytes(byte + 1)
        if len(registers) > REGISTERS:
            break
    if len(registers) != REGISTERS:
        raise ValueError("the sparse opcodes do not cover exactly 16,384 registers")
    return registers


def read_dense(body: bytes) -> bytearray:
    groups = (int.from_bytes(body[at : at + 3], "little") for at in range(0, len(body), 3))
    return bytearray(group >> shift & 63 for group in groups for shift in (0, 6, 12, 18))


class Sketch:
    def __init__(self) -> None:
        self.registers = bytearray(REGISTERS)

    def add(self, element: bytes) -> bool:
        hashed = murmur(element)
        index, rest = hashed % REGISTERS, hashed >> 14 | 1 << 50
        rank = (rest & -rest).bit_length()
        if rank <= self.registers[index]:
            return False
        self.registers[index] = rank
        return True

    def merge(self, other: "Sketch") -> None:
        pairs = zip(self.registers, other.registers, strict=True)
        self.registers = bytearray(max(pair) for pair in pairs)

    def count(self) -> int:
        holding = Counter(self.registers)
        total = REGISTERS * tau(1 - holding[TOP_RANK] / REGISTERS)
        for rank in range(TOP_RANK - 1, 0, -1):
            total = (total + holding[rank]) / 2
        total += REGISTERS * sigma(holding[0] / REGISTERS)
        estimate = 0.7213475204444817 * REGISTERS * REGISTERS / total if total else math.inf
        return int(min(estimate, 2**63 - 1)) + (estimate % 1 >= 0.5)

    def dump(self) -> bytes:
        fours = zip(*[iter(self.registers)] * 4, strict=True)
        groups = (a | b << 6 | c << 12 | d << 18 for a, b, c, d in fours)
        stale_header = b"HYLL" + bytes(11) + b"\x80"
        return stale_header + b"".join(group.to_bytes(3, "little") for group in groups)

    @staticmethod
    def load(value: bytes) -> "Sketch":
        sketch = Sketch()
        if value.startswith(b"HYLL\1"):
            sketch.registers = read_sparse(value[HEADER_SIZE:])
        elif value.startswith(b"HYLL\0") and len(value) == DENSE_SIZE:
            sketch.registers = read_dense(value[HEADER_SIZE:])
        else:
            raise ValueError("not a HyperLogLog")
        return sketch


def count_union(sketches: list[Sketch]) -> int:
    union = Sketch()
    for sketch in sketches:
        union.merge(sketch)
    return union.count()
