#include "conformance/data/server/sentinel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/data/server/topology.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {

std::vector<std::string> watched_primaries(Session& sentinel, const Address& address) {
  const hll::Reply primaries = sentinel.ask({"SENTINEL", "MASTERS"});
  if (primaries.is_error() && !address.primary.empty()) {
    return {address.primary};  // an application's user may only ask by name
  }
  std::vector<std::string> names;
  for (const hll::Reply& primary : primaries.elements) {
    names.push_back(field_in(primary, "name"));
  }
  if (names.empty()) {
    throw CheckError(fmt::format(
        "{} is a Sentinel, and {}", sentinel.name(),
        primaries.is_error() ? "needs ?primary=NAME in its address: " + refusal_text(primaries)
                             : "watches no primary"));
  }
  std::sort(names.begin(), names.end());
  if (address.primary.empty()) {
    return names;
  }
  if (!std::binary_search(names.begin(), names.end(), address.primary)) {
    throw InputError(fmt::format("{} watches no primary of that name, only {}", sentinel.name(),
                                 joined(names, ", ")));
  }
  return {address.primary};
}

Node primary_of(Sessions& sessions, const Address& sentinel, const std::string& name) {
  Session& session = sessions.of({sentinel});
  const hll::Reply place = session.ask({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", name});
  if (place.elements.size() != 2) {
    throw CheckError(fmt::format("{} does not say where the primary {} is: {}", session.name(),
                                 quote(name), refusal_text(place)));
  }
  Node primary = announced_node(sentinel, place.elements[0].text,
                                std::strtol(place.elements[1].text.c_str(), nullptr, 10));
  // The two often have different passwords: the Sentinel's is then in the address.
  if (const std::string password = password_from_environment(); !password.empty()) {
    primary.address.password = password;
  }
  return primary;
}

}  // namespace hllcheck::conformance
