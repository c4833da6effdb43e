// Every requirement, by topic.
#pragma once

#include <span>

#include "conformance/spec/check/requirement.hpp"

namespace hllcheck::conformance {

/// In the order of the levels.
const std::vector<Topic>& topics();

/// Null if there is none.
const Requirement* find_requirement(std::string_view id);

/// Those that any name picks, as an id, a topic or a level; all if there are no names. Throws
/// InputError for a name that picks none.
std::vector<const Requirement*> select_requirements(std::span<const std::string> names,
                                                    bool with_opt_ins = false);

}  // namespace hllcheck::conformance
