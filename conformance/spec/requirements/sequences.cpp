#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>
#include <rapidcheck/state.h>

#include <mutex>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/generate/steps.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// A target runs a whole case at a time, so the system under test is the case that is being built.
class StepCommand : public rc::state::Command<hll::Model, Case> {
 public:
  explicit StepCommand(Step step) : step_(std::move(step)) {}

  void apply(hll::Model& model) const override { model.run(expand(step_)); }
  void run(const hll::Model& /*model*/, Case& whole) const override { whole.add(step_); }

 private:
  Step step_;
};

template <typename Number>
Number drawn_below(Number bound) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(0, bound));
}

std::string drawn_key() { return {static_cast<char>('a' + drawn_below(3))}; }

// The model says where the key's opcodes meet, which is where edits split and join them.
Step drawn_add(const hll::Model& model) {
  const std::string key = drawn_key();
  const std::vector<std::size_t> edges =
      opcode_edges(model.stored(key).value_or(hll::serialize({})));
  const std::size_t index = edges.empty() || drawn_below(4) == 3 ? drawn_below(hll::kRegisterCount)
                                                                 : edges[drawn_below(edges.size())];
  const auto rank = static_cast<std::uint8_t>(1 + drawn_below(drawn_below(4) == 3 ? 45 : 3));
  return {"PFADD", key,
          Argument::elements(
              index, std::min(index + drawn_below<std::size_t>(6), hll::kRegisterCount - 1), rank)};
}

Step drawn_step(const hll::Model& model) {
  switch (drawn_below(12)) {
    case 0:
    case 1:
      return {"PFCOUNT", drawn_key()};
    case 2:
      return {"PFCOUNT", drawn_key(), drawn_key()};
    case 3:
      return {"PFMERGE", drawn_key(), drawn_key()};
    case 4:
      return {"PFMERGE", drawn_key(), drawn_key(), drawn_key()};
    case 5:
      return {"PFADD", drawn_key(),
              Argument::numbers(drawn_key(), 1, 1 + drawn_below<std::uint64_t>(2000))};
    case 6:
      return {"DEL", drawn_key()};
    case 7: {
      const std::string source = drawn_key();
      return {"SET", drawn_key(), std::string(model.stored(source).value_or(hll::serialize({})))};
    }
    default:
      return drawn_add(model);
  }
}

void check_sequences(CheckContext& context, Aspect aspect) {
  const hll::Model start(context.profile(), context.target().facts().sparse_limit);
  const auto next_command = [&](const hll::Model& model) {
    return rc::gen::exec([&context, model, aspect] {
      Step step = drawn_step(model);
      // Loading values with SET is tested by the level `format`.
      if (!context.admits(Case{{step}}) ||
          (aspect == Aspect::replies && step[0].bytes() == "SET")) {
        step = drawn_add(model);
      }
      return std::shared_ptr<const StepCommand::CommandType>(
          std::make_shared<StepCommand>(std::move(step)));
    });
  };

  // RapidCheck only generates. The cases are judged and shrunk like all others.
  const rc::Gen<rc::state::Commands<StepCommand::CommandType>> sequences =
      rc::state::gen::commands(start, next_command);
  rc::Random random(context.random().bits());
  for (int round = 0; round < (context.is_thorough() ? 3000 : 200); ++round) {
    Case whole;
    {
      static std::mutex drawing;  // RapidCheck draws through globals
      const std::lock_guard lock(drawing);
      rc::state::runAll(sequences(random.split(), round % 30 + 1).value(), start, whole);
    }
    if (!whole.steps.empty()) {
      context.judge(aspect, whole);
    }
  }
}

}  // namespace

Checker sequences_of(Aspect aspect) {
  return [aspect](CheckContext& context) { check_sequences(context, aspect); };
}

}  // namespace hllcheck::conformance
