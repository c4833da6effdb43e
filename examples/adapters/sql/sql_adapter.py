"""An adapter for an SQL aggregate, through any DB-API driver. Run this command in this folder:

hllcheck conform 'adapter:python3 sql_adapter.py' --profile generic
"""

import json
import sys
from dataclasses import dataclass
from typing import Any

import sqlite_hll

# ---- Calls into your SQL engine. Change only this part, and delete sqlite_hll.py. ----
# If your engine does not have an operation, remove it from HELLO. Its statement is then never run.

# On PostgreSQL, turn on autocommit, or one failed statement aborts all later ones.
connection = sqlite_hll.connect()
PLACEHOLDER = "?"
HELLO: dict[str, Any] = {
    "name": "sqlite_hll",
    "precisions": [4, 18],
    "hash_bits": 64,
    "supports": ["add_hash", "merge", "count_union", "dump", "load"],
}
DEFAULT_PRECISION = 14
# The tables must be temporary, because several adapters run in parallel.
# If "supports" lists "text", the column x of hllcheck_elements receives strings.
SETUP = [
    "CREATE TEMPORARY TABLE hllcheck_elements (id BIGINT, x BLOB)",
    "CREATE TEMPORARY TABLE hllcheck_hashes (id BIGINT, x BIGINT)",
    "CREATE TEMPORARY TABLE hllcheck_sketches (id BIGINT, x BLOB)",
    "CREATE INDEX hllcheck_by_id ON hllcheck_elements (id)",
]
BUILD = "SELECT hll_build(x, {precision}) FROM hllcheck_elements WHERE id = {id}"
BUILD_HASHED = "SELECT hll_build(x, {precision}) FROM hllcheck_hashes WHERE id = {id}"
UNITE = "SELECT hll_union(x) FROM hllcheck_sketches"
COUNT = "SELECT hll_count(x) FROM hllcheck_sketches"
# An engine that does not expose sketches needs only this statement. It is used instead of the four
# statements above if "supports" does not list "merge".
COUNT_ROWS = "SELECT approx_count_distinct(x) FROM hllcheck_elements WHERE id = {id}"

# ---- The protocol. ----


@dataclass
class Sketch:
    """Added rows wait in the tables until the sketch is used, as they would for a query."""

    id: int
    precision: int
    # None is the empty sketch, because an aggregate of no rows is NULL.
    value: Any = None
    has_elements: bool = False
    has_hashes: bool = False


cursor = connection.cursor()
sketches: dict[int, Sketch] = {}
# Rows that are added to a loaded sketch must be built with its precision.
dumped_precisions: dict[str, int] = {}


def insert(table: str, owner: int, values: list[Any]) -> None:
    if values:
        statement = f"INSERT INTO hllcheck_{table} VALUES ({owner}, {PLACEHOLDER})"
        cursor.executemany(statement, [(value,) for value in values])


def select(statement: str, sketch: Sketch) -> Any:
    cursor.execute(statement.format(id=sketch.id, precision=sketch.precision))
    return cursor.fetchall()[0][0]


def select_from(statement: str, values: list[Any]) -> Any:
    cursor.execute("DELETE FROM hllcheck_sketches")
    insert("sketches", 0, values)
    cursor.execute(statement)
    return cursor.fetchall()[0][0]


def unite(values: list[Any]) -> Any:
    values = [value for value in values if value is not None]
    return select_from(UNITE, values) if len(values) > 1 else next(iter(values), None)


def value_of(sketch: Sketch) -> Any:
    if sketch.has_elements:
        sketch.value = unite([sketch.value, select(BUILD, sketch)])
        cursor.execute(f"DELETE FROM hllcheck_elements WHERE id = {sketch.id}")
    if sketch.has_hashes:
        sketch.value = unite([sketch.value, select(BUILD_HASHED, sketch)])
        cursor.execute(f"DELETE FROM hllcheck_hashes WHERE id = {sketch.id}")
    sketch.has_elements = sketch.has_hashes = False
    return sketch.value


def count(ids: list[int]) -> float:
    if "merge" not in HELLO["supports"]:
        return float(select(COUNT_ROWS, sketches[ids[0]]) or 0)
    union = unite([value_of(sketches[one]) for one in ids])
    return 0 if union is None else float(select_from(COUNT, [union]))


def answer(request: dict[str, Any]) -> dict[str, Any]:
    number = request.get("id", 0)
    match request["op"]:
        case "hello":
            return {"protocol": 1, **HELLO}
        case "reset":
            sketches.clear()
            dumped_precisions.clear()
            cursor.execute("DELETE FROM hllcheck_elements")
            cursor.execute("DELETE FROM hllcheck_hashes")
        case "new":
            sketches[number] = Sketch(number, request.get("precision", DEFAULT_PRECISION))
        case "add":
            rows: list[Any] = [bytes.fromhex(one) for one in request["elements"]]
            is_text = "text" in HELLO["supports"]
            insert("elements", number, [one.decode() for one in rows] if is_text else rows)
            sketches[number].has_elements = True
        case "add_hash":
            # BIGINT is signed.
            rows = [int.from_bytes(bytes.fromhex(h), "big", signed=True) for h in request["hashes"]]
            insert("hashes", number, rows)
            sketches[number].has_hashes = True
        case "count" | "count_union":
            return {"count": count(request.get("ids", [number]))}
        case "merge":
            into, *sources = [sketches[one] for one in [number, *request["sources"]]]
            parts = [one for one in [into, *sources] if value_of(one) is not None]
            into.value = unite([one.value for one in parts])
            into.precision = min(one.precision for one in parts or [into])
        case "dump":
            digits = bytes(value_of(sketches[number]) or b"").hex()
            dumped_precisions[digits] = sketches[number].precision
            return {"bytes": digits}
        case "load":
            precision = dumped_precisions.get(request["bytes"], DEFAULT_PRECISION)
            sketches[number] = Sketch(number, precision, bytes.fromhex(request["bytes"]) or None)
        case unknown:
            raise ValueError(f"unknown operation {unknown}")
    return {}


for setup in SETUP:
    cursor.execute(setup)
for line in sys.stdin:
    try:
        reply = json.dumps(answer(json.loads(line)), allow_nan=False)
    except Exception as refusal:
        reply = json.dumps({"error": repr(refusal)})
    print(reply, flush=True)
