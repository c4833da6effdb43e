#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

std::string_view name(Severity severity) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"critical", "high", "medium", "low", "info"});
  return kNames.at(static_cast<std::size_t>(severity));
}

std::string_view name(Change change) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"breaks", "remains", "changes", "fixes"});
  return kNames.at(static_cast<std::size_t>(change));
}

}  // namespace hllcheck::harness
