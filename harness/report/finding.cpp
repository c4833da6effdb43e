#include "harness/report/finding.hpp"

#include <fmt/core.h>

#include "harness/system/digest.hpp"

namespace hllcheck {
namespace {

std::string what_happens(const Difference& difference, const std::string& role) {
  const Signature& signature = difference.signature;
  switch (signature.kind) {
    case Kind::crash:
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
        return (difference.actual.starts_with("(error)") ? "is refused by " : "is accepted by ") +
               role;
      }
      return "gets another reply from " + role;
    default:
      return "leaves a key in another state on " + role;
  }
}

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

Severity severity_of(const Signature& signature) {
  if (signature.is_fatal()) {
    return Severity::critical;
  }
  if (touches_valid_data(signature) && !signature.is_undefined_behaviour()) {
    return signature.kind == Kind::bytes ? Severity::medium : Severity::high;
  }
  const bool marginal =
      signature.command == "PFDEBUG" || signature.input == hll::InputClass::bad_arguments;
  return marginal ? Severity::low : Severity::medium;
}

}  // namespace

bool touches_valid_data(const Signature& signature) {
  const bool only_a_debug_reply =
      signature.command == "PFDEBUG" &&
      (signature.kind == Kind::reply || signature.kind == Kind::protocol);
  return is_valid_data(signature.input) && !only_a_debug_reply;
}

Finding make_finding(const Evidence& evidence, std::span<const Subject> subjects) {
  const Difference& difference = evidence.difference;
  const Subject& subject = subjects[evidence.comparison.target];
  const Subject& reference =
      subjects[evidence.comparison.against.value_or(evidence.comparison.target)];
  const bool is_failure = difference.signature.is_failure();
  Finding finding{.signature = difference.signature,
                  .title = title_of(difference, subject.role),
                  .severity = severity_of(difference.signature),
                  .targets = {subject.facts().name},
                  .expected = {evidence.comparison.against ? reference.facts().name : "expected",
                               difference.expected},
                  .actual = {subject.facts().name, difference.actual},
                  .shown_by = {evidence.shown_by, difference.signature.id(),
                               is_failure ? "" : std::string(reference.profile->name)},
                  .step = difference.step,
                  .occurrences = evidence.occurrences,
                  .confirmed = evidence.confirmed};
  if (evidence.failure) {
    finding.signal = evidence.failure->signal;
    finding.log = evidence.failure->log;
  }
  return finding;
}

TargetReport describe_target(const Subject& subject) {
  const TargetFacts& facts = subject.facts();
  return {facts.name,
          facts.version,
          std::string(subject.profile->name),
          {},
          sha256_of_file(facts.program)};
}

}  // namespace hllcheck
