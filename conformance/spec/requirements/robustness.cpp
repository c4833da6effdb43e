// The level `robustness`: surviving any input, and refusing damaged values.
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

Checker on_each_walk(std::vector<std::string> values) {
  return [values = std::move(values)](CheckContext& context) {
    for (const std::string& value : values) {
      for (const Case& walk : whole_walks()) {
        Case whole = case_of("SET k " + value);
        whole.add_all(walk);
        if (context.has(Feature::pfdebug) || !make_plan(walk).needs.has(Feature::pfdebug)) {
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
    throw Unsupported("it does not load damage, so none of its merges fails");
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
    context.record().remark = std::string("without the reload: ") + error.what();
  }
}

}  // namespace

Requirements survival_requirements() {
  return {
      {"strings", "It survives any string in place of a value, integers and cut headers included.",
       judged(Aspect::survival, sweep_strings)},
      {"headers",
       "It survives any byte in the header.",
       judged(Aspect::survival, sweep_header_bytes),
       {Feature::load}},
      {"types",
       "It survives a key of any type, at every place of every command.",
       judged(Aspect::survival, sweep_types),
       {Feature::keyspace}},
      {"arguments", "It survives any number of arguments.", check_any_arity, {Feature::keyspace}},
      {"bodies",
       "It survives runs that end before or after the last register, and registers above 51.",
       judged(Aspect::survival, sweep_bodies),
       {Feature::load},
       "from 5.0.6"},
      {"random-damage",
       "It survives randomly damaged values.",
       check_random_damage,
       {Feature::load},
       "from 5.0.6"},
      {"totals",
       "It survives runs whose total passes the limits of 16-, 31- and 32-bit integers.",
       judged(Aspect::survival,
              [](Cases& cases) {
                sweep_totals(cases);
                sweep_totals_of_short_runs(cases);
              }),
       {Feature::load},
       "with the 2025 fix"},
      {"any-limit",
       "It survives every edit of a valid value, under any sparse limit.",
       judged(Aspect::survival, sweep_limits),
       {Feature::sparse_limit}},
      {"saturation", "It survives an estimate of 2^63 or more, whose reply is not defined.",
       judged(Aspect::survival,
              "PFADD k element(0..16383,50); PFCOUNT k; PFADD k element(0..16383,51); PFCOUNT "
              "k; PFCOUNT k k")},
      {"huge-element",
       "It takes an element of 2 GiB.",
       check_element_of_2_gib,
       {},
       "from 6.2.21, 7.2.12, 7.4.7, 8.0.5 and 8.2.3",
       true},
  };
}

Requirements refusal_requirements() {
  return {
      {"headers",
       "A value is refused if it has under 16 bytes, other magic, an encoding above 1, or is "
       "dense with another length.",
       on_each_walk({"HYLL", "x'48594c4c0100000000000000000000'",
                     "x'48594c4d010000000000000000000080'+x'7fff'",
                     "x'68796c6c010000000000000000000080'+x'7fff'",
                     "x'48594c4c020000000000000000000080'+x'7fff'",
                     "x'48594c4cff0000000000000000000080'+x'00'*12288",
                     "x'48594c4c000000000000000000000080'+x'00'*12287",
                     "x'48594c4c000000000000000000000080'+x'00'*12289"}),
       {Feature::load}},
      {"short-body",
       "A whole walk refuses runs that total less than 16,384.",
       on_each_walk({"H'00'", "H'7ffe'", "H'7ffa83'", "x'48594c4c010000000000000000000080'"}),
       {Feature::load}},
      {"long-body",
       "A whole walk refuses runs that total more, such as a value with a byte appended.",
       on_each_walk({"H'7fff00'", "H'7fff7fff'", "H'7ffe81'", "H'7fff'*5"}),
       {Feature::load},
       "from 5.0.4"},
      {"surplus-val",
       "A whole walk refuses a VAL after the last register.",
       on_each_walk({"H'7fff80'", "H'83'*5000"}),
       {Feature::load},
       "with the 2025 fix; before it, only a count does"},
      {"wrapped-total",
       "A whole walk refuses a total that is 16,384 only in 32 bits.",
       on_each_walk({"H'7fff'*262145"}),
       {Feature::load},
       "with the 2025 fix"},
      {"add-past-the-end",
       "PFADD refuses a register beyond the end of a short body.",
       same_replies("SET k H'00'; PFADD k a; SET k H'7ffe'; PFADD k element(16383,1)"),
       {Feature::load},
       "from 5.0.6"},
      {"error-codes",
       "A bad header gives WRONGTYPE, and a bad body INVALIDOBJ.",
       judged(Aspect::error_codes,
              "SET k x'48594c4c020000000000000000000080'+x'7fff'; PFCOUNT k; SET k H'7fff00'; "
              "PFCOUNT k; PFMERGE d k; SET k H'00'; PFADD k a"),
       {Feature::load, Feature::keyspace}},
      {"failed-merge",
       "A PFMERGE that fails changes nothing.",
       check_failed_merge,
       {Feature::load}},
      {"append-and-setrange",
       "Damage is refused after APPEND or SETRANGE as it is after SET.",
       same_replies("PFADD k a; APPEND k x'00'; PFCOUNT k; PFMERGE d k; PFADD j a; "
                    "SETRANGE j 16 x'00'; PFCOUNT j; PFADD h a; SETRANGE h 4 x'00'; PFADD h b; "
                    "PFADD e element(1,33); APPEND e x; PFCOUNT e"),
       {Feature::keyspace}},
      {"restore-and-reload",
       "Damage is stored by RESTORE and by a reload, and then refused as it is after SET.",
       check_restore_and_reload,
       {Feature::load}},
  };
}

}  // namespace hllcheck::conformance
