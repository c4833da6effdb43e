// A case as it is saved.
#pragma once

#include <string>

#include "harness/case/case.hpp"

namespace hllcheck {

inline constexpr std::uint64_t kCaseFormatVersion = 1;

inline constexpr std::size_t kLargestCaseFile = std::size_t{256} << 20;

struct CaseFile {
  Case content;
  /// The finding that it shows, if any.
  std::string id;
  /// The profile whose behaviour the finding departs from, if any.
  std::string profile;

  bool operator==(const CaseFile&) const = default;
};

}  // namespace hllcheck
