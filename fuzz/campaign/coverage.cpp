#include "fuzz/campaign/coverage.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <charconv>

#include "fuzz/runtime/channel.hpp"
#include "harness/base/text.hpp"
#include "harness/system/process.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr Duration kLongestReplay{60000};

std::string read_to_end(int pipe) {
  const Deadline deadline = after(kLongestReplay);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  for (ssize_t got = 1; got != 0 && wait_for(pipe, POLLIN, deadline) != 0;) {
    got = read(pipe, chunk.data(), chunk.size());
    text.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  }
  return text;
}

}  // namespace

// "SF:path" starts a file; then "DA:line,count" for a line, and "BRDA:line,block,branch,count" for
// a branch.
Coverage read_lcov(std::string_view text) {
  Coverage coverage;
  for (const std::string_view line : lines_of(text)) {
    const bool is_branch = line.starts_with("BRDA:");
    const std::string_view fields = line.substr(line.find(':') + 1);
    std::size_t number = 0;
    if (line.starts_with("SF:")) {
      coverage.files.push_back({std::string(fields)});
    } else if (!coverage.files.empty() && (is_branch || line.starts_with("DA:")) &&
               std::from_chars(fields.data(), fields.data() + fields.size(), number).ec ==
                   std::errc{}) {
      FileCoverage& file = coverage.files.back();
      ++(is_branch ? file.branches : file.lines);
      if (!is_branch) {
        const std::string_view count = fields.substr(fields.rfind(',') + 1);
        std::from_chars(count.data(), count.data() + count.size(), file.runs[number]);
      }
      if (line.ends_with(",0") || line.ends_with(",-")) {
        (is_branch ? file.missed_branches : file.missed_lines).push_back(number);
      }
    }
  }
  for (const FileCoverage& file : coverage.files) {
    coverage.lines += file.lines;
    coverage.branches += file.branches;
    coverage.covered_lines += file.lines - file.missed_lines.size();
    coverage.covered_branches += file.branches - file.missed_branches.size();
  }
  return coverage;
}

std::optional<std::uint64_t> Coverage::runs_of(const std::string& file, std::size_t line) const {
  for (const FileCoverage& one : files) {
    if (const auto found = one.runs.find(line); one.name == file && found != one.runs.end()) {
      return found->second;
    }
  }
  return std::nullopt;
}

CoverageMeter::CoverageMeter(const Executables& executables) : executables_(executables) {
  if (executables.in_process() && !executables.code()->sources().empty()) {
    merger_ = executables.tools().llvm_tool("llvm-profdata");
    exporter_ = executables.tools().llvm_tool("llvm-cov");
  }
}

void CoverageMeter::replay(const FuzzTarget& target, const std::vector<fs::path>& inputs,
                           Circumstances circumstances, const Arguments& settings) {
  constexpr std::size_t kBatch = 500;
  if (!works() || target.to_case == nullptr) {
    return;
  }
  Arguments fresh;
  std::ranges::copy_if(inputs, std::back_inserter(fresh), [&](const fs::path& input) {
    return seen_.emplace(names_of(circumstances), input).second;
  });
  replayer_ = executables_.coverage_replayer(target);
  for (std::size_t at = 0; at < fresh.size(); at += kBatch) {
    replay_batch(std::span(fresh).subspan(at, std::min(kBatch, fresh.size() - at)), settings);
  }
}

// A replay that crashes writes no profile, so the batch is halved until the input to blame is
// alone.
void CoverageMeter::replay_batch(std::span<const std::string> inputs, const Arguments& settings) {
  if (has_hung()) {
    return;
  }
  const ScratchFolder folder;
  Process replay(
      {.command = Arguments{replayer_} + Arguments(inputs.begin(), inputs.end()),
       .environment = Arguments{"LLVM_PROFILE_FILE=" + (profiles_.path() / "%m.profraw").string(),
                                fmt::format("{}={}", channel::kWork, folder.path().string()),
                                fmt::format("{}=1", channel::kUnjudged),
                                "ASAN_OPTIONS=detect_leaks=0:symbolize=0"} +
                      settings},
      folder);
  const bool ended = replay.ends_by(after(kLongestReplay));
  if (!ended || replay.end().signal == "SIGPROF") {
    *has_hung_ = true;
  } else if (!replay.end().succeeded() && inputs.size() > 1) {
    replay_batch(inputs.first(inputs.size() / 2), settings);
    replay_batch(inputs.subspan(inputs.size() / 2), settings);
  }
}

std::optional<Coverage> CoverageMeter::measure() const {
  const std::vector<fs::path> profiles = files_in(profiles_.path());
  if (profiles.empty() || has_hung()) {
    return std::nullopt;
  }
  const ScratchFolder folder;
  const std::string merged = folder.path() / "merged";
  run_program(
      {Arguments{*merger_, "merge", "-o", merged} + Arguments(profiles.begin(), profiles.end())},
      kLongestReplay);
  Arguments command{*exporter_,       "export", "-format=lcov", "-skip-functions",
                    "-instr-profile", merged,   replayer_};
  const std::vector<UserCode::Source> sources = executables_.code()->sources();
  for (const UserCode::Source& source : sources) {
    command.push_back(source.path);
  }
  // A large library's export is longer than the output that is kept of a program.
  Process exporter({.command = command, .talks = true}, folder);
  Coverage coverage = read_lcov(read_to_end(exporter.output()));
  for (FileCoverage& file : coverage.files) {
    const auto source = std::ranges::find_if(sources, [&](const UserCode::Source& one) {
      return one.path == fs::path(file.name).lexically_normal();
    });
    file.name = printable(source == sources.end() ? file.name : source->name);
  }
  return coverage.lines > 0 ? std::optional(std::move(coverage)) : std::nullopt;
}

}  // namespace hllcheck::fuzz
