#include "harness/system/crash_state.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kFramesInState = 3;
constexpr std::string_view kBeforeFunctions = " in ";
constexpr std::string_view kBeforeCaller = " < ";

}  // namespace

CrashState crash_state_in(const std::string& log, const std::string& signal) {
  const Crash crash = crash_in(log);
  CrashState state{crash.error.empty() ? signal : crash.error,
                   {},
                   crash.type == Crash::Type::assertion,
                   crash.type == Crash::Type::memory_error};
  // Several commands can reach one assertion of the HyperLogLog code, so its callers are left out.
  // An assertion in a helper, such as that of strings, says little without them.
  const bool says_enough =
      state.is_assertion && crash.place.file.find("hyperloglog.") != std::string::npos;
  // Uninitialised memory may be noticed anywhere, but comes from one place.
  for (const Frame& frame : crash.origin.empty() ? crash.frames : crash.origin) {
    if (state.functions.size() < (says_enough ? 1 : kFramesInState)) {
      state.functions.push_back(frame.function);
    }
  }
  return state;
}

std::string CrashState::text() const {
  return error + (functions.empty() ? "" : std::string(kBeforeFunctions)) +
         joined(functions, kBeforeCaller);
}

std::vector<std::string> CrashState::parts() const {
  std::vector<std::string> all(error.empty() ? 0 : 1, error);
  extend(all, functions);
  return all;
}

CrashState crash_state_of(const std::optional<Failure>& failure) {
  const bool is_crash = failure && (failure->type == Failure::Type::crash ||
                                    failure->type == Failure::Type::undefined_behaviour);
  return is_crash ? crash_state_in(failure->log, failure->signal) : CrashState{};
}

CrashState crash_state_named(std::string_view text) {
  // An assertion ends in a quote, and may hold any words before that.
  const std::size_t at = text.find(kBeforeFunctions, text.rfind('\'') + 1);
  CrashState state{std::string(text.substr(0, at))};
  std::string_view rest =
      at == std::string_view::npos ? "" : text.substr(at + kBeforeFunctions.size());
  while (!rest.empty()) {
    const std::string_view function = rest.substr(0, rest.find(kBeforeCaller));
    state.functions.emplace_back(function);
    rest.remove_prefix(std::min(function.size() + kBeforeCaller.size(), rest.size()));
  }
  return state;
}

// In the symbol table and the debug information, a C name ends in a NUL. A mangled C++ name follows
// its length.
bool ProgramNames::has(const std::string& function) const {
  std::call_once(was_read_, [&] {
    std::ostringstream content;
    content << std::ifstream(program_, std::ios::binary).rdbuf();
    content_ = std::move(content).str();
  });
  const std::string name = function.substr(function.rfind(':') + 1);
  return content_.find(name + '\0') != std::string::npos ||
         content_.find(std::to_string(name.size()) + name) != std::string::npos;
}

bool is_renamed(const CrashState& before, const CrashState& now, const ProgramNames& program) {
  return before.error == now.error && before.functions != now.functions &&
         std::equal(before.functions.begin(), before.functions.end(), now.functions.begin(),
                    now.functions.end(), [&](const std::string& old, const std::string& name) {
                      return old == name || (!program.has(old) && program.has(name));
                    });
}

}  // namespace hllcheck::harness
