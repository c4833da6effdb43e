// A case as it is saved.
#pragma once

#include <string>

#include "harness/case/case.hpp"

namespace hllcheck {

/// Version 2 adds circumstances. A case without any is written as version 1, which every release
/// reads.
inline constexpr std::uint64_t kCaseFormatVersion = 2;

/// The profile of a case that is judged by the laws, and the precisions that it can have.
inline constexpr std::string_view kGenericProfile = "generic";
inline constexpr unsigned kLowestPrecision = 4;
inline constexpr unsigned kUsualPrecision = 14;
inline constexpr unsigned kHighestPrecision = 20;

inline constexpr std::size_t kLargestCaseFile = std::size_t{256} << 20;

struct CaseFile {
  Case content;
  /// The finding that it shows, if any.
  std::string id;
  /// The profile whose behaviour the finding departs from, if any.
  std::string profile;

  /// For a case that fails a requirement: the aspect that is judged, or else the seed that made it.
  std::string aspect;
  std::optional<std::uint64_t> seed;
  /// Under the generic profile: the target has 2^precision registers.
  std::optional<unsigned> precision;

  bool operator==(const CaseFile&) const = default;
};

}  // namespace hllcheck
