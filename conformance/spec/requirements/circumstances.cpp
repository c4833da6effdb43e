#include "conformance/spec/requirements/topics.hpp"
#include "harness/generate/generator.hpp"

namespace hllcheck::conformance {
namespace {

Checker alone_in(Circumstance circumstance) {
  return [circumstance](CheckContext& context) {
    Cases cases = fixed_cases_for({circumstance});
    if (context.is_thorough() && !facts_of(circumstance).has(Trait::pauses)) {
      Cases large;
      sweep_large_commands(large);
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
      context.judge_in(combination, generator.cases_for(place));
    }
  }
}

}  // namespace

Topic circumstances_topic() {
  Topic topic{kCircumstancesTopic,
              Level::server,
              "Circumstances",
              {{.id = "combined",
                .sentence = "PF commands do the same in many circumstances at once.",
                .check = check_combinations,
                .needs = {Feature::keyspace},
                .is_long = true}}};
  for (const Circumstance one : all_circumstances()) {
    const CircumstanceFacts& facts = facts_of(one);
    std::string sentence = "PF commands do the same " + std::string(facts.phrase) + ".";
    sentence += facts.effect.empty() ? "" : " " + std::string(facts.effect);
    topic.requirements.push_back(
        {std::string(facts.name), sentence, alone_in(one), {Feature::keyspace}});
    topic.requirements.back().is_long = facts.has(Trait::slow) || facts.has(Trait::pauses);
  }
  return topic;
}

}  // namespace hllcheck::conformance
