#include "fuzz/campaign/engine.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::fuzz {
namespace {

// A live server's hang is timed by the campaign, which tries such a case several times.
int seconds_for_an_input(const Executables& executables, const FuzzTarget& target) {
  return executables.in_process() || target.read != nullptr ? channel::kSecondsPerInput : 600;
}

// Leak checks and allocation stacks are slow, so only the run that confirms a finding has them.
// Crashes are told apart by the names in their stacks, but AFL++ does not allow symbolising.
Arguments environment_of(const EngineRun& run, Engine engine) {
  return run.settings +
         Arguments{
             fmt::format("{}={}", channel::kWork, run.work.string()),
             fmt::format(
                 "ASAN_OPTIONS=abort_on_error=1:{}:detect_leaks=0:malloc_context_size=0:"
                 "detect_stack_use_after_return=0:quarantine_size_mb=4:allocator_release_to_os_"
                 "interval_ms=-1",
                 engine == Engine::afl ? "symbolize=0" : "handle_abort=1:allow_addr2line=1"),
             engine == Engine::afl ? "UBSAN_OPTIONS=symbolize=0"
                                   : "UBSAN_OPTIONS=print_stacktrace=0",
             // Keep freed memory in the process, since the next input needs it again.
             "GLIBC_TUNABLES=glibc.malloc.tcache_count=256:glibc.malloc.trim_threshold="
             "16777216:glibc.malloc.mmap_threshold=4194304"};
}

Launch libfuzzer_launch(const Executables& executables, const EngineRun& run,
                        const Arguments& rest) {
  const Arguments command{executables.fuzzer(run.target, Engine::libfuzzer),
                          fmt::format("-max_len={}", run.target.longest_input()),
                          fmt::format("-timeout={}", seconds_for_an_input(executables, run.target)),
                          "-rss_limit_mb=1400",
                          "-report_slow_units=3600",
                          "-verbosity=0",
                          "-print_funcs=0",
                          "-detect_leaks=0",
                          "-artifact_prefix=" + run.work.string() + "/"};
  return {.command = command + rest, .environment = environment_of(run, Engine::libfuzzer)};
}

Launch afl_launch(const Executables& executables, const EngineRun& run) {
  Launch launch{
      .command = {"afl-fuzz", "-i", run.corpus, "-o", run.work, "-m", "none", "-G",
                  std::to_string(run.target.longest_input()), "-t",
                  std::to_string(1000 * seconds_for_an_input(executables, run.target)), "-V",
                  std::to_string(run.time.count()), "-s", std::to_string(run.seed)},
      .environment =
          environment_of(run, Engine::afl) +
          Arguments{"AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_NO_UI=1", "AFL_NO_COLOR=1",
                    "AFL_FAST_CAL=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1",
                    "AFL_CRASHING_SEEDS_AS_NEW_CRASH=1", "AFL_IGNORE_UNKNOWN_ENVS=1"}};
  if (run.target.space != nullptr) {
    launch.environment.push_back("AFL_CUSTOM_MUTATOR_LIBRARY=" +
                                 executables.afl_mutator(run.target).string());
    launch.environment.emplace_back("AFL_CUSTOM_MUTATOR_ONLY=1");
  } else if (!run.dictionary.empty()) {
    launch.command = launch.command + Arguments{"-x", run.dictionary};
  }
  launch.command = launch.command + Arguments{"--", executables.fuzzer(run.target, Engine::afl)};
  return launch;
}

}  // namespace

Launch engine_launch(const Executables& executables, Engine engine, const EngineRun& run) {
  if (run.time.count() == 0) {
    return libfuzzer_launch(executables, run, {"-runs=0", run.corpus});
  }
  if (engine == Engine::afl) {
    return afl_launch(executables, run);
  }
  // libFuzzer runs for a second more than it is told. It takes a time of 0 for no limit, and a seed
  // of 0 as a request for a random one.
  Arguments rest{fmt::format("-max_total_time={}", std::max<std::int64_t>(run.time.count() - 1, 1)),
                 fmt::format("-seed={}", run.seed % 0x7fffffff + 1), run.corpus};
  for (const std::string& option : libfuzzer_options(run.target)) {
    rest.push_back("-" + option);
  }
  if (!run.dictionary.empty()) {
    rest.push_back("-dict=" + run.dictionary.string());
  }
  return libfuzzer_launch(executables, run, rest);
}

std::string why_not_in_process(const Executables& executables) {
  if (executables.code()->is_library()) {
    return "";
  }
  // The input has no PF command, so a HyperLogLog bug is not mistaken for a failure to start.
  const EngineRun run{.target = fuzz_target_named("commands"), .work = "."};
  const fs::path input = cached_text("plain.case", "SET a b\n");
  const Ending ending =
      run_program(libfuzzer_launch(executables, run, {input}), std::chrono::minutes(2));
  return ending.succeeded() ? "" : describe_failure(ending);
}

std::string describe_failure(const Ending& ending) {
  return ending.describe() + ": " + joined(telling_lines(log_excerpt(ending.output)), "; ");
}

Launch minimiser_launch(const Executables& executables, const EngineRun& run,
                        const fs::path& kept) {
  return libfuzzer_launch(
      executables, run,
      {"-merge=1", "-merge_control_file=" + (run.work / "control").string(), kept, run.corpus});
}

Bridge::Bridge(const fs::path& folder)
    : listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "open a socket"),
      request_(kLongestInput, '\0') {
  // The folder's own path may be too long for a socket's.
  const Descriptor opened(open(folder.c_str(), O_PATH | O_CLOEXEC), "open a temporary folder");
  sockaddr_un address{AF_UNIX, {}};
  fmt::format("/proc/self/fd/{}/{}", opened.get(), channel::kBridgeSocket)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener_.get(), 4) != 0) {
    throw CheckError("cannot listen on the Unix socket that the fuzzer connects to: " +
                     system_reason());
  }
}

void Bridge::serve(Deadline deadline,
                   const std::function<channel::Outcome(std::string_view text)>& answer) {
  while (Clock::now() < deadline) {
    if (fuzzer_.get() < 0) {
      if (wait_for(listener_.get(), POLLIN, deadline) != 0) {
        fuzzer_ = Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC),
                             "accept a connection from the fuzzer");
      }
    } else if (wait_for(fuzzer_.get(), POLLIN, deadline) != 0) {
      const ssize_t got = recv(fuzzer_.get(), request_.data(), request_.size(), 0);
      if (got <= 0) {
        fuzzer_ = Descriptor();
        return;
      }
      const channel::Outcome outcome = answer({request_.data(), static_cast<std::size_t>(got)});
      send(fuzzer_.get(), &outcome, sizeof outcome, MSG_NOSIGNAL);
    }
  }
}

}  // namespace hllcheck::fuzz
