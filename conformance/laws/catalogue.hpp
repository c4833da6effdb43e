// The checks of the generic profile: one for each law, and those of accuracy.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/judge/laws.hpp"

namespace hllcheck {

inline constexpr std::string_view kLawsLevel = "laws";
inline constexpr std::string_view kAccuracyLevel = "accuracy";

class GenericContext;

struct GenericCheck {
  /// Users list it in baselines, so it never changes.
  std::string id;
  std::string_view sentence;
  std::function<void(GenericContext&)> run;
  /// Nothing for a check of accuracy.
  std::optional<Law> law;

  [[nodiscard]] std::string_view level() const { return law ? kLawsLevel : kAccuracyLevel; }
};

/// Null if there is none.
const GenericCheck* find_generic_check(std::string_view id);

/// Those that any name picks, as an id or a level; all if there are no names. Throws InputError for
/// a name that picks none.
std::vector<const GenericCheck*> select_generic_checks(std::span<const std::string> names);

}  // namespace hllcheck
