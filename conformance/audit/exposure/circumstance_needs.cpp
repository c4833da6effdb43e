#include "conformance/audit/exposure/exposure.hpp"

namespace hllcheck::conformance {

void add_needs_of(Circumstances circumstances, Needs& needs) {
  const auto add = [](std::vector<std::string>& all, std::string_view text) {
    if (!text.empty() && !contains(all, text)) {
      all.emplace_back(text);
    }
  };
  for (const Circumstance one : circumstances.list()) {
    add(needs.commands, facts_of(one).command);
    add(needs.settings, facts_of(one).setting);
  }
}

}  // namespace hllcheck::conformance
