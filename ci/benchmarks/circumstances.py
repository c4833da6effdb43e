"""How many faults that need a circumstance the default audit catches. Run it again to resume.

Each is a mechanical mutant that the audit catches when it always applies, and so one that a client
can see, put under one condition on the server's state.
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

from measure import ROOT, print_header, print_row, report_of
from mutants import CONDITIONS, mutants_of, under_condition
from redis_tree import RedisTree


def findings_of(tree: RedisTree, code: str, *options: str) -> list[dict[str, Any]]:
    tree.build(code)
    findings: list[dict[str, Any]] = report_of("audit", tree.unchanged, tree.server, *options)[
        "findings"
    ]
    return [one for one in findings if one["change"] != "remains"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=2 * len(CONDITIONS))
    parser.add_argument("--work", type=Path, default=ROOT / "build/mutation")
    options = parser.parse_args()

    tree = RedisTree(options.work)
    saved = options.work / "circumstances.json"
    results: dict[str, Any] = json.loads(saved.read_text()) if saved.exists() else {}
    candidates = mutants_of(tree.original, left_out="pfselftestCommand")
    random.Random(2).shuffle(candidates)
    conditions = list(CONDITIONS)
    caught: list[bool] = []
    print_header("condition", "mutant", "caught", "circumstances that its findings name")
    for mutant in (one for one in candidates if one.function != "pfdebugCommand"):
        condition = conditions[len(caught) % len(conditions)]
        always = under_condition(mutant, tree.original, "1")
        if mutant.name not in results:
            is_visible = (
                always and tree.compiled(always) and findings_of(tree, always, "--fail-fast")
            )
            results[mutant.name] = {} if is_visible else None
        if (result := results[mutant.name]) is not None and condition not in result:
            code = under_condition(mutant, tree.original, CONDITIONS[condition]) or ""
            found = findings_of(tree, code, "--fail-fast") or findings_of(tree, code)
            result[condition] = sorted({one.get("circumstances", "none") for one in found})
        saved.write_text(json.dumps(results, indent=1))
        if result is not None:
            caught.append(bool(result[condition]))
            print_row(
                [
                    condition,
                    mutant.name,
                    "yes" if caught[-1] else "no",
                    ", ".join(result[condition]),
                ]
            )
        if len(caught) == options.mutants:
            break
    print(f"\nThe default audit caught {sum(caught)} of {len(caught)}.")


if __name__ == "__main__":
    main()
