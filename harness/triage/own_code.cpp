#include "harness/triage/own_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/compile/prebuilt.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::harness {
namespace {

// A crash in a helper, such as the one for a string's length, is the fault of its caller. So a line
// of the HyperLogLog code is preferred.
std::optional<SourceLine> first_own_line(const std::vector<Frame>& frames, const UserCode& code) {
  std::optional<SourceLine> first;
  const std::vector<UserCode::Source> sources = code.sources();
  for (const Frame& frame : frames) {
    const std::optional<std::string> file =
        frame.line == 0 ? std::nullopt : code.own_file(frame.file);
    if (!file) {
      continue;
    }
    if (code.is_library() || *file == sources.front().name) {
      return source_line(code, *file, frame.line);
    }
    first = first ? first : source_line(code, *file, frame.line);
  }
  return first;
}

}  // namespace

SourceLine source_line(const UserCode& code, const std::string& file, std::uint32_t line) {
  return {file, line, code.users_path(file)};
}

void locate_crashes(Results& results, const UserCode& code) {
  for (std::vector<Finding>* findings : {&results.findings, &results.known}) {
    for (Finding& finding : *findings) {
      if (finding.signature.kind != Kind::crash || !finding.suspects.empty()) {
        continue;
      }
      const Crash crash = crash_in(finding.evidence.log);
      std::vector<Frame> frames{crash.place};
      // Uninitialised bytes that a command has stored are noticed when they are sent.
      for (const std::vector<Frame>* more : {&crash.frames, &crash.origin}) {
        frames.insert(frames.end(), more->begin(), more->end());
      }
      if (const std::optional<SourceLine> place = first_own_line(frames, code)) {
        const std::string words = fmt::format("{}:{}", place->file, place->line);
        finding.suspects = {*place};
        finding.remarks.push_back({"location", words, "at " + words});
      }
      const std::optional<SourceLine> origin = first_own_line(crash.origin, code);
      if (origin && *origin != finding.suspects.front()) {
        finding.suspects.push_back(*origin);
      }
    }
  }
}

void note_unchecked_archives(Results& results, const UserCode& code) {
  for (const fs::path& file : code.prebuilt()) {
    if (!has_asan_checks(file)) {
      results.leave_out("Memory errors in " + file.filename().string(),
                        "that file was built without AddressSanitizer", false);
    }
  }
}

void examine_own_code(Results& results, const Subject& subject, const RunContext& context) {
  const std::string& name = subject.facts().name;
  if (!is_compiled_target(name)) {
    return;
  }
  results.attempt("Use of uninitialised memory in " + name, [&] {
    const Toolchain tools(*context.progress);
    const std::unique_ptr<UserCode> code = open_user_code(name, tools);
    note_unchecked_archives(results, *code);
    // Memory that was never set often holds zeros, and so fails no requirement.
    Cases fixed;
    if (subject.facts().features.has(Feature::keyspace)) {
      sweep_for_circumstances(fixed);
    }
    // A second build is not worth it only for findings that a sanitizer has already explained.
    const bool is_wanted =
        !fixed.empty() || std::ranges::any_of(results.findings, may_be_of_uninitialised_memory);
    if (const auto check = is_wanted
                               ? try_initialisation_check(*code, subject, context.timeout, results)
                               : nullptr) {
      check->run(fixed);
      check->explain(results);
    }
    locate_crashes(results, *code);
  });
}

void take_known_uninitialised(Results& results, const Base& base, const Subject& changed,
                              const RunContext& context) {
  const std::string& name = base.subject().facts().name;
  if (!is_compiled_target(name) ||
      std::ranges::none_of(results.findings, is_of_uninitialised_memory)) {
    return;
  }
  std::set<std::string> old_causes;
  results.attempt("Whether the base uses uninitialised memory too", [&] {
    const Toolchain tools(*context.progress);
    Base checked(
        make_compiled_target(name, *open_user_code(name, tools), Instrumentation::initialisation),
        changed, context.timeout);
    for (const Finding& finding : results.findings) {
      if (is_of_uninitialised_memory(finding) && checked.shows(finding)) {
        old_causes.insert(finding.cause);
      }
    }
  });
  for (Finding& finding : std::exchange(results.findings, {})) {
    const bool is_old = old_causes.contains(finding.cause);
    if (is_old) {
      mark_as_on_base(finding);
    }
    (is_old ? results.known : results.findings).push_back(std::move(finding));
  }
}

}  // namespace hllcheck::harness
