// How two replies, or two stored values, differ.
#pragma once

#include <optional>
#include <string>

#include "harness/case/replies.hpp"
#include "harness/judge/signature.hpp"
#include "hll/reply.hpp"

namespace hllcheck::harness {

struct Contrast {
  Kind kind = Kind::reply;
  std::string field;
  /// Short texts for people, which point at the first place that differs.
  std::string expected;
  std::string actual;
};

/// With `any_wording`, errors that have the same first word are alike.
std::optional<Contrast> contrast_replies(const hll::Command& command, const hll::Reply& expected,
                                         const hll::Reply& actual, bool any_wording);

/// For two replies to GET `key`. The kind is `bytes` only if both hold the same registers.
std::optional<Contrast> contrast_stored(const std::string& key, const hll::Reply& expected,
                                        const hll::Reply& actual);

}  // namespace hllcheck::harness
