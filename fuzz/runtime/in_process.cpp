// Runs a case on the code in this process, and judges each reply and stored value.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "fuzz/runtime/known_crash.hpp"
#include "fuzz/runtime/linked_code.hpp"
#include "fuzz/runtime/runtime.hpp"
#include "fuzz/runtime/sighting.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"
#include "harness/judge/leak.hpp"

namespace hllcheck::fuzz {
namespace {

std::atomic<bool> has_new_undefined_behaviour = false;

const std::optional<LawTerms>& judging_laws() {
  static const std::optional<LawTerms> kTerms = LawTerms::from_text(setting(channel::kLaws));
  return kTerms;
}

CasePrediction prediction_of(const Plan& plan) {
  return judging_laws() ? CasePrediction(plan, *judging_laws())
                        : CasePrediction(plan, hll::Model(judging_profile()));
}

// The campaign runs the case again to see what it shows, so the name only keeps repeats out.
void report(const Case& source, const std::string& name, const std::string& what,
            const std::string& comment = "") {
  static std::set<std::string> reported;
  const std::string_view folder = setting(channel::kWork);
  if ((" " + std::string(setting(channel::kKnownIds)) + " ").find(" " + name + " ") !=
      std::string::npos) {
    return;
  }
  if (folder.empty()) {
    std::fprintf(stderr, "%s: %s\n%s", name.c_str(), what.c_str(), to_text(source).c_str());
    std::abort();
  }
  if (!reported.insert(name).second) {
    return;
  }
  // The file is renamed when it is complete, since the campaign takes any .case file at once.
  const std::string path = std::string(folder) + "/" + name;
  if (std::FILE* file = std::fopen((path + ".part").c_str(), "w")) {
    std::fputs((to_text(source) + comment).c_str(), file);
    std::fclose(file);
    std::rename((path + ".part").c_str(), (path + ".case").c_str());
  }
}

// Runs a check that repeats a case, so that the repeats do not look like new coverage.
template <typename Check>
auto without_coverage(Check check) {
  static std::vector<std::uint8_t> counters;
  counters.assign(branch_counters().begin(), branch_counters().end());
  auto result = check();
  std::ranges::copy(counters, branch_counters().begin());
  return result;
}

void look_for_a_leak(const Case& source, const Plan& plan) {
  constexpr int kEnoughLeaks = 4;
  static int leaks = 0;
  if (leaks < kEnoughLeaks && without_coverage([&] { return linked_code::leaks(plan); })) {
    report(source, "leak-" + std::to_string(++leaks), "memory use grows each time this case runs");
  }
}

// This check is slow. It runs on the first inputs, which are the corpus, and then on a sample.
void look_at_effects(const Case& source, const Plan& plan, const CasePrediction& prediction,
                     std::uint64_t inputs) {
  constexpr std::uint64_t kFirstInputs = 200;
  constexpr std::uint64_t kOneIn = 64;
  if ((inputs > kFirstInputs && inputs % kOneIn != 0) || linked_code::claims() ||
      has_indirect_steps(source) || !is_cheap_to_repeat(plan) || !prediction.is_defined()) {
    return;
  }
  if (const auto command =
          without_coverage([&] { return linked_code::command_with_wrong_effects(plan); })) {
    report(source, std::string(channel::kEffectsCase) + label_of(*command),
           "the command is not replicated correctly, or has the wrong effect on WATCH");
  }
}

void judge_and_report(const Case& source, const Plan& plan, const Execution& observed,
                      channel::Tally& tally) {
  static const Features kItsFeatures =
      linked_code::claims() ? linked_code::claims()->features() : Features{Feature::keyspace};
  Judgement judgement = judge(plan, observed);
  drop_tolerated(judgement.differences, kItsFeatures, plan, *observed.prediction);
  tally.compared += judgement.counts_compared + judgement.values_compared;
  for (const Difference& difference : judgement.differences) {
    if (difference.signature.field != kWordingField) {
      report(source, difference.signature.id(),
             "expected " + difference.expected + ", actual: " + difference.actual,
             sighting_comment(difference));
    }
  }
}

// False if the case was not run to its end.
bool run_and_judge(const Case& source, bool reads_back, channel::Tally& tally) {
  static const bool kJudged = setting(channel::kUnjudged).empty();
  static const std::vector<KnownCrash> kSkipped = known_crashes_in(setting(channel::kSkip));
  static const std::uint64_t kLeastLimit =
      std::strtoull(std::string(setting(channel::kLeastLimit)).c_str(), nullptr, 10);
  Plan plan = make_plan(source, reads_back && !judging_laws());
  if (kLeastLimit > 0 && lowest_sparse_limit(plan) < kLeastLimit) {
    return false;
  }
  if (has_indirect_steps(source)) {
    const Plan direct = make_plan(direct_form(source), false);
    // A crash is known by the plain command that causes it.
    if (!kSkipped.empty() && would_repeat(kSkipped, direct, prediction_of(direct))) {
      return false;
    }
    plan.keys = direct.keys;  // to remove these is far quicker than to empty the server
  }
  static const bool kSaysChanged = !linked_code::claims() || linked_code::claims()->says_changed;
  Execution observed{.says_changed = kSaysChanged};
  if (kJudged || !kSkipped.empty()) {
    observed.prediction = std::make_shared<const CasePrediction>(prediction_of(plan));
  }
  if (!kSkipped.empty() && would_repeat(kSkipped, plan, *observed.prediction)) {
    return false;
  }
  std::optional<Transcript> transcript = linked_code::run(plan);
  if (has_new_undefined_behaviour.exchange(false) && !setting(channel::kWork).empty()) {
    report(source, "undefined-" + std::to_string(tally.inputs), "");
  }
  if (!transcript) {
    return false;
  }
  observed.transcript = std::move(*transcript);
  if (kJudged) {
    judge_and_report(source, plan, observed, tally);
    look_at_effects(source, plan, *observed.prediction, tally.inputs);
  } else if (const std::optional<Failure>& failure = observed.transcript.failure) {
    report(source, "failure", failure->detail);
  }
  look_for_a_leak(source, plan);
  return true;
}

}  // namespace

void run_case(const Case& source, channel::Tally& tally) {
  static const std::optional<SketchClaims> kClaims = linked_code::claims();
  bool has_run = false;
  if (!kClaims) {
    has_run = run_and_judge(source, true, tally);
  } else if (const Case fitted = library_form(source, *kClaims); !fitted.steps.empty()) {
    has_run = run_and_judge(fitted, kClaims->dumps, tally);
  }
  tally.skipped += has_run ? 0U : 1U;
}

}  // namespace hllcheck::fuzz

// UBSan calls this once for each place in the source, and carries on.
extern "C" void __ubsan_on_report() { hllcheck::fuzz::has_new_undefined_behaviour = true; }
