// A difference that a fuzzer saw in its own process, as a comment in the case that it saves. It may
// never be seen again.
#pragma once

#include <sstream>

#include "harness/base/text.hpp"
#include "harness/judge/judge.hpp"

namespace hllcheck::fuzz {

inline constexpr std::string_view kSightingMark = "# seen: ";

inline std::string sighting_comment(const Difference& seen) {
  const Signature& signature = seen.signature;
  std::ostringstream line;
  line << kSightingMark << static_cast<int>(signature.kind) << ' '
       << static_cast<int>(signature.input) << ' ' << seen.step << ' '
       << static_cast<int>(seen.actual_reply.type);
  for (const std::string* words :
       {&signature.command, &signature.field, &seen.expected, &seen.actual}) {
    line << ' ' << quote(*words);
  }
  return line.str() + "\n";
}

/// Nothing unless the text has such a comment about one of its `steps`.
inline std::optional<Difference> sighting_in(std::string_view text, std::size_t steps) {
  const std::size_t at = text.rfind(kSightingMark);
  std::istringstream line(
      at == std::string_view::npos ? "" : std::string(text.substr(at + kSightingMark.size())));
  Difference seen;
  unsigned kind = 0;
  unsigned input = 0;
  unsigned type = 0;
  std::string rest;
  if (!std::getline(line >> kind >> input >> seen.step >> type, rest) || seen.step >= steps ||
      (kind > static_cast<unsigned>(Kind::bytes) && kind != static_cast<unsigned>(Kind::law)) ||
      input > static_cast<unsigned>(hll::InputClass::altered_dump) ||
      type > static_cast<unsigned>(hll::Reply::Type::array)) {
    return std::nullopt;
  }
  seen.signature = {static_cast<Kind>(kind), "", static_cast<hll::InputClass>(input)};
  seen.actual_reply.type = static_cast<hll::Reply::Type>(type);
  std::string_view unread = rest;
  for (std::string* words :
       {&seen.signature.command, &seen.signature.field, &seen.expected, &seen.actual}) {
    unread = trimmed(unread);
    const std::optional<std::string> taken =
        unread.starts_with('"') ? take_quoted(unread) : std::nullopt;
    if (!taken) {
      return std::nullopt;
    }
    *words = printable(*taken);
  }
  // The field becomes part of a file's name.
  const bool is_plain =
      seen.signature.field.find_first_not_of("abcdefghijklmnopqrstuvwxyz-.") == std::string::npos;
  return is_plain ? std::optional(seen) : std::nullopt;
}

}  // namespace hllcheck::fuzz
