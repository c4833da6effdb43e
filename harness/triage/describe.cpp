#include "harness/triage/describe.hpp"

#include <fmt/format.h>

namespace hllcheck {
namespace {

std::string what_happens(const Difference& difference, const std::string& role) {
  const Signature& signature = difference.signature;
  switch (signature.kind) {
    case Kind::crash:
      if (signature.field == "memory-leak") {
        return "leaks memory in " + role;
      }
      return (signature.is_fatal() ? "kills " : "has undefined behaviour in ") + role;
    case Kind::hang:
      return "hangs " + role;
    case Kind::protocol:
      return (signature.field == "extra-reply" ? "gets two replies from "
                                               : "gets no proper reply from ") +
             role;
    case Kind::estimate:
      return "gives another count on " + role;
    case Kind::registers:
      return "leaves other registers on " + role;
    case Kind::bytes:
      return "stores the same registers in other bytes on " + role;
    case Kind::reply:
      if (signature.field == kAcceptanceField) {
        return (difference.actual_reply.type == hll::Reply::Type::error ? "is refused by "
                                                                        : "is accepted by ") +
               role;
      }
      return "gets another reply from " + role;
    default:
      if (signature.field == "watch" || signature.field == "event") {
        return "tells other clients the wrong thing on " + role;
      }
      return "leaves a key in another state on " + role;
  }
}

}  // namespace

std::string title_of(const Difference& difference, const std::string& role) {
  const Signature& signature = difference.signature;
  if (signature.command == kUnpinnedCommand) {
    return "Some command " + what_happens(difference, role) + ", but not when it is run again";
  }
  const std::string command =
      signature.command == "PFCOUNT union" ? "PFCOUNT of several keys" : signature.command;
  return fmt::format("{} {} {} {}", command,
                     signature.input == hll::InputClass::bad_arguments ? "with" : "on",
                     describe(signature.input), what_happens(difference, role));
}

}  // namespace hllcheck
