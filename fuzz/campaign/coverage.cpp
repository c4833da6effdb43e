#include "fuzz/campaign/coverage.hpp"

#include <fmt/format.h>

#include <charconv>

#include "fuzz/runtime/channel.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr Duration kLongestReplay{60000};

void count_in(FileCoverage& file, std::size_t number, bool is_branch, std::string_view record) {
  ++(is_branch ? file.branches : file.lines);
  if (record.ends_with(",0") || record.ends_with(",-")) {
    (is_branch ? file.missed_branches : file.missed_lines).push_back(number);
  }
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
      if (!is_branch) {
        const std::string_view count = fields.substr(fields.rfind(',') + 1);
        std::from_chars(count.data(), count.data() + count.size(),
                        coverage.files.back().runs[number]);
      }
      count_in(coverage.files.back(), number, is_branch, line);
      count_in(coverage.total, number, is_branch, line);
    }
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

// The replayers of all targets are one program under several names.
fs::path CoverageMeter::case_replayer() const {
  return executables_.coverage_replayer(fuzz_target_named("commands"));
}

void CoverageMeter::build() const {
  if (works()) {
    static_cast<void>(case_replayer());
  }
}

void CoverageMeter::replay(const FuzzTarget& target, const std::vector<fs::path>& inputs,
                           Circumstances circumstances, const Arguments& settings) {
  if (works() && target.to_case != nullptr) {
    Arguments fresh;
    std::ranges::copy_if(inputs, std::back_inserter(fresh), [&](const fs::path& input) {
      return seen_.emplace(names_of(circumstances), input).second;
    });
    replay_into(profiles_, executables_.coverage_replayer(target), fresh, settings);
  }
}

std::optional<Coverage> CoverageMeter::coverage_of(std::span<const Case> cases) {
  if (!works()) {
    return std::nullopt;
  }
  const ScratchFolder inputs;
  Arguments files;
  for (const Case& source : cases) {
    write_file(files.emplace_back(inputs.path() / fmt::format("{}.case", files.size())),
               to_text(Case{source.steps}));
  }
  const ScratchFolder profiles;
  replay_into(profiles, case_replayer(), files, {});
  return measure(profiles);
}

// A replay that crashes writes no profile, so the inputs before the crash are replayed again.
void CoverageMeter::replay_into(const ScratchFolder& profiles, const fs::path& replayer,
                                std::span<const std::string> inputs, const Arguments& settings) {
  constexpr std::size_t kBatch = 500;
  while (!has_hung_ && !inputs.empty()) {
    const std::span<const std::string> batch = inputs.first(std::min(inputs.size(), kBatch));
    const ScratchFolder folder;
    const fs::path replayed = folder.path() / channel::kReplayedFile;
    write_file(replayed, "");
    Process replay(
        {.command = Arguments{replayer} + Arguments(batch.begin(), batch.end()),
         .environment = Arguments{"LLVM_PROFILE_FILE=" + (profiles.path() / "%m.profraw").string(),
                                  fmt::format("{}={}", channel::kWork, folder.path().string()),
                                  fmt::format("{}=1", channel::kUnjudged),
                                  "ASAN_OPTIONS=detect_leaks=0:symbolize=0"} +
                        settings},
        folder);
    std::size_t done = batch.size();
    if (!replay.ends_by(after(kLongestReplay)) || replay.end().signal == "SIGPROF") {
      has_hung_ = true;
    } else if (!replay.end().succeeded()) {
      done = std::min(std::size_t{fs::file_size(replayed)} + 1, done);
      replay_into(profiles, replayer, batch.first(done - 1), settings);
    }
    inputs = inputs.subspan(done);
  }
}

std::optional<Coverage> CoverageMeter::measure(const ScratchFolder& profiles) const {
  const std::vector<fs::path> raw = files_in(profiles.path());
  if (raw.empty() || has_hung_) {
    return std::nullopt;
  }
  const ScratchFolder folder;
  const std::string merged = folder.path() / "merged";
  run_program({Arguments{*merger_, "merge", "-o", merged} + Arguments(raw.begin(), raw.end())},
              kLongestReplay);
  Arguments command{*exporter_,       "export", "-format=lcov", "-skip-functions",
                    "-instr-profile", merged,   case_replayer()};
  const std::vector<UserCode::Source> sources = executables_.code()->sources();
  extend(command, mapped(sources, &UserCode::Source::path));
  // A large library's export is longer than the output that is kept of a program.
  Process exporter({.command = command, .talks = true}, folder);
  Coverage coverage = read_lcov(read_output(exporter, after(kLongestReplay)));
  for (FileCoverage& file : coverage.files) {
    const auto source =
        std::ranges::find(sources, fs::path(file.name).lexically_normal(), &UserCode::Source::path);
    file.name = printable(source == sources.end() ? file.name : source->name);
  }
  return coverage.total.lines > 0 ? std::optional(std::move(coverage)) : std::nullopt;
}

}  // namespace hllcheck::fuzz
