#include "fuzz/campaign/cost_search.hpp"

#include <fmt/core.h>

#include <numeric>

#include "fuzz/mutate/mutator.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr double kTooCostly = 2;
// Roughly what it takes to read a command and answer it. Both sides are charged that, so that a few
// more instructions in a short command make no great ratio.
constexpr double kWorkOfACommand = 2000;
constexpr double kWorkOfAnArgument = 100;
constexpr std::size_t kMostMeterCrashes = 20;
// Some seconds, for a search or for shrinking: what is quadratic can take as long on one input.
constexpr std::uint64_t kWorkOfATask = 3'000'000'000;

// The corpus has few keys and short elements, on which what grows too fast is still small.
std::vector<Case> large_workloads() {
  std::vector<Case> all;
  for (const char* text : {"PFADD a x\nPFCOUNT a\nPFCOUNT a\nPFADD a x\nPFADD a y\nPFCOUNT a "
                           "a\nPFMERGE d a\nPFMERGE d a",
                           "PFADD a number(1..1500)\nPFADD a x\nPFADD a number(1..1500)\nPFCOUNT "
                           "a\nPFCOUNT a\nPFMERGE d a",
                           "PFADD a number(1..4000)\nPFADD a number(1..15000)\nPFADD a x\nPFCOUNT "
                           "a\nPFCOUNT a\nPFCOUNT a a\nPFMERGE d a\nPFMERGE d a"}) {
    all.push_back(read_case(text, "a workload").content);
  }
  all.push_back({{Step{"PFADD", "a", Argument(std::vector<Piece>{{"x", 20000}})}}});
  for (const std::uint8_t rank : {std::uint8_t{3}, std::uint8_t{40}}) {
    Step count{"PFCOUNT"};
    count.insert(count.end(), 40, "a");
    Step merge = count;
    merge[0] = "PFMERGE";
    all.push_back({{Step{"PFADD", "a", Argument::elements(0, 99, rank)}, count, merge}});
  }
  return all;
}

// Nobody waits for PFDEBUG.
Case without_debugging(Case whole) {
  std::erase_if(whole.steps, [](const Step& step) { return is_word(step[0], "PFDEBUG"); });
  return whole;
}

}  // namespace

CostSearch::CostSearch(const Executables& changed, const Executables& base, std::string base_name,
                       const CaseRunner& runner, InputJudge& judge, std::uint64_t seed)
    : changed_(changed.work_meter()),
      base_(base.work_meter()),
      base_name_(std::move(base_name)),
      runner_(runner),
      judge_(judge),
      random_(seed) {}

std::vector<CostSearch::Measured> CostSearch::measure(const Case& input) {
  throw_if_interrupted();
  Case source = plain_form(runner_, without_debugging(input));
  if (source.steps.empty() || changed_.crashes() + base_.crashes() > kMostMeterCrashes) {
    return {};
  }
  const Trial trial = runner_.prepare(source);
  const auto input_of = [&](std::size_t step) {
    return (*trial.executions[0].prediction)[trial.plan.exchange_of(step)].input;
  };
  const auto command_of = [&](std::size_t step) -> const hll::Command& {
    return trial.plan.exchanges[trial.plan.exchange_of(step)].command;
  };
  std::vector<std::size_t> steps;
  for (std::size_t step = 0; step < source.steps.size(); ++step) {
    if (is_pf_command(command_of(step)) && !is_valid_data(input_of(step))) {
      break;
    }
    steps.insert(steps.end(), is_pf_command(command_of(step)) ? 1 : 0, step);
  }
  if (steps.empty() || judge_.would_repeat_a_crash(trial)) {
    return {};
  }
  source.steps.resize(steps.back() + 1);
  const std::vector<std::uint64_t> from = base_.measure(source);
  const std::vector<std::uint64_t> to = from.empty() ? from : changed_.measure(source);
  work_done_ = std::accumulate(to.begin(), to.end(), work_done_);
  std::vector<Measured> all;
  for (const std::size_t step : to.empty() ? std::vector<std::size_t>() : steps) {
    const double fixed =
        kWorkOfACommand + kWorkOfAnArgument * static_cast<double>(command_of(step).size());
    const std::string label = label_of(command_of(step));
    all.push_back(
        {source,
         label,
         input_of(step),
         {fmt::format("{} on {}", label == "PFCOUNT union" ? "PFCOUNT of several keys" : label,
                      describe(input_of(step))),
          "instructions", fixed + static_cast<double>(from[step]),
          fixed + static_cast<double>(to[step])}});
    all.back().source.steps.resize(step + 1);
  }
  return all;
}

// The first run may fill a table that all later ones use, so a record is measured again.
void CostSearch::offer(const Case& input) {
  const auto is_record = [&](const Measured& one) {
    const auto held = worst_.find({one.command, one.input});
    return held == worst_.end() || one.cost.ratio() > held->second.cost.ratio();
  };
  const std::vector<Measured> first = measure(input);
  compared_ += first.empty() ? 0U : 1U;
  if (std::ranges::any_of(first, is_record)) {
    for (Measured& one : measure(input)) {
      if (is_record(one)) {
        worst_[{one.command, one.input}] = std::move(one);
      }
    }
  }
}

Case CostSearch::child_of_a_costly_case() {
  const auto any_worst = [&] {
    return &std::next(worst_.begin(), static_cast<std::ptrdiff_t>(random_.below(worst_.size())))
                ->second;
  };
  const Measured* one = any_worst();
  const Measured* other = any_worst();
  Case parent = random_.one_in(3) ? random_.pick(corpus_)
                                  : (one->cost.ratio() > other->cost.ratio() ? one : other)->source;
  // The mutator keeps commands short, and so would never see how their work grows.
  if (Step& last = parent.steps.back(); random_.one_in(8) && last.size() > 2 &&
                                        extent_of(parent).arguments < 200 &&
                                        is_pf_command({last[0].bytes()})) {
    const Step more(last.begin() + 2, last.end());
    extend(last, more);
    return parent;
  }
  const SearchSpace& space =
      *fuzz_target_named(random_.pick({"commands", "commands", "merge", "add"})).space;
  const std::string child = mutate(
      space, {to_text(parent), to_text(random_.pick(corpus_)), kLongestInput, random_.bits()});
  return read_case(child, "a mutated case").content;
}

std::map<std::string, CostSearch::Measured> CostSearch::worst_of_each_command() const {
  std::map<std::string, Measured> worst;
  for (const auto& [key, one] : worst_) {
    Measured& held = worst.try_emplace(one.command, one).first->second;
    held = one.cost.ratio() > held.cost.ratio() ? one : held;
  }
  return worst;
}

CostSearch::Measured CostSearch::shrunk(Measured large) {
  constexpr double kShareKept = 0.8;
  int attempts_left = 300;
  const std::uint64_t enough = work_done_ + kWorkOfATask;
  const double least = std::max(kTooCostly, kShareKept * large.cost.ratio());
  Measured best = large;
  shrink(std::move(large.source), [&](const Case& smaller) {
    if (--attempts_left < 0 || work_done_ > enough) {
      return Attempt::give_up;
    }
    for (Measured& one : measure(smaller)) {
      if (one.command == best.command && one.cost.ratio() >= least) {
        best = std::move(one);
        return Attempt::still_fails;
      }
    }
    return Attempt::passes;
  });
  return best;
}

void CostSearch::report_new_findings() {
  for (auto& [command, worst] : worst_of_each_command()) {
    if (worst.cost.ratio() < kTooCostly || reported_.contains(command)) {
      continue;
    }
    const Measured& small = reported_[command] = shrunk(std::move(worst));
    std::string slug = lower_case(command);
    std::replace(slug.begin(), slug.end(), ' ', '-');
    Finding finding =
        cost_finding(slug, small.cost, base_name_, runner_.subjects()[0].facts().name);
    finding.evidence.shown_by.content = small.source;
    finding.evidence.step = small.source.steps.size() - 1;
    judge_.sightings().add(std::move(finding));
  }
}

void CostSearch::search(std::span<const Case> cases, std::size_t tries) {
  const std::size_t first = corpus_.size();
  if (corpus_.empty()) {
    corpus_ = large_workloads();
  }
  extend(corpus_, cases);
  for (std::size_t at = first; at < corpus_.size() && !judge_.has_seen_enough(); ++at) {
    offer(corpus_[at]);
  }
  const std::uint64_t enough = work_done_ + kWorkOfATask;
  for (; tries > 0 && !worst_.empty() && work_done_ < enough && !judge_.has_seen_enough();
       --tries) {
    offer(child_of_a_costly_case());
  }
  report_new_findings();
}

void CostSearch::add_costs(Results& results) const {
  for (const auto& [command, worst] : worst_of_each_command()) {
    const auto reported = reported_.find(command);
    results.costs.push_back((reported == reported_.end() ? worst : reported->second).cost);
  }
  const bool was_cut_short = changed_.crashes() + base_.crashes() > kMostMeterCrashes;
  if ((compared_ == 0 && !judge_.has_seen_enough()) || was_cut_short) {
    results.add_gap({"The cost of the change", was_cut_short ? "the code dies on too many inputs"
                                                             : "no input ran on both sides"});
  }
}

}  // namespace hllcheck::fuzz
