#include "fuzz/campaign/campaign.hpp"

#include <fmt/core.h>

#include "fuzz/campaign/corpus_checks.hpp"
#include "fuzz/campaign/suspicion.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/open_target.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::fuzz {
namespace {

std::vector<const FuzzTarget*> chosen_targets(const FuzzOptions& options) {
  for (const std::string& name : options.only) {
    fuzz_target_named(name);
  }
  if (std::ranges::any_of(options.targets, is_address) || is_address(options.base)) {
    throw InputError("fuzz crashes its targets, so it takes no server that is already running");
  }
  if (!options.base.empty() && options.targets.size() != 1) {
    throw InputError("--base is the base of one target, so give just one");
  }
  std::vector<const FuzzTarget*> chosen;
  for (const FuzzTarget* target : fuzz_targets()) {
    const bool named = contains(options.only, target->name);
    if (named || (options.only.empty() && target->space != nullptr &&
                  target->is_generic == options.precision.has_value())) {
      chosen.push_back(target);
    }
  }
  if (options.targets.empty() &&
      std::ranges::any_of(chosen, [](const FuzzTarget* one) { return one->read == nullptr; })) {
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
    InputJudge judge(folder_, progress_,
                     {options_.unjudged, campaign_.in_process, options_.fails_fast},
                     {baseline, base_.get()}, runner);
    Workers workers({options_, *executables_, folder_, runner, judge, progress_}, fuzz_targets_);
    CorpusChecks checks({options_, folder_, fuzz_targets_, runner, judge, progress_, *executables_,
                         code_.get(), base_code_.get(), base_.get()});
    if (is_stalled_) {
      const Candidate plainest{folder_.add_pending(plainest_case())};
      judge.examine(runner, {&plainest, 1});
      report().add_gap({"The fuzzing", "a target hangs on the plainest case"});
    } else if (!fuzz_targets_.empty()) {
      report().attempt("The rest of the fuzzing", [&] { fuzz(runner, judge, workers, checks); });
    }
    judge.triage(runner, report(), options_);
    has_stopped_early_ = judge.has_seen_enough();
    checks.conclude(report());
    report().attempt("Inputs that a reader failed on", [&] { take_reader_failures(); });
    describe_targets(runner);
    save_cases(judge);
    settle(runner, judge, checks);
    campaign_.efforts = workers.efforts();
    report().attempt("The lines at fault, and those of the change",
                     [&] { look_at_lines(runner, workers, checks); });
    campaign_.coverage = workers.coverage();
    note_missing_coverage(workers);
    conclude();
    describe_effort(campaign_);
    return std::move(campaign_);
  }

 private:
  Report& report() { return campaign_.report; }

  CaseRunner open_runner() {
    static_cast<void>(tools_.clang());  // before anything is built with another compiler
    // The base comes first, since the change's build starts from a copy of it.
    if (is_compiled_target(options_.base)) {
      base_code_ = open_user_code(options_.base, tools_);
    }
    if (options_.targets.size() == 1 && is_compiled_target(options_.targets[0])) {
      code_ = open_user_code(options_.targets[0], tools_);
    }
    CampaignSubjects opened = open_subjects(options_, code_.get(), folder_, progress_);
    is_stalled_ = opened.is_stalled;
    is_foreign_ = opened.is_foreign;
    options_.unjudged = options_.unjudged || is_foreign_;
    report().take_in(std::move(opened.results));
    for (const FuzzTarget* idle : opened.idle_targets) {
      std::erase(fuzz_targets_, idle);
    }
    has_wrong_profile_ = opened.has_wrong_profile;
    campaign_.profile_changes = opened.changes;
    for (const ProfileChange& change : opened.changes) {
      report().add_note(change.describe());
      progress_.say(change.describe());
    }
    if (!options_.base.empty()) {
      open_base(opened.subjects[0]);
    }
    executables_.emplace(tools_, options_.live ? nullptr : code_.get());
    if (const std::string why = executables_->in_process() ? why_not_in_process(*executables_) : "";
        !why.empty()) {
      report().add_gap(
          {"The coverage of " + shown_name(options_.targets[0]),
           "it is fuzzed live, because it does not run in the fuzzer's process: " + why});
      executables_.emplace(tools_, nullptr);
    }
    campaign_.in_process = executables_->in_process();
    return {std::move(opened.subjects), options_.timeout};
  }

  // A change that behaves as an older Redis than its base does has lost a fix.
  void open_base(Subject& changed) {
    std::unique_ptr<Target> target =
        base_code_
            ? make_compiled_target(options_.base, *base_code_)
            : std::move(open_targets({&options_.base, 1}, progress_, options_.access).front());
    campaign_.base = target->facts().name;
    require_pf_commands(*target, options_.timeout, true);
    if (options_.profile == nullptr && !changed.laws && changed.profile != &hll::newest_profile()) {
      const hll::Profile* own = &detect_profile(*target, options_.timeout, changed.profile);
      if (own < changed.profile) {
        report().add_note(
            fmt::format("{} is nearest to profile {}. It is judged under {}, as its base is.",
                        changed.facts().name, changed.profile->name, own->name));
        changed.profile = own;
        has_wrong_profile_ = true;
      }
    }
    base_ = std::make_unique<Base>(std::move(target), changed, options_.timeout);
    if (base_code_ && (!code_ || code_->is_library() != base_code_->is_library())) {
      base_code_.reset();
    }
  }

  void fuzz(CaseRunner& runner, InputJudge& judge, Workers& workers, CorpusChecks& checks) {
    if (!runner.subjects().empty()) {
      judge.examine(runner, folder_.resume());
    }
    // They show at once how a target differs from its profile.
    for (const Case& probe : has_wrong_profile_ ? profile_probes() : std::vector<Case>()) {
      run_routinely(probe, runner, judge);
    }
    // What only the checks of the corpus can show must not wait for the end.
    std::chrono::seconds left(options_.seconds);
    const std::chrono::seconds first_round((fuzz_targets_.size() + options_.jobs - 1) /
                                           options_.jobs);
    if (options_.fails_fast && left > 2 * first_round) {
      workers.fuzz(first_round);
      checks.run(false);
      left -= first_round;
    }
    workers.fuzz(left);
    checks.run(true);
    if (judge.has_seen_enough()) {
      return;
    }
    if (options_.only.empty() && !runner.reason_to_skip(make_plan(self_test_case()))) {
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

  // Two crashes may have one id.
  void save_cases(const InputJudge& judge) {
    std::map<fs::path, std::size_t> saved;
    for (const Finding& finding : report().findings) {
      const fs::path place =
          finding.evidence.confirmed ? folder_.findings() : folder_.unconfirmed();
      const std::size_t number = ++saved[place / finding.id];
      if (finding.evidence.has_case()) {
        report().attempt("Saving the cases", [&] {
          make_folder(place);
          write_file(
              place / (finding.id + (number == 1 ? "" : fmt::format(".{}", number)) + ".case"),
              to_text(finding.evidence.shown_by));
        });
      }
    }
    for (const fs::path& file :
         has_stopped_early_ ? std::vector<fs::path>() : judge.not_seen_again()) {
      if (!saved.contains(file.parent_path() / file.stem())) {
        report().add_note(
            fmt::format("{} was found before, and does not occur now.", file.stem().string()));
      }
    }
    if (report().gaps.empty() &&
        !has_stopped_early_) {  // else the next campaign in this folder tries them again
      judge.drop_pending();
    }
  }

  // Most have been tried on the base as they were seen, but not those of the set-up and the
  // advisories.
  void settle(const CaseRunner& runner, InputJudge& judge, const CorpusChecks& checks) {
    say_where_they_occur();
    report().settle(judge.sightings().baseline_for(report().findings));
    if (base_) {
      base_->take_known(report());
      take_known_uninitialised(report(), *base_, runner.subjects()[0], options_);
    }
    for (const std::vector<Finding>& more :
         {judge.sightings().findings_on_base(runner), checks.findings_on_base()}) {
      for (const Finding& finding : more) {
        if (std::ranges::none_of(report().known, [&](const Finding& one) {
              return one.id == finding.id && one.cause == finding.cause;
            })) {
          report().known.push_back(finding);
        }
      }
    }
  }

  void look_at_lines(CaseRunner& runner, Workers& workers, CorpusChecks& checks) {
    if (!code_) {
      return;
    }
    note_unchecked_archives(report(), *code_);
    locate_crashes(report(), *code_);
    if (!campaign_.in_process) {
      return;
    }
    if (options_.fails_fast) {
      workers.sample_coverage();
    }
    std::vector<ChangedFile> changed =
        base_code_ ? changed_files(*base_code_, *code_, report()) : std::vector<ChangedFile>();
    for (ChangedFile& file : changed) {
      if (!file.not_compiled.empty()) {
        report().add_gap({fmt::format("The change to {} at {} {}", printable(file.name),
                                      file.not_compiled.size() == 1 ? "line" : "lines",
                                      as_ranges(file.not_compiled)),
                          "that code is not compiled here, so run the check where it is"});
      }
      if (!workers.coverage().empty()) {
        sort_by_coverage(file, workers.coverage().back().coverage);
      }
    }
    campaign_.changed_files = base_code_ ? std::optional(changed) : std::nullopt;
    if (!workers.coverage().empty()) {
      Suspicion{*code_, changed, checks.corpus(), runner, workers}.name_suspects(report().findings);
    }
  }

  void note_missing_coverage(const Workers& workers) {
    if (workers.has_hung_for_coverage()) {
      report().not_tested.emplace_back("Coverage of the whole corpus: an input hangs the code.");
    } else if (campaign_.in_process && campaign_.coverage.empty()) {
      report().not_tested.emplace_back(
          code_->sources().empty()
              ? "Coverage, which is measured in the source files that hllcheck compiles."
              : "Coverage, which needs the llvm-cov and llvm-profdata of this Clang. On Debian: "
                "apt-get install llvm-19");
    }
  }

  // What a fuzzer sees in its own process is tried again on the tree's server, as a program.
  void say_where_they_occur() {
    for (Finding& finding : report().findings) {
      if (campaign_.in_process && !code_->is_library() && finding.evidence.has_case() &&
          finding.signature.kind != Kind::cost) {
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
      if (is_foreign_ || options_.precision) {
        continue;  // the advisories are about Redis's format
      }
      about.advisories = check_advisories(runner, subject,
                                          {.sends_triggers = !is_stalled_ && !has_stopped_early_});
      for (Finding& finding : take_advisories(report(), about.name, about.advisories)) {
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
    result.counts.insert(
        {{"inputs", total.inputs}, {"compared", total.compared}, {"skipped", total.skipped}});
    if (has_stopped_early_) {
      result.not_tested.emplace_back("The rest of the campaign, because of --fail-fast.");
    }
    if (total.skipped > 0) {
      result.not_tested.push_back(
          counted(total.skipped, "input") +
          " that would have repeated a known failure, or needed a command that a target lacks.");
    }
    if (options_.unjudged) {
      result.not_tested.emplace_back(
          is_foreign_
              ? "Replies and stored values, which the oracle knows only of Redis's HyperLogLog."
              : "Replies and stored values, because of --crashes-only.");
    }

    const char* fresh = result.known.empty() && !base_ ? "" : "new ";
    const bool tested = options_.unjudged ? total.inputs > total.skipped : total.compared > 0;
    if (has_stopped_early_ && result.findings.empty()) {
      result.add_gap(
          {"The rest of the campaign", "it stopped at a finding that proved to be an old one"});
    }
    if (!tested && result.gaps.empty() && !has_stopped_early_) {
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

  FuzzOptions options_;
  Progress& progress_;
  Clock::time_point start_ = Clock::now();
  std::vector<const FuzzTarget*> fuzz_targets_;
  ScratchFolder scratch_;
  CampaignFolder folder_;
  Campaign campaign_;
  Toolchain tools_;
  std::unique_ptr<UserCode> code_;
  /// Null unless it is compiled, and of the same kind.
  std::unique_ptr<UserCode> base_code_;
  std::unique_ptr<Base> base_;
  std::optional<Executables> executables_;
  bool is_stalled_ = false;
  bool is_foreign_ = false;
  bool has_stopped_early_ = false;
  bool has_wrong_profile_ = false;
};

}  // namespace

Campaign run_campaign(const FuzzOptions& options, const Baseline& baseline, Progress& progress) {
  return CampaignRun(options, progress).run(baseline);
}

}  // namespace hllcheck::fuzz
