"""The HyperLogLog of Flajolet, Fusy, Gandouet and Meunier (2007), as functions for SQLite.

A sketch is a BLOB with one byte for each register. The hash has 64 bits.
"""

import math
import sqlite3
from hashlib import blake2b
from typing import Any


def count(registers: bytes) -> float:
    size, zeros = len(registers), registers.count(0)
    total = sum(registers.count(rank) * 2.0**-rank for rank in set(registers.replace(b"\0", b"")))
    raw = 0.7213 / (1 + 1.079 / size) * size * size / (zeros + total)
    return size * math.log(size / zeros) if raw <= 2.5 * size and zeros > 0 else raw


class Build:
    def __init__(self) -> None:
        self.registers = bytearray()

    def step(self, value: Any, precision: int = 14) -> None:
        """An integer is treated as a hash, and bytes as an element."""
        if not self.registers:
            self.registers = bytearray(1 << precision)
        if isinstance(value, bytes):
            value = int.from_bytes(blake2b(value, digest_size=8).digest(), "big")
        index, rest = divmod(value % 2**64, 1 << (64 - precision))
        rank = 65 - precision - rest.bit_length()
        if rank > self.registers[index]:
            self.registers[index] = rank

    def finalize(self) -> Any:
        return bytes(self.registers)


class CountDistinct(Build):
    def finalize(self) -> Any:
        return count(self.registers)


class Union:
    def __init__(self) -> None:
        self.registers = b""

    def step(self, source: Any) -> None:
        # A sketch of a different precision has a different length, so zip raises an error.
        pairs = zip(self.registers, source, strict=True)
        self.registers = bytes([a if a > b else b for a, b in pairs]) if self.registers else source

    def finalize(self) -> Any:
        return self.registers


def connect() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.create_aggregate("hll_build", 2, Build)
    connection.create_aggregate("approx_count_distinct", 1, CountDistinct)
    connection.create_aggregate("hll_union", 1, Union)
    connection.create_function("hll_count", 1, count)
    return connection
