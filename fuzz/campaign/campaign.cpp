#include "fuzz/campaign/campaign.hpp"

#include <fmt/format.h>

#include <future>

#include "fuzz/campaign/corpus_checks.hpp"
#include "fuzz/campaign/suspicion.hpp"
#include "fuzz/mutate/edits.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/open_target.hpp"
#include "harness/triage/base_files.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::fuzz {
namespace {

std::vector<const FuzzTarget*> chosen_targets(const FuzzOptions& options) {
  for (const std::string& name : options.only) {
    fuzz_target_named(name);
  }
  if (std::ranges::any_of(options.targets, is_address) || is_address(options.base)) {
    throw InputError(
        "fuzzing can crash a server, so fuzz does not accept a server that is already running. Use "
        "a target that hllcheck starts itself, such as redis@8.8.0 or source:DIR");
  }
  if (!options.base.empty() && options.targets.size() != 1) {
    throw InputError("--base needs exactly one target to compare with the base");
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

class CampaignRun {
 public:
  explicit CampaignRun(const FuzzOptions& options)
      : options_(options),
        fuzz_targets_(chosen_targets(options)),
        folder_(options.out.empty() ? scratch_.path() : fs::path(options.out)),
        campaign_{Report("fuzz"), installed(options.engine)},
        tools_(*options.progress) {}

  Campaign run(const Baseline& baseline) && {
    for (const std::string& other : options_.merge) {
      folder_.merge(other);
    }
    CaseRunner runner = open_runner();
    InputJudge judge(folder_, *options_.progress,
                     {options_.crashes_only, campaign_.in_process, options_.fails_fast},
                     {baseline, base_.get()}, runner);
    const CampaignSetup setup{options_, folder_,     fuzz_targets_,    *executables_, runner,
                              judge,    code_.get(), base_code_.get(), base_.get()};
    Workers workers(setup);
    CorpusChecks checks(setup);
    if (campaign_.opened.is_stalled) {
      const Candidate plainest{folder_.add_pending(plainest_case())};
      judge.examine(runner, {&plainest, 1});
      report().add_gap(
          {"All fuzz targets",
           "fuzzing did not start, because a target hangs on a simple PFADD and PFCOUNT"});
    } else if (!fuzz_targets_.empty()) {
      report().attempt("The rest of the campaign", [&] { fuzz(runner, judge, workers, checks); });
    }
    // With --fail-fast, coverage was not measured between turns. It is measured beside the triage.
    std::future<void> sampling = std::async([&] {
      if (options_.fails_fast && campaign_.in_process) {
        workers.sample_coverage();
      }
    });
    judge.triage(runner, report(), options_);
    campaign_.has_stopped_early = judge.has_seen_enough();
    checks.conclude(report());
    report().attempt("The inputs that crashed hllcheck's own parsers",
                     [&] { take_reader_failures(); });
    describe_targets(campaign_, options_, runner);
    save_cases(judge);
    settle(runner, judge, checks);
    campaign_.efforts = workers.efforts();
    report().attempt(
        "The source lines that cause the findings, and the coverage of the changed lines", [&] {
          sampling.get();
          look_at_lines(setup, workers, checks);
        });
    campaign_.coverage = workers.coverage();
    campaign_.has_hung_for_coverage = workers.meter().has_hung();
    campaign_.has_sources = code_ && !code_->sources().empty();
    conclude(campaign_, options_);
    report().seconds = seconds_since(start_);
    return std::move(campaign_);
  }

 private:
  Report& report() { return campaign_.report; }

  // `code` is that of the only name, if it has been opened already.
  std::vector<std::unique_ptr<Target>> open_all(std::span<const std::string> names,
                                                const UserCode* code) const {
    if (code == nullptr) {
      return open_targets(names, *options_.progress, options_.access);
    }
    std::vector<std::unique_ptr<Target>> targets;
    targets.push_back(make_compiled_target(names[0], *code));
    return targets;
  }

  [[nodiscard]] bool has_comparable_code() const {
    return code_ && base_code_ && code_->is_library() == base_code_->is_library();
  }

  // Fills the cache while another core compiles and probes the server. An error is reported later,
  // by the step that needs the program.
  void build_ahead() const {
    if (code_ && !options_.live) {
      error_in([&] {
        const Executables ahead(tools_, code_.get());
        CoverageMeter(ahead).build();
        static_cast<void>(ahead.fuzzer(fuzz_target_named("commands"), Engine::libfuzzer));
      });
    }
  }

  CaseRunner open_runner() {
    static_cast<void>(tools_.clang());  // fails if there is none, before anything is built
    // The base comes first, since the change's build starts from a copy of it.
    if (is_compiled_target(options_.base)) {
      base_code_ = open_user_code(options_.base, tools_);
    }
    if (options_.targets.size() == 1 && is_compiled_target(options_.targets[0])) {
      code_ = open_user_code(options_.targets[0], tools_);
    }
    // It is awaited on return, so that it takes no time from the fuzzers.
    [[maybe_unused]] const std::future<void> building = std::async([this] { build_ahead(); });
    if (has_comparable_code() && !options_.live) {
      changed_files_ =
          std::async([this] { return changed_files(*base_code_, *code_, of_changed_files_); });
    }
    CampaignSubjects& opened = campaign_.opened;
    opened = open_subjects(options_, open_all(options_.targets, code_.get()), folder_);
    options_.crashes_only = options_.crashes_only || opened.is_foreign;
    report().take_in(std::move(opened.results));
    if (opened.has_no_dumps) {
      std::erase(fuzz_targets_, &fuzz_target_named(kDumpsTarget));
    }
    for (const ProfileChange& change : opened.changes) {
      report().add_note(change.describe());
      options_.progress->say(change.describe());
    }
    if (!options_.base.empty()) {
      open_base(opened.subjects[0]);
    }
    executables_.emplace(tools_, options_.live ? nullptr : code_.get());
    if (const std::string why = executables_->in_process() ? why_not_in_process(*executables_) : "";
        !why.empty()) {
      report().add_gap({"The code coverage of " + shown_name(options_.targets[0]),
                        "the server was fuzzed as a separate process, as with --live, because "
                        "inside the fuzzer's process it " +
                            why});
      executables_.emplace(tools_, nullptr);
    }
    campaign_.in_process = executables_->in_process();
    return {std::move(opened.subjects), options_.timeout};
  }

  // A change that behaves as an older Redis than its base does has lost a fix.
  void open_base(Subject& changed) {
    std::unique_ptr<Target> target =
        std::move(open_all({&options_.base, 1}, base_code_.get()).front());
    campaign_.base = target->facts().name;
    require_pf_commands(*target, options_.timeout, true);
    if (const auto doubt = doubt_about_base(*target, *changed.target, options_.timeout)) {
      report().remarks.push_back(remark_on_doubt(*doubt));
      changed_files_ = {};  // this waits for the work that uses the base's code
      return base_code_.reset();
    }
    if (options_.profile == nullptr && !changed.laws && changed.profile != &hll::newest_profile()) {
      const hll::Profile* own = &detect_profile(*target, options_.timeout, changed.profile);
      if (own < changed.profile) {
        report().add_note(
            fmt::format("{} behaves most like the older profile {}, so it may have lost a fix. It "
                        "is checked against {}, the profile of the base.",
                        changed.facts().name, changed.profile->name, own->name));
        changed.profile = own;
        campaign_.opened.has_wrong_profile = true;
      }
    }
    base_ = std::make_unique<Base>(std::move(target), changed, options_.timeout);
    if (!has_comparable_code()) {
      base_code_.reset();
    }
  }

  void fuzz(CaseRunner& runner, InputJudge& judge, Workers& workers, CorpusChecks& checks) {
    if (!runner.subjects().empty()) {
      judge.examine(runner, folder_.resume());
    }
    // The probes show at once how a target differs from its profile.
    for (const Case& probe :
         campaign_.opened.has_wrong_profile ? profile_probes() : std::vector<Case>()) {
      run_routinely(probe, runner, judge);
    }
    // With --fail-fast, the saved inputs go first, since they show most bugs within a second. The
    // corpus is also checked early, since some bugs show only in those checks.
    std::chrono::seconds left(options_.seconds);
    const std::chrono::seconds first_round((fuzz_targets_.size() + options_.jobs - 1) /
                                           options_.jobs);
    if (options_.fails_fast && left > 2 * first_round) {
      workers.fuzz(std::chrono::seconds(0));
      checks.run(CorpusChecks::When::before_fuzzing);
      workers.fuzz(first_round);
      checks.run(CorpusChecks::When::after_first_round);
      left -= first_round;
    }
    workers.fuzz(left);
    checks.run(CorpusChecks::When::at_the_end);
    if (judge.has_seen_enough()) {
      return;
    }
    const FuzzTarget& self_test = fuzz_target_named("pfselftest");
    if (const Case source = *self_test.to_case("");
        options_.only.empty() && !runner.reason_to_skip(make_plan(source))) {
      workers.sample_coverage(self_test, {folder_.add_pending(source)});
      run_routinely(source, runner, judge);
    }
    if (options_.minimise) {
      workers.minimise();
    }
  }

  void run_routinely(const Case& source, CaseRunner& runner, InputJudge& judge) {
    const Candidate candidate{.file = folder_.add_pending(source), .is_routine = true};
    judge.examine(runner, {&candidate, 1});
  }

  void save_cases(const InputJudge& judge) {
    std::map<fs::path, CaseFileNames> names;
    std::set<std::string> confirmed_ids;
    for (const Finding& finding : report().findings) {
      const fs::path place =
          finding.evidence.confirmed ? folder_.findings() : folder_.unconfirmed();
      const fs::path file = place / names[place].next_for(finding.id);
      if (finding.evidence.confirmed) {
        confirmed_ids.insert(finding.id);
      }
      if (finding.evidence.has_case()) {
        report().attempt("The case files of the findings", [&] {
          make_folder(place);
          write_file(file, to_text(finding.evidence.shown_by));
        });
      }
    }
    if (campaign_.has_stopped_early) {
      return;
    }
    for (const fs::path& file : judge.not_seen_again()) {
      if (const std::string id = file.stem(); !confirmed_ids.contains(id)) {
        report().add_note("An earlier campaign found " + id + ", but it no longer reproduces.");
      }
    }
    // After a gap, the next campaign in this folder tries the pending cases again.
    if (report().gaps.empty()) {
      judge.drop_pending();
    }
  }

  // Marks as known the findings that the baseline or the base has too. Most were tried on the base
  // when they were seen, but not those of the set-up and the advisories.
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

  void look_at_lines(const CampaignSetup& setup, Workers& workers, CorpusChecks& checks) {
    if (!code_) {
      return;
    }
    note_unchecked_archives(report(), *code_);
    locate_crashes(report(), *code_);
    if (!campaign_.in_process) {
      return;
    }
    std::vector<ChangedFile> changed =
        base_code_ ? changed_files_.get() : std::vector<ChangedFile>();
    report().take_in(of_changed_files_);
    for (ChangedFile& file : changed) {
      if (!file.not_compiled.empty()) {
        report().add_gap({fmt::format("The change to {} at {} {}", printable(file.name),
                                      file.not_compiled.size() == 1 ? "line" : "lines",
                                      as_ranges(file.not_compiled)),
                          "the preprocessor leaves this code out of the build on this machine. Run "
                          "hllcheck on a platform or with build flags that compile it"});
      }
      if (!workers.coverage().empty()) {
        sort_by_coverage(file, workers.coverage().back().coverage);
      }
    }
    campaign_.changed_files = base_code_ ? std::optional(changed) : std::nullopt;
    if (!report().findings.empty()) {
      name_suspects(report().findings, setup, changed, checks.corpus(), workers.meter());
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
            run_program({{executables_->fuzzer(*target, Engine::libfuzzer),
                          fmt::format("-timeout={}", channel::kSecondsPerInput), input}},
                        Duration(60000));
        if (!ending.succeeded()) {
          report().findings.push_back(
              {.id = Signature{Kind::crash, std::string(target->name)}.id(),
               .signature = {Kind::crash, std::string(target->name)},
               .title = fmt::format("hllcheck's own parser fails on an input of the fuzz target {}",
                                    target->name),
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

  FuzzOptions options_;
  Clock::time_point start_ = Clock::now();
  std::vector<const FuzzTarget*> fuzz_targets_;
  ScratchFolder scratch_;
  CampaignFolder folder_;
  Campaign campaign_;
  Toolchain tools_;
  std::unique_ptr<UserCode> code_;
  std::unique_ptr<UserCode> base_code_;
  std::unique_ptr<Base> base_;
  std::optional<Executables> executables_;
  Results of_changed_files_;
  std::future<std::vector<ChangedFile>> changed_files_;
};

}  // namespace

Campaign run_campaign(const FuzzOptions& options, const Baseline& baseline) {
  return CampaignRun(options).run(baseline);
}

}  // namespace hllcheck::fuzz
