#include "conformance/spec/requirements/topics.hpp"
#include "harness/generate/generator.hpp"

namespace hllcheck::conformance {
namespace {

// Each case costs a pause, so the fixed cases for such a circumstance leave out some classes of
// input. An audit accepts that to save seconds, but its requirement must cover them all.
Cases cases_around_a_pause() {
  // The pause of this circumstance is short, so its fixed cases include the stored values.
  Cases cases = fixed_cases_for(circumstances_named("promoted"));
  // The total of w overflows, which crashes old servers. So it comes last, in a case of its own.
  cases.push_back(
      case_of("RPUSH l a; SET w H'7fff'*131072; PFADD l a; PFCOUNT l; PFMERGE d l; PFADD; PFCOUNT; "
              "PFMERGE; PFCOUNT w"));
  return cases;
}

Checker alone_in(Circumstance circumstance) {
  return [circumstance](CheckContext& context) {
    const bool pauses = facts_of(circumstance).has(Trait::pauses);
    Cases cases = pauses ? cases_around_a_pause() : fixed_cases_for({circumstance});
    if (context.is_thorough() && !pauses) {
      Cases large;
      sweep_large_commands(large, context.has(Feature::load));
      cases.insert(cases.begin(), large.begin(), large.end());
    }
    context.judge_in({circumstance}, std::move(cases));
  };
}

void check_combinations(CheckContext& context) {
  const Generator generator(context.random().bits(), context.is_thorough() ? 60'000 : 15);
  for (std::size_t place = 0; place < generator.combinations().size(); ++place) {
    if (const Circumstances combination = generator.combinations()[place];
        !combination.has(Trait::apart)) {
      context.judge_in(combination, generator.cases_for(place, context.has(Feature::load)));
    }
  }
}

}  // namespace

Requirements circumstances_requirements() {
  Requirements all{{.id = "combined",
                    .sentence = "PF commands work normally when several circumstances are "
                                "combined, such as a script in a cluster.",
                    .check = check_combinations,
                    .is_long = true}};
  for (const Circumstance one : all_circumstances()) {
    const CircumstanceFacts& facts = facts_of(one);
    std::string sentence = "PF commands work normally " + std::string(facts.phrase) + ".";
    sentence += facts.effect.empty() ? "" : " " + std::string(facts.effect);
    all.push_back({std::string(facts.name), sentence, alone_in(one)});
    all.back().is_long = facts.has(Trait::slow) || facts.has(Trait::pauses);
  }
  return all;
}

}  // namespace hllcheck::conformance
