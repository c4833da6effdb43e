// What makes two differences the same finding.
#pragma once

#include <string>
#include <string_view>

#include "hll/input_class.hpp"

namespace hllcheck::harness {

/// Worst first.
enum class Kind {
  crash,
  hang,
  protocol,
  estimate,
  registers,
  state,
  reply,
  bytes,
  migration,
  data,
  cost,
  law
};

std::string_view name(Kind kind);

/// The field of a `reply` difference in which only an error's words differ.
inline constexpr std::string_view kWordingField = "wording";
/// The field of a `reply` difference in which one side refuses and the other does not.
inline constexpr std::string_view kAcceptanceField = "acceptance";

/// The field of a value that a later command in the pipeline changed before it was sent.
inline constexpr std::string_view kSharedValueField = "shared-value";
/// The field of a `reply` difference in which a user reaches a key that its ACL does not grant.
inline constexpr std::string_view kPastAclField = "past-acl";
/// Stands for the command of a failure that could not be pinned on one.
inline constexpr std::string_view kUnpinnedCommand = "PIPELINE";

/// It holds no version, signal, address or bytes, so that it stays the same from run to run.
struct Signature {
  Kind kind = Kind::reply;
  /// As label_of() gives it.
  std::string command;
  hll::InputClass input = hll::InputClass::unknown;
  /// What differs. For a crash or a hang it is empty, or names the check of UBSan that failed.
  std::string field;

  /// Such as "reply.pfmerge.surplus-val.acceptance". It is safe as a file name.
  [[nodiscard]] std::string id() const;
  /// The target did not finish the case.
  [[nodiscard]] bool is_failure() const { return kind <= Kind::protocol; }
  [[nodiscard]] bool is_undefined_behaviour() const {
    return kind == Kind::crash && !field.empty();
  }
  [[nodiscard]] bool is_fatal() const { return kind <= Kind::hang && !is_undefined_behaviour(); }
  bool operator==(const Signature&) const = default;
};

/// What a report shows as expected where a target failed, and any reply would have done.
inline const char* expected_instead_of(Kind failure) {
  return failure == Kind::protocol ? "exactly one reply" : "a normal reply";
}

}  // namespace hllcheck::harness
