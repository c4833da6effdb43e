"""An adapter for tiny_hll. Run: hllcheck conform 'adapter:python3 examples/adapter.py'"""

import json
import sys
from typing import Any

from tiny_hll import Sketch, count_union

sketches: dict[int, Sketch] = {}


def answer(request: dict[str, Any]) -> dict[str, Any]:
    match request["op"]:
        case "hello":
            supports = ["changed", "count_union", "merge", "dump", "load"]
            return {"protocol": 1, "name": "tiny_hll", "supports": supports}
        case "reset":
            sketches.clear()
        case "new":
            sketches[request["id"]] = Sketch()
        case "add":
            add = sketches[request["id"]].add
            raised = [add(bytes.fromhex(element)) for element in request["elements"]]
            return {"changed": any(raised)}
        case "count":
            return {"count": sketches[request["id"]].count()}
        case "count_union":
            return {"count": count_union([sketches[one] for one in request["ids"]])}
        case "merge":
            for source in request["sources"]:
                sketches[request["id"]].merge(sketches[source])
        case "dump":
            return {"bytes": sketches[request["id"]].dump().hex()}
        case "load":
            try:
                sketches[request["id"]] = Sketch.load(bytes.fromhex(request["bytes"]))
            except ValueError as refusal:
                return {"error": str(refusal)}
    return {}


for line in sys.stdin:
    print(json.dumps(answer(json.loads(line))), flush=True)
