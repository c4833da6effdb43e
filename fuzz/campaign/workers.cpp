#include "fuzz/campaign/workers.hpp"

#include <fmt/format.h>

#include <cstring>

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/circumstances/record.hpp"
#include "harness/compile/kit.hpp"
#include "harness/system/parallel.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::fuzz {
namespace {

using std::chrono::seconds;

constexpr Duration kTick{100};
// An engine looks at its clock only between inputs, and not while it loads its corpus. It must
// also get to report a hang, which libFuzzer may notice half a timeout late.
constexpr seconds kOverrun{2 * channel::kSecondsPerInput};
constexpr seconds kLongTurn{6};
constexpr int kLibFuzzerTimeoutStatus = 70;
constexpr std::size_t kMostHangsInAReplay = 6;

channel::Tally tally_in(const fs::path& work) {
  channel::Tally tally;
  const std::string bytes = read_input(work / channel::kTallyFile);
  std::memcpy(&tally, bytes.data(), std::min(bytes.size(), sizeof tally));
  return tally;
}

void add_since(channel::Tally& total, const channel::Tally& before, const channel::Tally& now) {
  total.inputs += now.inputs - before.inputs;
  total.compared += now.compared - before.compared;
  total.skipped += now.skipped - before.skipped;
  total.peak_kilobytes = std::max(total.peak_kilobytes, now.peak_kilobytes);
}

}  // namespace

Workers::Workers(const CampaignSetup& setup)
    : setup_(setup),
      symbolising_(symbolising_environment(setup.executables.tools())),
      meter_(setup.executables) {
  const std::span<const FuzzTarget* const> targets = setup.fuzz_targets;
  for (const FuzzTarget* target : targets) {
    efforts_.push_back({target});
    setup.folder.add_input(*target, target->space != nullptr ? target->space->start : "\n");
    for (const KitFile& file :
         setup.options.without_seeds ? std::span<const KitFile>() : kit_files()) {
      if (fs::path(file.path).parent_path() == fs::path("corpus") / target->name) {
        setup.folder.add_input(*target, file.content);
      } else if (file.path == "corpus/hll.dict") {
        dictionary_ = cached_text("hll.dict", std::string(file.content));
      }
    }
  }
  in_parallel(targets.size(), usable_cores(), [&](std::size_t i) {
    const EngineRun any{.target = *targets[i], .time = seconds(setup.options.seconds)};
    engine_launch(setup.executables, setup.options.engine, any);
  });
}

// Short turns at first, so that every target is tried early; longer ones later, to save restarts.
std::vector<Workers::Slice> Workers::schedule(seconds time_in_all) {
  const FuzzOptions& options = setup_.options;
  const std::size_t turns_in_round = std::max(efforts_.size(), options.jobs);
  std::vector<Slice> slices;
  seconds left = time_in_all * static_cast<seconds::rep>(options.jobs);
  seconds turn(options.engine == Engine::afl ? 8 : 3);
  do {
    for (std::size_t i = 0; i < turns_in_round; ++i) {
      const seconds share = left / static_cast<seconds::rep>(turns_in_round - i);
      const seconds time =
          std::max(share < 2 * turn ? share : turn, std::min(time_in_all, seconds(1)));
      slices.push_back(
          {i % efforts_.size(), time, (rounds_ + i) % 2 == 1 ? other_start_ : Circumstances()});
      left -= time;
    }
    ++rounds_;
    turn = std::min(2 * turn, seconds(60));
  } while (left.count() > 0);
  return slices;
}

Arguments Workers::settings(Circumstances circumstances, Skipping skipping) const {
  const Subject* first =
      setup_.runner.subjects().empty() ? nullptr : setup_.runner.subjects().data();
  return setup_.judge.inputs_to_skip(skipping) + symbolising_ +
         Arguments{
             fmt::format("{}={}", channel::kProfile, first == nullptr ? "" : first->profile->name),
             fmt::format("{}={}", channel::kLaws,
                         first != nullptr && first->laws ? first->laws->text() : ""),
             fmt::format("{}={}", channel::kServerFlags,
                         joined(start_options_for(circumstances).flags, " ")),
             fmt::format("{}={}", channel::kUnjudged, setup_.options.crashes_only ? "1" : "")};
}

EngineRun Workers::new_run(const FuzzTarget& target, seconds time, Circumstances circumstances,
                           Skipping skipping) {
  const std::size_t number = runs_++;
  // A resumed campaign must not retrace its steps, so the corpus's size is part of the seed.
  const std::uint64_t stream = number + (files_in(setup_.folder.corpus(target)).size() << 32U);
  EngineRun run{target,
                setup_.folder.corpus(target),
                setup_.folder.new_work_folder(target, number, circumstances),
                time,
                Random(setup_.options.seed, stream).bits() >> 33U,
                dictionary_,
                settings(circumstances, skipping)};
  write_file(run.work / channel::kTallyFile, std::string(sizeof(channel::Tally), '\0'));
  return run;
}

Ending Workers::watch(const Launch& launch, const EngineRun& run, CaseRunner& runner,
                      Deadline deadline, Effort* effort) {
  const ScratchFolder folder;
  Bridge bridge(folder.path());
  Process engine(launch, folder);
  const bool is_live = !setup_.executables.in_process() && run.target.read == nullptr;
  channel::Tally counted;
  for (bool ended = false; !ended;) {
    const Clock::time_point tick = Clock::now();
    if (is_live) {
      bridge.serve(tick + kTick, [&](std::string_view text) {
        return setup_.judge.try_input(runner, read_case(text, "a fuzzer's input").content);
      });
    }
    ended = engine.ends_by(is_live ? tick : tick + kTick) || Clock::now() > deadline ||
            setup_.judge.has_seen_enough();
    if (effort != nullptr) {
      const channel::Tally now = tally_in(run.work);
      const std::lock_guard lock(mutex_);
      add_since(effort->tally, std::exchange(counted, now), now);
      effort->seconds += seconds_since(tick);
      show_progress();
    }
    if (!ended && setup_.options.fails_fast) {
      setup_.judge.examine(runner, setup_.folder.take_saved_cases(run.work));
    }
  }
  const bool was_stopped = !engine.ends_by(Clock::now());
  return was_stopped ? Ending{} : engine.end();
}

// A replay has no deadline, and a hang that a fresh server does not reproduce may recur with
// every input. The replay before the fuzzing is only a shortcut, so it ends at the first hang.
bool Workers::has_hung_too_often(Slice slice) {
  const bool is_shortcut = setup_.options.seconds > 0;
  if (slice.time.count() > 0 || hangs_ < (is_shortcut ? 1 : kMostHangsInAReplay)) {
    return false;
  }
  if (!is_shortcut) {
    setup_.judge.add_gap(
        {"The rest of the corpus",
         "the replay stopped because too many inputs hang in the fuzzer's process"});
  }
  return true;
}

// If a finding crashes the engine, it is started again for the rest of its turn.
void Workers::run_slice(Slice slice) {
  Effort& effort = efforts_[slice.effort];
  const FuzzTarget& target = *effort.target;
  CaseRunner runner = setup_.runner.clone();
  const Deadline end = after(slice.time);

  for (int crashes = 0;
       crashes < 50 && !setup_.judge.has_seen_enough() && !has_hung_too_often(slice); ++crashes) {
    // A replay has few inputs, and a long turn can afford a crash.
    const bool has_time = setup_.options.seconds == 0 || (crashes == 0 && slice.time >= kLongTurn);
    const EngineRun run = new_run(
        target,
        std::max(std::chrono::round<seconds>(end - Clock::now()), std::min(slice.time, seconds(1))),
        slice.circumstances, has_time ? Skipping::sparingly : Skipping::readily);
    const Ending ending =
        watch(engine_launch(setup_.executables, setup_.options.engine, run), run, runner,
              slice.time.count() == 0 ? Deadline::max() : end + kOverrun, &effort);
    hangs_ += ending.exit_status == kLibFuzzerTimeoutStatus ? 1 : 0;
    const std::vector<Candidate> candidates = setup_.folder.harvest(run.work, ending.output);
    setup_.judge.examine(runner, candidates);
    const bool reader_failed = !files_in(setup_.folder.failing_inputs(target)).empty();
    // AFL++ may kill itself along with its children when its time is up.
    const bool has_had_its_turn = slice.time.count() > 0 && after(Duration(500)) > end;
    const bool was_cut_short =
        !ending.succeeded() && !(has_had_its_turn && ending.signal == "SIGKILL");
    if (was_cut_short && candidates.empty() && !reader_failed) {
      throw CheckError(fmt::format("the fuzzer for the fuzz target {} {}", target.name,
                                   describe_failure(ending)));
    }
    if (ending.succeeded() || target.read != nullptr || has_had_its_turn) {
      break;
    }
  }
  if (!setup_.options.fails_fast) {
    sample_coverage(target, files_in(setup_.folder.corpus(target)), slice.circumstances);
  }
}

// The share of the remaining time that the first of these turns gets.
seconds Workers::fitted_time(std::span<const Slice> to_come, Deadline end) const {
  seconds planned(0);
  for (const Slice& slice : to_come) {
    planned += slice.time;
  }
  const auto share = to_come[0].time.count() * static_cast<seconds::rep>(setup_.options.jobs);
  return std::chrono::round<seconds>((end - Clock::now()) * share /
                                     std::max({planned.count(), share, seconds::rep{1}}));
}

void Workers::fuzz(seconds time) {
  // Memory tracking has branches of its own in the PF commands, and can only be turned on at the
  // start.
  if (rounds_ == 0 && setup_.executables.in_process() && !setup_.code->is_library()) {
    Circumstances wanted = circumstances_named("memory-tracking");
    setup_.runner.clone().arrange(wanted);
    other_start_ = wanted;
  }
  const std::vector<Slice> slices = schedule(time);
  start_ = Clock::now() - std::exchange(fuzzed_, fuzzed_ + time);
  const Deadline end = after(time);
  in_parallel(slices.size(), setup_.options.jobs, [&](std::size_t i) {
    // Restarts and second tries make turns run over. Later turns are all shortened in proportion,
    // but every target gets at least one.
    Slice slice = slices[i];
    const seconds fitted = fitted_time(std::span(slices).subspan(i), end);
    slice.time = std::min(slice.time, std::max(fitted, seconds(i < efforts_.size() ? 1 : 0)));
    if (slice.time.count() > 0 || i < efforts_.size()) {
      run_slice(slice);
    }
  });
}

void Workers::minimise() {
  in_parallel(efforts_.size(), setup_.options.jobs, [&](std::size_t i) {
    setup_.options.progress->show("Minimising the corpus", i, efforts_.size());
    const FuzzTarget& target = *efforts_[i].target;
    const EngineRun run = new_run(target, seconds(0));
    const fs::path kept = run.work / "kept";
    make_folder(kept);
    CaseRunner runner = setup_.runner.clone();
    const Ending ending = watch(minimiser_launch(setup_.executables, run, kept), run, runner,
                                Deadline::max(), nullptr);
    if (!ending.succeeded()) {
      throw CheckError(fmt::format(
          "cannot minimise the corpus of the fuzz target {}. The fuzzer's output ends with:\n{}",
          target.name, last_lines(ending.output, 15)));
    }
    std::set<std::string> needed;
    for (const fs::path& file : files_in(kept)) {
      needed.insert(read_input(file));
    }
    for (const fs::path& file : files_in(run.corpus)) {
      if (needed.erase(read_input(file)) == 0) {
        fs::remove(file);
      }
    }
    setup_.judge.examine(runner, setup_.folder.harvest(run.work));
  });
}

void Workers::sample_coverage(const FuzzTarget& target, const std::vector<fs::path>& inputs,
                              Circumstances circumstances) {
  const std::lock_guard measuring(meter_mutex_);
  meter_.replay(target, inputs, circumstances, settings(circumstances));
  take_sample();
}

void Workers::sample_coverage() {
  const std::lock_guard measuring(meter_mutex_);
  for (const FuzzTarget* target : setup_.fuzz_targets) {
    // If there is no other start, the meter skips the second replay as a repeat.
    for (const Circumstances& start : {Circumstances(), other_start_}) {
      meter_.replay(*target, files_in(setup_.folder.corpus(*target)), start, settings(start));
    }
  }
  take_sample();
}

void Workers::take_sample() {
  if (std::optional<Coverage> coverage = meter_.measure()) {
    const std::lock_guard lock(mutex_);
    samples_.push_back({seconds_since(start_), std::move(*coverage)});
  }
}

std::vector<Effort> Workers::efforts() const {
  const std::lock_guard lock(mutex_);
  std::vector<Effort> all = efforts_;
  for (Effort& effort : all) {
    effort.corpus_size = files_in(setup_.folder.corpus(*effort.target)).size();
  }
  return all;
}

void Workers::show_progress() {
  std::uint64_t inputs = 0;
  for (const Effort& effort : efforts_) {
    inputs += effort.tally.inputs;
  }
  std::string detail = fmt::format(" seconds, {}, {}", counted(inputs, "input"),
                                   counted(setup_.judge.sightings().size(), "possible bug"));
  if (!samples_.empty()) {
    const FileCoverage& coverage = samples_.back().coverage.total;
    detail += fmt::format(", {}% line coverage", 100 * coverage.covered_lines() / coverage.lines);
  }
  const auto elapsed = static_cast<std::size_t>(seconds_since(start_));
  setup_.options.progress->show("Fuzzing", std::min<std::size_t>(elapsed, setup_.options.seconds),
                                setup_.options.seconds, detail);
}

}  // namespace hllcheck::fuzz
