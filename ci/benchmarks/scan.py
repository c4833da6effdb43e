"""A scan of a million keys beside redis-cli --bigkeys, and its memory with more."""

import json
import subprocess

from measure import HLLCHECK, cost_of, installed, print_header, print_row, running

# Of each 100 keys, 60 are strings, 30 are collections, 9 are sparse and 1 is dense.
FILL = """
for i = ARGV[1], ARGV[2] do
  local key, kind = 'app' .. i % 50 .. ':' .. i, i % 100
  if kind < 60 then redis.call('SET', key, 'value ' .. i)
  elseif kind < 70 then redis.call('RPUSH', key, i)
  elseif kind < 80 then redis.call('HSET', key, 'field', i)
  elseif kind < 90 then redis.call('SADD', key, i)
  else
    redis.call('PFADD', key, i, 'a', 'b')
    if kind == 99 then redis.call('PFDEBUG', 'TODENSE', key) end
  end
end
"""


def main() -> None:
    programs = installed("8.8.0")
    print_header("data", "HyperLogLogs", "seconds", "--bigkeys, seconds", "ratio", "MB")
    with running(programs / "redis-server") as socket:
        client = [str(programs / "redis-cli"), "-s", str(socket)]

        def send(*words: object) -> None:
            subprocess.run([*client, "-e", *map(str, words)], stdout=subprocess.DEVNULL, check=True)

        def measure(what: str, with_yardstick: bool = True) -> None:
            ours = cost_of(HLLCHECK, "scan", f"unix://{socket}", "-q", "--json", "-")
            figures = [f"{ours.seconds:.1f}", "", ""]
            if with_yardstick:
                theirs = cost_of(*client, "--bigkeys").seconds
                figures[1:] = f"{theirs:.1f}", f"{ours.seconds / theirs:.2f}"
            print_row([what, json.loads(ours.output)["hll_keys"], *figures, ours.megabytes])

        send("EVAL", FILL, 0, 1, 1_000_000)
        measure("a million keys")
        send("PFADD", "huge")
        send("SETRANGE", "huge", 2**29 - 1, "x")
        measure("and a 512 MB string that starts as a value does")
        send("DEL", "huge")
        send("EVAL", FILL, 0, 1_000_001, 10_000_000)
        measure("ten million keys", with_yardstick=False)


if __name__ == "__main__":
    main()
