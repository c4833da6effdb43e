"""How many bugs that need a circumstance the default audit catches. Run it again to resume.

Each is a mechanical mutant that the audit catches when it always applies, and so one that a client
can see, put under one condition on the server's state.
"""

from typing import Any

from measure import Build, Options, SavedResults, print_header, print_row, run_benchmark
from mutants import CONDITIONS, mutants_of, under_condition
from redis_tree import WORK_FLAG, RedisTree


def main(build: Build, options: Options) -> None:
    def findings(code: str, *flags: str) -> list[dict[str, Any]]:
        found = tree.audit(build, code, *flags)["findings"]
        return [one for one in found if one["change"] != "remains"]

    tree = RedisTree(options.work)
    results = SavedResults(options.work / "circumstances.json", build)
    candidates = mutants_of(tree.original, seed=2)
    conditions = list(CONDITIONS)
    caught: list[bool] = []
    print_header("condition", "mutant", "caught", "circumstances that its findings name")
    for mutant in (one for one in candidates if one.function != "pfdebugCommand"):
        condition = conditions[len(caught) % len(conditions)]
        always = under_condition(mutant, tree.original, "1")
        if mutant.name not in results:
            is_visible = always and tree.compiled(always) and findings(always, "--fail-fast")
            results[mutant.name] = {} if is_visible else None
        if (result := results[mutant.name]) is not None and condition not in result:
            code = under_condition(mutant, tree.original, CONDITIONS[condition]) or ""
            found = findings(code, "--fail-fast") or findings(code)
            result[condition] = sorted({one.get("circumstances", "none") for one in found})
        results.save()
        if result is not None:
            caught.append(bool(result[condition]))
            named = ", ".join(result[condition])
            print_row([condition, mutant.name, "yes" if caught[-1] else "no", named])
        if len(caught) == options.mutants:
            break
    print(f"\nThe default audit caught {sum(caught)} of {len(caught)}.")


if __name__ == "__main__":
    run_benchmark(main, mutants=(10, f"{len(CONDITIONS)} try each condition"), work=WORK_FLAG)
