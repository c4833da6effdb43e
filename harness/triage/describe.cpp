#include "harness/triage/describe.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace hllcheck::harness {
namespace {

std::string what_happens(const Difference& difference, const std::string& role) {
  const Signature& signature = difference.signature;
  switch (signature.kind) {
    case Kind::crash:
      if (signature.field == "memory-leak") {
        return "leaks memory in " + role;
      }
      if (signature.field == kUninitialisedField) {
        return "uses uninitialised memory in " + role;
      }
      return (signature.is_fatal() ? "crashes " : "has undefined behaviour in ") + role;
    case Kind::hang:
      return "hangs " + role;
    case Kind::protocol:
      return (signature.field == "extra-reply" ? "gets two replies from "
                                               : "gets no valid reply from ") +
             role;
    case Kind::estimate:
      return "returns a different count on " + role;
    case Kind::registers:
      return "stores different registers on " + role;
    case Kind::bytes:
      return "stores the same registers in different bytes on " + role;
    case Kind::reply:
      if (signature.field == kAcceptanceField) {
        return (difference.actual_reply.type == hll::Reply::Type::error ? "is rejected by "
                                                                        : "is accepted by ") +
               role;
      }
      return "gets a different reply from " + role;
    default:
      if (signature.field == "watch" || signature.field == "event") {
        return "notifies other clients incorrectly on " + role;
      }
      return "leaves a key in a different state on " + role;
  }
}

// A library has no keys, and need have no sparse form. Only bytes that it loads can be malformed.
std::optional<std::string> what_a_library_does(const Signature& signature) {
  constexpr auto kOperations = std::to_array<std::array<std::string_view, 2>>({
      {"PFADD", "Adding to"},
      {"ADDHASH", "Adding a raw hash to"},
      {"NEWSKETCH", "Choosing the precision of"},
      {"PFCOUNT", "Counting"},
      {"PFCOUNT union", "Counting a union with"},
      {"PFMERGE", "Merging"},
      {"GET", "Dumping"},
      {"COPY", "Dumping and loading"},
      {"SET", "Loading"},
  });
  const auto* operation = std::ranges::find_if(
      kOperations, [&](const auto& one) { return one[0] == signature.command; });
  if (operation == kOperations.end()) {
    return std::nullopt;
  }
  const bool is_load = signature.command == "SET";
  if (signature.input == hll::InputClass::saturated) {
    return fmt::format("{} a sketch whose estimate is 2^63 or more", (*operation)[1]);
  }
  if (is_valid_data(signature.input) || signature.input == hll::InputClass::unknown) {
    return fmt::format("{} {}", (*operation)[1], is_load ? "a value" : "a sketch");
  }
  return fmt::format("{} {}{}", (*operation)[1], is_load ? "" : "a sketch loaded from ",
                     describe(signature.input));
}

}  // namespace

std::string given_name(const TargetFacts& facts) {
  return facts.features.has(Feature::keyspace) || facts.version.empty() ? facts.name
                                                                        : facts.version;
}

std::string unmet_requirement(std::string_view sentence) {
  sentence.remove_suffix(sentence.ends_with('.') ? 1 : 0);
  return fmt::format("The requirement \"{}\" is not met", sentence);
}

std::string title_of(const Difference& difference, const Subject& subject) {
  const TargetFacts& facts = subject.facts();
  if (const LawFacts* law = law_of(difference.signature)) {
    return fmt::format("{}{}", unmet_requirement(law->sentence),
                       facts_of(setting_of(difference.signature)).phrase);
  }
  if (facts.features.has(Feature::keyspace)) {
    return title_of(difference, subject.role);
  }
  const std::string role = facts.version.empty() ? subject.role : facts.version;
  const std::optional<std::string> operation = what_a_library_does(difference.signature);
  return operation ? *operation + " " + what_happens(difference, role) : title_of(difference, role);
}

std::string title_of(const Difference& difference, const std::string& role) {
  const Signature& signature = difference.signature;
  if (signature.command == kUnpinnedCommand) {
    return "An unidentified command " + what_happens(difference, role) +
           ", and this did not reproduce";
  }
  if (signature.field == kSharedValueField) {
    return signature.command +
           " overwrites a value that is still being sent as an earlier reply, on " + role;
  }
  const std::string command =
      signature.command == "PFCOUNT union" ? "PFCOUNT of several keys" : signature.command;
  return fmt::format("{} {} {} {}", command,
                     signature.input == hll::InputClass::bad_arguments ? "with" : "on",
                     describe(signature.input), what_happens(difference, role));
}

}  // namespace hllcheck::harness
