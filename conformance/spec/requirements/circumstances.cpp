#include "conformance/spec/requirements/topics.hpp"
#include "harness/generate/generator.hpp"

namespace hllcheck {
namespace {

Checker alone_in(Circumstance circumstance) {
  return [circumstance](CheckContext& context) {
    Cases cases;
    if (context.is_thorough()) {
      sweep_large_commands(cases);
    }
    sweep_for_circumstances(cases);
    context.judge_in({circumstance}, std::move(cases));
  };
}

void check_combinations(CheckContext& context) {
  const Generator generator(context.random().bits(), context.is_thorough() ? 60'000 : 15);
  for (const Circumstances combination : generator.combinations()) {
    context.target().anticipate(combination);
  }
  for (std::size_t place = generator.combinations().size(); place-- > 0;) {
    context.judge_in(generator.combinations()[place], generator.cases_for(place));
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
  for (const CircumstanceFacts& facts : all_circumstances()) {
    std::string sentence = "PF commands do the same " + std::string(facts.phrase) + ".";
    sentence += facts.effect.empty() ? "" : " " + std::string(facts.effect);
    topic.requirements.push_back(
        {std::string(facts.name), sentence, alone_in(facts.circumstance), {Feature::keyspace}});
    topic.requirements.back().circumstances = {facts.circumstance};
  }
  return topic;
}

}  // namespace hllcheck
