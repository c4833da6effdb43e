#include "fuzz/campaign/campaign.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/managed_target.hpp"
#include "harness/target/open_target.hpp"
#include "harness/triage/advisories.hpp"

namespace hllcheck {
namespace {

std::vector<const FuzzTarget*> chosen_targets(const FuzzOptions& options) {
  for (const std::string& name : options.only) {
    fuzz_target_named(name);
  }
  if (std::any_of(options.targets.begin(), options.targets.end(), is_address)) {
    throw InputError("fuzz crashes its targets, so it takes no server that is already running");
  }
  std::vector<const FuzzTarget*> chosen;
  for (const FuzzTarget* target : fuzz_targets()) {
    const bool named =
        std::find(options.only.begin(), options.only.end(), target->name) != options.only.end();
    if (named || (options.only.empty() && target->focus != nullptr)) {
      chosen.push_back(target);
    }
  }
  if (options.targets.empty() &&
      std::any_of(chosen.begin(), chosen.end(),
                  [](const FuzzTarget* one) { return one->read == nullptr; })) {
    throw InputError("fuzz needs a target, such as source:DIR or redis@8.8.0");
  }
  return chosen;
}

// Stand-ins can link and still be wrong for a tree. So can the tree, which its server will then
// show.
std::string misbehaviour_of(Target& stand_ins, Duration timeout) {
  const Plan plan =
      make_plan({{Step{"PFADD", "k", "a"}, Step{"PFCOUNT", "k"}, Step{"PFMERGE", "d", "k"}}});
  const Transcript transcript = stand_ins.run(plan, plan.exchanges.size(), {true, timeout});
  if (transcript.failure) {
    return "with them, it " + transcript.failure->detail + " on the plainest case";
  }
  const bool stores = transcript.replies[1].type == hll::Reply::Type::bulk;
  return stores ? "" : "with them, PFADD stores nothing";
}

class CampaignRun {
 public:
  CampaignRun(const FuzzOptions& options, Progress& progress)
      : options_(options),
        progress_(progress),
        fuzz_targets_(chosen_targets(options)),
        tree_(tree_to_fuzz_in_process()),
        folder_(options.out.empty() ? scratch_.path() : fs::path(options.out)),
        tools_(options.engine == Engine::afl, progress),
        executables_{tools_, tree_} {}

  Campaign run(const Baseline& baseline) && {
    for (const std::string& other : options_.merge) {
      folder_.merge(other);
    }
    CaseRunner runner = open_runner();
    InputJudge judge(folder_, progress_);
    Workers workers({options_, executables_, folder_, runner, judge, progress_}, fuzz_targets_);
    if (is_stalled_) {
      const Candidate plainest{folder_.add_pending(plainest_case())};
      judge.examine(runner, {&plainest, 1});
      report().add_gap({"The fuzzing", "a target hangs on the plainest case"});
    } else {
      report().attempt("The rest of the fuzzing", [&] { fuzz(runner, judge, workers); });
    }
    take_findings(runner, judge);
    report().attempt("Inputs that a reader failed on", [&] { take_reader_failures(); });
    describe_targets(runner);
    campaign_.efforts = workers.efforts();
    campaign_.coverage = workers.coverage();
    report().settle(baseline, Matching::with_close_kin);
    conclude();
    describe_effort(campaign_);
    return std::move(campaign_);
  }

 private:
  Report& report() { return campaign_.report; }

  [[nodiscard]] std::optional<SourceTree> tree_to_fuzz_in_process() const {
    const bool is_one_tree =
        options_.targets.size() == 1 && options_.targets[0].starts_with(kSourcePrefix);
    return is_one_tree && !options_.live ? std::optional(open_source_tree(options_.targets[0]))
                                         : std::nullopt;
  }

  std::vector<std::unique_ptr<Target>> open_stand_ins_or_servers() {
    if (!tree_) {
      return open_targets(options_.targets, progress_);
    }
    std::vector<std::unique_ptr<Target>> targets;
    std::string misfit;
    try {
      targets.push_back(make_managed_target(
          tree_->name, sanitized_recipe(executables_.stand_in_server(), false)));
      misfit = misbehaviour_of(*targets[0], options_.timeout);
    } catch (const BuildError& error) {
      misfit = what_is_missing(error);
    }
    if (misfit.empty()) {
      return targets;
    }
    report().notes.push_back(
        fmt::format("The stand-ins do not fit {}: {}. Its whole server is fuzzed instead.",
                    tree_->name, misfit));
    progress_.say(report().notes.back());
    executables_.tree.reset();
    return open_targets(options_.targets, progress_);
  }

  CaseRunner open_runner() {
    std::vector<Subject> subjects;
    for (std::unique_ptr<Target>& target : open_stand_ins_or_servers()) {
      const bool fails = require_pf_commands(*target, options_.timeout, true).has_value();
      is_stalled_ = is_stalled_ || (fails && hangs_on_the_plainest_case(*target, options_.timeout));
      const hll::Profile& profile = detect_profile(*target, options_.timeout);
      subjects.push_back({std::move(target), &profile});
    }
    campaign_.in_process = executables_.tree.has_value();
    return {std::move(subjects), options_.timeout};
  }

  void fuzz(CaseRunner& runner, InputJudge& judge, Workers& workers) {
    if (!runner.subjects().empty()) {
      judge.examine(runner, folder_.resume());
    }
    workers.fuzz();
    run_self_test(runner, judge, workers);
    if (options_.minimise) {
      workers.minimise();
    }
  }

  void run_self_test(CaseRunner& runner, InputJudge& judge, Workers& workers) {
    if (options_.only.empty()) {
      const FuzzTarget& self_test = fuzz_target_named("pfselftest");
      const Candidate candidate{folder_.add_pending(self_test.to_case("").value())};
      workers.sample_coverage(self_test, {candidate.file});
      judge.examine(runner, {&candidate, 1});
    }
  }

  void save_case(const Finding& finding) {
    const fs::path place = finding.evidence.confirmed ? folder_.findings() : folder_.unconfirmed();
    report().attempt("Saving the cases", [&] {
      make_folder(place);
      write_file(place / (finding.id + ".case"), to_text(finding.evidence.shown_by));
    });
  }

  // The cases are saved before the real server is built, which takes long and may fail.
  void take_findings(const CaseRunner& runner, const InputJudge& judge) {
    for (const Reproduction& found :
         judge.triage(runner, report(), {options_.jobs, nullptr, &progress_})) {
      report().add(make_finding(found, runner.subjects()));
    }
    for (const Finding& finding : report().findings) {
      save_case(finding);
    }
    if (report().gaps.empty()) {  // else the next campaign in this folder tries them again
      judge.drop_pending();
    }
    if (campaign_.in_process && !report().findings.empty()) {
      report().attempt("The findings on the real server", [&] { try_on_real_server(); });
    }
  }

  void try_on_real_server() {
    for (Finding& finding : report().findings) {
      finding.remarks = {{"on_real_server", "not-tried", "not tried on the real server"}};
    }
    std::vector<Subject> real(1);
    real[0].target = std::move(open_targets(options_.targets, progress_)[0]);
    real[0].profile = &detect_profile(*real[0].target, options_.timeout);
    CaseRunner runner(std::move(real), options_.timeout);
    for (Finding& finding : report().findings) {
      const Case& source = finding.evidence.shown_by.content;
      if (!runner.obstacle_to(make_plan(source))) {
        const std::optional<Reproduction> again =
            reproduce(runner, source, {0}, finding.signature, kCarefully);
        finding.remarks = {{"on_real_server", again ? "occurs" : "does-not-occur",
                            again ? "also on the real server" : "not on the real server"}};
        finding.evidence.log = again && again->failure ? again->failure->log : finding.evidence.log;
      }
    }
  }

  void take_reader_failures() {
    for (const FuzzTarget* target : fuzz_targets_) {
      for (const fs::path& input : files_in(folder_.failing_inputs(*target))) {
        const Ending ending =
            run_program({{executables_.fuzzer(*target, Engine::libfuzzer), "-timeout=10", input}},
                        Duration(60000));
        if (!ending.succeeded()) {
          report().findings.push_back(
              {.id = Signature{Kind::crash, std::string(target->name)}.id(),
               .signature = {Kind::crash, std::string(target->name)},
               .title = fmt::format("An input makes hllcheck's own {} reader fail", target->name),
               .severity = Severity::critical,
               .targets = {"hllcheck"},
               .expected = {"input", quote(abridged(read_input(input), 200))},
               .actual = {"hllcheck", ending.describe()},
               .evidence = {.log = log_excerpt(ending.output)}});
          break;
        }
      }
    }
  }

  void describe_targets(CaseRunner& runner) {
    for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
      progress_.show("Checking advisories", subject, runner.subjects().size());
      report().targets.push_back(describe_target(runner.subjects()[subject]));
      TargetReport& about = report().targets.back();
      about.advisories = check_advisories(runner, subject, {.sends_triggers = !is_stalled_});
      for (Finding& finding : take_advisories(report(), about.name, about.advisories)) {
        save_case(finding);
        report().add(std::move(finding));
      }
    }
  }

  void conclude() {
    channel::Tally total;
    for (const Effort& effort : campaign_.efforts) {
      total.inputs += effort.tally.inputs;
      total.compared += effort.tally.compared;
      total.skipped += effort.tally.skipped;
    }
    Report& result = report();
    result.seed = options_.seed;
    result.counts = {
        {"inputs", total.inputs}, {"compared", total.compared}, {"skipped", total.skipped}};
    if (total.skipped > 0) {
      result.not_tested.push_back(
          counted(total.skipped, "input") +
          " that would have repeated a known failure, or needed a command that a target lacks.");
    }
    if (options_.unjudged) {
      result.not_tested.emplace_back("Replies and stored values, because of --crashes-only.");
    }
    if (campaign_.in_process && campaign_.coverage.empty()) {
      result.not_tested.emplace_back(
          "Coverage, which needs llvm-cov and llvm-profdata. On Debian: apt-get install llvm");
    }

    const char* fresh = result.known.empty() ? "" : "new ";
    const bool tested = options_.unjudged ? total.inputs > total.skipped : total.compared > 0;
    if (!tested && result.gaps.empty()) {
      result.add_gap({"The targets", "nothing was compared with the oracle"});
    }
    result.headline =
        tested ? fmt::format("no {}finding in {}{}.", fresh, counted(total.inputs, "input"),
                             result.gaps.empty() ? "" : ", but the campaign has gaps")
               : "nothing was compared with the oracle.";
    if (!result.findings.empty()) {
      result.headline = fmt::format(
          "{} of {}, in {}.", counted(result.findings.size(), std::string(fresh) + "finding"),
          counted(causes_in(result.findings).size(), "cause"), counted(total.inputs, "input"));
    }
    result.seconds = seconds_since(start_);
  }

  const FuzzOptions& options_;
  Progress& progress_;
  Clock::time_point start_ = Clock::now();
  std::vector<const FuzzTarget*> fuzz_targets_;
  std::optional<SourceTree> tree_;
  ScratchFolder scratch_;
  CampaignFolder folder_;
  Toolchain tools_;
  Executables executables_;
  bool is_stalled_ = false;
  Campaign campaign_{Report("fuzz"), options_.engine};
};

}  // namespace

Campaign run_campaign(const FuzzOptions& options, const Baseline& baseline, Progress& progress) {
  return CampaignRun(options, progress).run(baseline);
}

}  // namespace hllcheck
