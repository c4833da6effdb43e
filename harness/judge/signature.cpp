#include "harness/judge/signature.hpp"

#include <algorithm>
#include <array>

#include "harness/base/text.hpp"

namespace hllcheck::harness {

std::string_view name(Kind kind) {
  constexpr auto kNames = std::to_array<std::string_view>({"crash", "hang", "protocol", "estimate",
                                                           "registers", "state", "reply", "bytes",
                                                           "migration", "data", "cost", "law"});
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string Signature::id() const {
  if (kind == Kind::law) {
    return "law." + field;
  }
  std::string slug = lower_case(command);
  std::replace_if(
      slug.begin(), slug.end(), [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); },
      '-');
  return std::string(name(kind)) + "." + slug + "." + std::string(hll::name(input)) +
         (field.empty() ? "" : "." + field);
}

}  // namespace hllcheck::harness
