#include "fuzz/mutate/mutator.hpp"

#include "harness/case/indirect.hpp"
#include "harness/generate/steps.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::fuzz {
namespace {

bool is_named(const Step& step, const char* name) { return is_word(step[0], name); }

// The values of a case's SET steps.
template <typename MaybeConstCase>
auto values_of(MaybeConstCase& whole) {
  std::vector<decltype(whole.steps.data()->data())> values;
  for (auto& step : whole.steps) {
    if (is_named(step, "SET")) {
      values.push_back(&step[2]);
    }
  }
  return values;
}

class CaseEditor {
 public:
  CaseEditor(Case& whole, const SearchSpace& space, Random& random, ByteMutator engine)
      : case_(whole), space_(space), random_(random), engine_(engine) {}

  void edit() {
    const std::uint64_t choice = random_.below(20);
    const bool edited = choice < 10 ? edit_a_value() : choice < 14 && edit_arguments();
    if (!edited) {
      edit_steps();
    }
    fit();
  }

  void splice(const Case& other) {
    const std::vector<Argument*> ours = values_of(case_);
    const std::vector<const Argument*> theirs = values_of(other);
    if (!ours.empty() && !theirs.empty() && random_.one_in(2)) {
      Argument& value = *random_.pick(ours);
      splice_values(value, *random_.pick(theirs), random_);
      return;
    }
    case_.steps.resize(random_.between(1, case_.steps.size()));
    for (std::size_t at = random_.below(other.steps.size()); at < other.steps.size(); ++at) {
      case_.add(other.steps[at]);
    }
    fit();
  }

 private:
  auto step_at(std::size_t at) { return case_.steps.begin() + static_cast<std::ptrdiff_t>(at); }

  // The first step mostly stores the value that the others work on.
  void fit() {
    while (case_.steps.size() > space_.most_steps) {
      case_.steps.erase(step_at(random_.between(1, case_.steps.size() - 1)));
    }
  }

  // Null if the case stores no value.
  Argument* pick_value() {
    const std::vector<Argument*> values = values_of(case_);
    return values.empty() ? nullptr : random_.pick(values);
  }

  // The bytes of one of the case's values; empty if there is none that is cheap to expand.
  std::string some_value() {
    const Argument* value = pick_value();
    return value != nullptr && extent_of(*value).bytes < hll::kDenseSize ? value->bytes() : "";
  }

  bool edit_a_value() {
    Argument* value = pick_value();
    if (value != nullptr && random_.one_in(12)) {
      *value = new_value(random_, space_.encoding);
    } else if (value != nullptr) {
      edit_value(*value, random_, engine_);
    }
    return value != nullptr;
  }

  bool edit_arguments() {
    Step& step = case_.steps[random_.below(case_.steps.size())];
    if (is_named(step, "CONFIG")) {
      const std::uint64_t length = some_value().size();
      step = set_sparse_limit(length == 0 || random_.one_in(3)
                                  ? random_limit(random_)
                                  : random_.near(length + 1, 4, 2 * length + 8));
      return true;
    }
    if (!is_named(step, "PFADD") || step.size() < 2) {
      return false;
    }
    if (step.size() > 2 && (step.size() > 8 || !random_.one_in(3))) {
      step.erase(step.begin() + static_cast<std::ptrdiff_t>(random_.between(2, step.size() - 1)));
    }
    if (!random_.one_in(4)) {
      step.push_back(random_elements(random_, opcode_edges(some_value())));
    }
    return true;
  }

  void edit_steps() {
    const std::size_t size = case_.steps.size();
    const std::size_t at = random_.below(size);
    const std::uint64_t choice = random_.below(8);
    if (choice < 2 && at > 0) {
      case_.steps.erase(step_at(at));
    } else if (choice == 2 && at > 0) {
      std::swap(case_.steps[at], case_.steps[random_.between(1, size - 1)]);
    } else if (choice == 3 && size < space_.most_steps && is_named(case_.steps[at], "SET")) {
      case_.steps.insert(step_at(at + 1), split_off_tail(case_.steps[at], random_));
    } else if (Step step = space_.new_step(random_, [&] { return opcode_edges(some_value()); });
               is_fuzzable(step)) {
      case_.steps.insert(step_at(at + 1), std::move(step));
    }
  }

  Case& case_;
  const SearchSpace& space_;
  Random& random_;
  ByteMutator engine_;
};

std::shared_ptr<const Case> read_directly(const SearchSpace& space, std::string_view input) {
  const std::shared_ptr<const Case> whole = input.empty() ? nullptr : space.read(input);
  return whole && has_indirect_steps(*whole) ? std::make_shared<const Case>(direct_form(*whole))
                                             : whole;
}

// Whether the result is worth running.
bool edit_case(Case& whole, const Case* other, const SearchSpace& space, Random& random,
               ByteMutator engine) {
  if (space.edit != nullptr) {
    space.edit(whole, random);
    return space.admits(whole);
  }
  CaseEditor editor(whole, space, random, engine);
  if (other != nullptr) {
    editor.splice(*other);
  }
  for (std::uint64_t edits = random.scaled(4) - (other != nullptr ? 1 : 0); edits > 0; --edits) {
    editor.edit();
  }
  return space.admits(whole) && random.below(cost_of(whole)) < space.usual_cost;
}

}  // namespace

// Each raise of a register walks the sparse value, so a merge of two long ones is quadratic.
std::uint64_t cost_of(const Case& whole) {
  constexpr std::uint64_t kArgumentCost = 64;
  constexpr std::uint64_t kListedRegisterCost = 64;
  constexpr std::uint64_t kListedOpcodeCost = 256;
  std::uint64_t cost = 0;
  std::uint64_t longest = 0;
  std::uint64_t sparse_length = 0;
  for (const Step& step : whole.steps) {
    const Extent extent = extent_of(step);
    const bool is_dense = step.size() == 3 && extent_of(step[2]).bytes == hll::kDenseSize;
    longest = std::max(longest, extent.bytes);
    cost += extent.arguments * kArgumentCost + longest / 8;
    if (is_named(step, "PFADD")) {
      sparse_length += 2 * extent.arguments;
      cost += extent.arguments * std::min(sparse_length, hll::kRegisterCount);
    } else if (is_named(step, "PFMERGE")) {
      cost += sparse_length > 2 * hll::kRegisterCount ? 0 : 8 * sparse_length * sparse_length;
    } else if (step.size() > 1 && step[1] == Argument("GETREG")) {
      cost += hll::kRegisterCount * kListedRegisterCost;
    } else if (step.size() > 1 && step[1] == Argument("DECODE")) {
      cost += sparse_length * kListedOpcodeCost;
    } else if (!is_dense) {
      sparse_length = std::max(sparse_length, extent.bytes);
    }
  }
  return cost;
}

std::string mutate(const SearchSpace& space, const Mutation& mutation) {
  constexpr int kTriesOnTheInput = 2;
  constexpr int kTries = 20;
  constexpr std::uint64_t kOneInIndirect = 24;
  constexpr std::uint64_t kOneInSpliced = 6;
  Random random(mutation.seed);
  std::shared_ptr<const Case> parent = read_directly(space, mutation.input);
  const bool splices =
      space.edit == nullptr && random.one_in(kOneInSpliced / mutation.one_in_offered);
  const std::shared_ptr<const Case> other =
      splices ? read_directly(space, mutation.other) : nullptr;
  for (int tries = 0; tries < kTries; ++tries) {
    // Nearly every child of a costly input is costly too.
    if (!parent || tries == kTriesOnTheInput) {
      parent = space.read(space.start);
    }
    Case child = *parent;
    if (!edit_case(child, other.get(), space, random, mutation.engine)) {
      continue;
    }
    if (space.edit == nullptr && random.one_in(kOneInIndirect)) {
      Case indirect = with_indirect_steps(child, random);
      child = space.admits(direct_form(indirect)) ? std::move(indirect) : std::move(child);
    }
    if (std::string text = space.write(std::move(child)); text.size() <= mutation.longest) {
      return text;
    }
  }
  return std::string(space.start.substr(0, mutation.longest));
}

}  // namespace hllcheck::fuzz
