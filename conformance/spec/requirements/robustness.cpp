// The level `robustness`: no crash on any input, and an error for damaged values.
#include "conformance/spec/requirements/topics.hpp"
#include "harness/fixture/persistence.hpp"
#include "harness/run/probes.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

void check_any_arity(CheckContext& context) {
  for (const char* name : {"PFADD", "PFCOUNT", "PFMERGE"}) {
    for (Step step{name}; step.size() < 6; step.emplace_back("k")) {
      context.judge(Aspect::survival, Case{{step}});
    }
  }
}

void check_random_damage(CheckContext& context) {
  for (int round = 0; round < (context.is_thorough() ? 20000 : 1000); ++round) {
    const Case path = context.random().pick(all_paths());
    context.judge(Aspect::survival, with_value(random_malformed_value(context.random()), path));
  }
}

void check_element_of_2_gib(CheckContext& context) {
  if (const std::optional<Failure> failure =
          bug_on_huge_element(context.target(), context.fixture().timeout)) {
    throw Mismatch(*failure);
  }
  context.fixture().count_comparison();
}

// Each value is given to every command that reads the whole value.
Checker on_each_full_read(std::vector<std::string> values) {
  return [values = std::move(values)](CheckContext& context) {
    for (const std::string& value : values) {
      for (const Case& path : whole_walks()) {
        Case whole = case_of("SET k " + value);
        whole.add_all(path);
        if (context.has(Feature::pfdebug) || !make_plan(path).needs.has(Feature::pfdebug)) {
          context.judge(Aspect::replies, whole);
        }
      }
    }
  };
}

void check_failed_merge(CheckContext& context) {
  context.judge(Aspect::registers,
                "PFADD d a; PFADD s b element(1,33); SET k H'7fff00'; PFMERGE d s k; PFMERGE new "
                "s k; PFADD d b");
  if (context.record().refused_for_it && !context.record().observation) {
    throw Unsupported(
        "the target refuses to load a damaged value, so hllcheck cannot make a merge fail");
  }
}

void check_restore_and_reload(CheckContext& context) {
  Client& client = context.start();
  const std::string stored = client.key("stored");
  const std::string restored = client.key("restored");
  client.need({"SET", stored, hll::serialize({}) + '\0'});
  client.expect({"RESTORE", restored, "0", client.need({"DUMP", stored}).text}, hll::Reply::ok());
  client.expect_refusal({"PFCOUNT", restored});
  client.expect_refusal({"PFMERGE", client.key("d"), restored});
  try {
    Client& reloaded = reload_from_rdb(context.fixture(), client, context.target());
    reloaded.expect_refusal({"PFCOUNT", stored});
    reloaded.expect_refusal({"PFMERGE", "d", stored});
  } catch (const Untestable& error) {
    context.record().remark =
        std::string("the reload from an RDB file was not tested: ") + error.what();
  }
}

}  // namespace

Requirements survival_requirements() {
  return {
      {"strings",
       "PF commands do not crash or hang on a key that contains a plain string, an integer or a "
       "truncated header.",
       judged(Aspect::survival, sweep_strings)},
      {"headers",
       "PF commands do not crash or hang on a value in which any one header byte was changed.",
       judged(Aspect::survival, sweep_header_bytes),
       {Feature::load}},
      {"types",
       "PF commands do not crash or hang when any of their keys is a list, set, hash, sorted set "
       "or stream.",
       judged(Aspect::survival, sweep_types),
       {Feature::keyspace}},
      {"arguments",
       "PFADD, PFCOUNT and PFMERGE do not crash or hang when they are called with 0 to 4 "
       "arguments.",
       check_any_arity,
       {Feature::keyspace}},
      {"bodies",
       "PF commands do not crash or hang on a sparse value with too few or too many registers, or "
       "on a dense rank above 51.",
       judged(Aspect::survival, sweep_bodies),
       {Feature::load},
       "Redis 5.0.6 and later"},
      {"random-damage",
       "PF commands do not crash or hang on randomly damaged values.",
       check_random_damage,
       {Feature::load},
       "Redis 5.0.6 and later"},
      {"totals",
       "PF commands do not crash or hang on a sparse value whose total run length overflows a "
       "16-bit, 31-bit or 32-bit integer.",
       judged(Aspect::survival,
              [](Cases& cases) {
                sweep_totals(cases);
                sweep_totals_of_short_runs(cases);
              }),
       {Feature::load},
       "with the fix for CVE-2025-32023"},
      {"any-limit",
       "PF commands do not crash or hang when they change a valid value, with any setting of "
       "hll-sparse-max-bytes.",
       judged(Aspect::survival, sweep_limits),
       {Feature::sparse_limit}},
      {"saturation",
       "PFCOUNT does not crash or hang when the estimate is 2^63 or more. Any reply is accepted.",
       judged(Aspect::survival,
              "PFADD k element(0..16383,50); PFCOUNT k; PFADD k element(0..16383,51); PFCOUNT "
              "k; PFCOUNT k k")},
      {"huge-element",
       "PFADD hashes an element of 2 GiB correctly, and does not crash or hang.",
       check_element_of_2_gib,
       {},
       "from Redis 6.2.21, 7.2.12, 7.4.7, 8.0.5 and 8.2.3, each in its release series",
       true},
  };
}

Requirements refusal_requirements() {
  return {
      {"headers",
       "PF commands reject a value that is under 16 bytes, does not start with HYLL, has an "
       "encoding above 1, or has a wrong dense length.",
       on_each_full_read({"HYLL", "x'48594c4c0100000000000000000000'",
                          "x'48594c4d010000000000000000000080'+x'7fff'",
                          "x'68796c6c010000000000000000000080'+x'7fff'",
                          "x'48594c4c020000000000000000000080'+x'7fff'",
                          "x'48594c4cff0000000000000000000080'+x'00'*12288",
                          "x'48594c4c000000000000000000000080'+x'00'*12287",
                          "x'48594c4c000000000000000000000080'+x'00'*12289"}),
       {Feature::load}},
      {"short-body",
       "PFCOUNT, PFMERGE and conversion to dense reject a sparse value with fewer than 16,384 "
       "registers.",
       on_each_full_read({"H'00'", "H'7ffe'", "H'7ffa83'", "x'48594c4c010000000000000000000080'"}),
       {Feature::load}},
      {"long-body",
       "PFCOUNT, PFMERGE and conversion to dense reject a sparse value with more than 16,384 "
       "registers, such as one with a byte appended.",
       on_each_full_read({"H'7fff00'", "H'7fff7fff'", "H'7ffe81'", "H'7fff'*5"}),
       {Feature::load},
       "Redis 5.0.4 and later"},
      {"surplus-val",
       "PFCOUNT, PFMERGE and conversion to dense reject a sparse value that has a VAL opcode after "
       "the last register.",
       on_each_full_read({"H'7fff80'", "H'83'*5000"}),
       {Feature::load},
       "with the fix for CVE-2025-32023; without it, only PFCOUNT of one key rejects the value"},
      {"wrapped-total",
       "PFCOUNT, PFMERGE and conversion to dense reject a sparse value whose total run length "
       "wraps around to 16,384 in 32 bits.",
       on_each_full_read({"H'7fff'*262145"}),
       {Feature::load},
       "with the fix for CVE-2025-32023"},
      {"add-past-the-end",
       "PFADD replies with an error if a damaged sparse value ends before the element's register.",
       same_replies("SET k H'00'; PFADD k a; SET k H'7ffe'; PFADD k element(16383,1)"),
       {Feature::load},
       "Redis 5.0.6 and later"},
      {"error-codes",
       "PF commands reply with WRONGTYPE for an invalid header, and with INVALIDOBJ for damaged "
       "sparse opcodes.",
       judged(Aspect::error_codes,
              "SET k x'48594c4c020000000000000000000080'+x'7fff'; PFCOUNT k; SET k H'7fff00'; "
              "PFCOUNT k; PFMERGE d k; SET k H'00'; PFADD k a"),
       {Feature::load, Feature::keyspace}},
      {"failed-merge",
       "A PFMERGE that fails on a damaged source key does not change or create the destination "
       "key.",
       check_failed_merge,
       {Feature::load}},
      {"append-and-setrange",
       "PF commands reject a value that was damaged by APPEND or SETRANGE.",
       same_replies("PFADD k a; APPEND k x'00'; PFCOUNT k; PFMERGE d k; PFADD j a; "
                    "SETRANGE j 16 x'00'; PFCOUNT j; PFADD h a; SETRANGE h 4 x'00'; PFADD h b; "
                    "PFADD e element(1,33); APPEND e x; PFCOUNT e"),
       {Feature::keyspace}},
      {"restore-and-reload",
       "RESTORE and a reload from an RDB file accept a damaged value, and PFCOUNT and PFMERGE then "
       "reject that value.",
       check_restore_and_reload,
       {Feature::load}},
  };
}

}  // namespace hllcheck::conformance
