#include "conformance/spec/requirements/topics.hpp"
#include "harness/run/probes.hpp"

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

}  // namespace

Topic survival_topic() {
  return {
      kSurvivalTopic,
      Level::robustness,
      "Surviving any input",
      {
          {"strings",
           "It survives any string in place of a value, integers and cut headers included.",
           judged(Aspect::survival, sweep_strings)},
          {"headers",
           "It survives any byte in the header.",
           judged(Aspect::survival, sweep_header_bytes),
           {Feature::load}},
          {"types",
           "It survives a key of any type, at every place of every command.",
           judged(Aspect::survival, sweep_types),
           {Feature::keyspace}},
          {"arguments",
           "It survives any number of arguments.",
           check_any_arity,
           {Feature::keyspace}},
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
           judged(Aspect::survival, sweep_totals),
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
      }};
}

}  // namespace hllcheck::conformance
