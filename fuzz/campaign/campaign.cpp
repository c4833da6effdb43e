#include "fuzz/campaign/campaign.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/compiled_target.hpp"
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
    if (named || (options.only.empty() && target->space != nullptr)) {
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

Engine installed(Engine engine) {
  require_installed(engine);
  return engine;
}

class CampaignRun {
 public:
  CampaignRun(const FuzzOptions& options, Progress& progress)
      : options_(options),
        progress_(progress),
        fuzz_targets_(chosen_targets(options)),
        folder_(options.out.empty() ? scratch_.path() : fs::path(options.out)),
        campaign_{Report("fuzz"), installed(options.engine)},
        tools_(progress) {}

  Campaign run(const Baseline& baseline) && {
    for (const std::string& other : options_.merge) {
      folder_.merge(other);
    }
    CaseRunner runner = open_runner();
    InputJudge judge(folder_, progress_, {options_.unjudged, campaign_.in_process});
    Workers workers({options_, *executables_, folder_, runner, judge, progress_}, fuzz_targets_);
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
    say_where_they_occur();
    campaign_.efforts = workers.efforts();
    campaign_.coverage = workers.coverage();
    report().settle(baseline);
    conclude();
    describe_effort(campaign_);
    return std::move(campaign_);
  }

 private:
  Report& report() { return campaign_.report; }

  CaseRunner open_runner() {
    static_cast<void>(tools_.clang());  // before anything is built with another compiler
    if (options_.targets.size() == 1 && is_compiled_target(options_.targets[0]) && !options_.live) {
      code_ = open_user_code(options_.targets[0], tools_);
    }
    CampaignSubjects opened = open_subjects(options_, code_.get(), folder_, progress_);
    is_stalled_ = opened.is_stalled;
    has_wrong_profile_ = opened.has_wrong_profile;
    campaign_.profile_changes = opened.changes;
    for (const ProfileChange& change : opened.changes) {
      report().add_note(change.describe());
      progress_.say(change.describe());
    }
    executables_.emplace(tools_, code_.get());
    if (const std::string why = code_ ? why_not_in_process(*executables_) : ""; !why.empty()) {
      report().add_gap(
          {"The coverage of " + options_.targets[0],
           "it is fuzzed live, because it does not run in the fuzzer's process: " + why});
      executables_.emplace(tools_, nullptr);
    }
    campaign_.in_process = executables_->in_process();
    return {std::move(opened.subjects), options_.timeout};
  }

  void fuzz(CaseRunner& runner, InputJudge& judge, Workers& workers) {
    if (!runner.subjects().empty()) {
      judge.examine(runner, folder_.resume());
    }
    // They show at once how a target differs from its profile.
    for (const Case& probe : has_wrong_profile_ ? profile_probes() : std::vector<Case>()) {
      run_routinely(probe, runner, judge);
    }
    workers.fuzz();
    if (options_.only.empty() && !runner.obstacle_to(make_plan(self_test_case()))) {
      workers.sample_coverage(fuzz_target_named("pfselftest"),
                              {folder_.add_pending(self_test_case())});
      run_routinely(self_test_case(), runner, judge);
    }
    if (options_.minimise) {
      workers.minimise();
    }
  }

  static Case self_test_case() { return *fuzz_target_named("pfselftest").to_case(""); }

  void run_routinely(const Case& source, CaseRunner& runner, InputJudge& judge) {
    const Candidate candidate{.file = folder_.add_pending(source), .is_routine = true};
    judge.examine(runner, {&candidate, 1});
  }

  void save_case(const Finding& finding) {
    const fs::path place = finding.evidence.confirmed ? folder_.findings() : folder_.unconfirmed();
    report().attempt("Saving the cases", [&] {
      make_folder(place);
      write_file(place / (finding.id + ".case"), to_text(finding.evidence.shown_by));
    });
  }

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
  }

  // What a fuzzer sees in its own process is tried again on the tree's server, as a program.
  void say_where_they_occur() {
    for (Finding& finding : report().findings) {
      if (campaign_.in_process && !code_->is_library() && finding.evidence.has_case()) {
        finding.remarks.push_back(
            {"on_real_server", finding.evidence.confirmed ? "occurs" : "does-not-occur", ""});
      }
    }
  }

  void take_reader_failures() {
    for (const FuzzTarget* target : fuzz_targets_) {
      for (const fs::path& input : files_in(folder_.failing_inputs(*target))) {
        const Ending ending =
            run_program({{executables_->fuzzer(*target, Engine::libfuzzer), "-timeout=10", input}},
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
               .evidence = {.log = log_excerpt(ending.output)},
               .origin = Origin::a_case});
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
          code_->sources().empty()
              ? "Coverage, which is measured in the source files that hllcheck compiles."
              : "Coverage, which needs the llvm-cov and llvm-profdata of this Clang. On Debian: "
                "apt-get install llvm-19");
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
  ScratchFolder scratch_;
  CampaignFolder folder_;
  Campaign campaign_;
  Toolchain tools_;
  std::unique_ptr<UserCode> code_;
  std::optional<Executables> executables_;
  bool is_stalled_ = false;
  bool has_wrong_profile_ = false;
};

}  // namespace

Campaign run_campaign(const FuzzOptions& options, const Baseline& baseline, Progress& progress) {
  return CampaignRun(options, progress).run(baseline);
}

}  // namespace hllcheck
