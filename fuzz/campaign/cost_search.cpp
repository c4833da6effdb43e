#include "fuzz/campaign/cost_search.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <iterator>
#include <numeric>
#include <sstream>

#include "fuzz/mutate/mutator.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr double kTooCostly = 2;
// Roughly what it takes to read a command and answer it. Both sides are charged that, so that a few
// more instructions in a short command do not give a large ratio.
constexpr double kWorkOfACommand = 2000;
constexpr double kWorkOfAnArgument = 100;
constexpr std::size_t kMostMeterCrashes = 20;
// The instructions that one search or one shrink may spend, which take some seconds. A limit on
// tries is not enough, since quadratic code can take that long on a single input.
constexpr std::uint64_t kWorkOfATask = 3'000'000'000;

// The corpus has few keys and short elements, so code that scales badly still looks cheap on it.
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

bool write_input(const Process& program, std::string_view text, Deadline deadline) {
  while (!text.empty() && wait_for(program.input(), POLLOUT, deadline) == POLLOUT) {
    const ssize_t sent = write(program.input(), text.data(), text.size());
    if (sent < 0) {
      return false;
    }
    text.remove_prefix(static_cast<std::size_t>(sent));
  }
  return text.empty();
}

}  // namespace

std::vector<std::uint64_t> WorkMeter::measure(const Case& source) {
  if (!process_) {
    process_ = std::make_unique<Process>(
        Launch{.command = {program_},
               .environment = {"ASAN_OPTIONS=detect_leaks=0:symbolize=0:malloc_context_size=0:"
                               "quarantine_size_mb=4:detect_stack_use_after_return=0"},
               .talks = true},
        folder_);
  }
  const Deadline deadline = after(std::chrono::seconds(20));
  const std::string answer = write_input(*process_, to_text(source) + '\0', deadline)
                                 ? read_output(*process_, deadline, '\n')
                                 : "";
  if (!answer.ends_with('\n')) {
    process_.reset();
    ++crashes_;
    return {};
  }
  std::istringstream numbers(answer);
  const std::vector<std::uint64_t> work{std::istream_iterator<std::uint64_t>(numbers), {}};
  return work.size() == source.steps.size() ? work : std::vector<std::uint64_t>();
}

CostSearch::CostSearch(const CampaignSetup& setup)
    : setup_(setup),
      changed_(setup.executables.work_meter()),
      base_(Executables(setup.executables.tools(), setup.base_code).work_meter()),
      random_(setup.options.seed) {}

bool CostSearch::crashes_too_often() const {
  return changed_.crashes() + base_.crashes() > kMostMeterCrashes;
}

std::vector<CostSearch::Measured> CostSearch::measure(const Case& input) {
  throw_if_interrupted();
  // The speed of PFDEBUG does not matter.
  Case source = plain_form(setup_.runner, without_command(input, "PFDEBUG"));
  if (source.steps.empty() || crashes_too_often()) {
    return {};
  }
  const Trial trial = setup_.runner.prepare(source);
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
  if (steps.empty() || setup_.judge.would_repeat_a_crash(trial)) {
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

// The first run may fill a table that all later runs use, so a new worst cost is measured again.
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
    Finding finding = cost_finding(slug, small.cost, setup_.base->subject().facts().name,
                                   setup_.runner.subjects()[0].facts().name);
    finding.evidence.shown_by.content = small.source;
    finding.evidence.step = small.source.steps.size() - 1;
    setup_.judge.sightings().add(std::move(finding));
  }
}

void CostSearch::search(std::span<const Case> cases, std::size_t tries) {
  const std::size_t first = corpus_.size();
  if (corpus_.empty()) {
    corpus_ = large_workloads();
  }
  extend(corpus_, cases);
  for (std::size_t at = first; at < corpus_.size() && !setup_.judge.has_seen_enough(); ++at) {
    offer(corpus_[at]);
  }
  const std::uint64_t enough = work_done_ + kWorkOfATask;
  for (; tries > 0 && !worst_.empty() && work_done_ < enough && !setup_.judge.has_seen_enough();
       --tries) {
    offer(child_of_a_costly_case());
  }
  report_new_findings();
}

void CostSearch::add_costs(Report& report) const {
  for (const auto& [command, worst] : worst_of_each_command()) {
    const auto reported = reported_.find(command);
    report.costs.push_back((reported == reported_.end() ? worst : reported->second).cost);
  }
  report.counts["compared_for_cost"] = compared_;
  if (crashes_too_often()) {
    report.add_gap({"The performance of the change",
                    "the change or the base crashes or hangs on too many inputs"});
  } else if (compared_ == 0 && !setup_.judge.has_seen_enough()) {
    report.add_gap({"The performance of the change",
                    "no input could be measured on both the change and the base"});
  }
}

}  // namespace hllcheck::fuzz
