#include "harness/triage/advisory_hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

using Version = std::array<int, 3>;

// The first fixed release of each line; later lines have the fix too. They give hints, no verdicts.
struct FixedIn {
  const char* id;
  const char* harm;
  std::vector<Version> redis;
  std::vector<Version> valkey;
};
const std::vector<FixedIn>& fixed_releases() {
  static const std::vector<FixedIn> kAll{
      {kValPastEndAdvisory,
       "a specially made value, once stored, can crash the server or corrupt its memory",
       {{3, 2, 13}, {4, 0, 14}, {5, 0, 4}},
       {{7, 2, 0}}},
      {kForgedRegistersAdvisory,
       "a specially made value, once stored, can corrupt the server's memory",
       {{5, 0, 4}},
       {{7, 2, 0}}},
      {kShortBodyAdvisory,
       "adding to a value that was cut short can corrupt the server's memory",
       {{5, 0, 6}},
       {{7, 2, 0}}},
      {kWrappingTotalAdvisory,
       "a specially made value, once stored, can crash the server or corrupt its memory",
       {{6, 2, 19}, {7, 2, 10}, {7, 4, 5}, {8, 0, 3}, {8, 2, 0}},
       {{7, 2, 10}, {8, 0, 4}, {8, 1, 3}}},
      {kHugeElementAdvisory,
       "an element of 2 GiB or more can crash the server",
       {{6, 2, 21}, {7, 2, 12}, {7, 4, 7}, {8, 0, 5}, {8, 2, 3}},
       {}}};
  return kAll;
}

const FixedIn& entry_of_advisory(std::string_view id) {
  return *std::find_if(fixed_releases().begin(), fixed_releases().end(),
                       [&](const FixedIn& one) { return one.id == id; });
}

Version numbers_in(const std::string& version) {
  Version numbers{};
  std::istringstream text(version.substr(version.find(' ') + 1));
  for (int& number : numbers) {
    (text >> number).ignore();
  }
  return numbers;
}

std::string hint_from(const std::string& version, const FixedIn& fixes) {
  const std::vector<Version>& releases =
      version.starts_with("valkey ") ? fixes.valkey : fixes.redis;
  if (releases.empty() || !(version.starts_with("valkey ") || version.starts_with("redis "))) {
    return "its version gives no hint";
  }
  const Version own = numbers_in(version);
  const bool has_fix = own >= releases.back() ||
                       std::any_of(releases.begin(), releases.end(), [&](const Version& fixed) {
                         return own[0] == fixed[0] && own[1] == fixed[1] && own[2] >= fixed[2];
                       });
  return has_fix ? "its version suggests that it has the fix"
                 : "its version suggests that it lacks the fix, unless that was backported";
}

}  // namespace

std::string_view name(Exposure exposure) {
  constexpr auto kNames = std::to_array<std::string_view>({"affected", "fixed", "unknown"});
  return kNames.at(static_cast<std::size_t>(exposure));
}

std::string_view harm_of_advisory(std::string_view id) { return entry_of_advisory(id).harm; }

std::string releases_that_fix(std::string_view id) {
  const FixedIn& fixes = entry_of_advisory(id);
  const auto listed = [](const std::vector<Version>& releases) {
    std::vector<std::string> names;
    for (const Version& release : releases) {
      names.push_back(fmt::format("{}", fmt::join(release, ".")));
    }
    return joined(names, ", ") + " and later";
  };
  return "Redis " + listed(fixes.redis) +
         (fixes.valkey.empty() ? "" : "; Valkey " + listed(fixes.valkey));
}

std::vector<Advisory> hinted_advisories(const std::string& version) {
  std::vector<Advisory> advisories;
  for (const FixedIn& fixes : fixed_releases()) {
    advisories.push_back({fixes.id, Exposure::unknown, hint_from(version, fixes)});
  }
  return advisories;
}

void require_safe_to_probe(const TargetFacts& facts) {
  if (!facts.is_ours && numbers_in(facts.version) < Version{5, 0, 4}) {
    throw InputError(fmt::format(
        "--probe may corrupt the memory of a server before 5.0.4, and {} {}", facts.name,
        facts.version.empty() ? "does not give its version" : "says it is " + facts.version));
  }
}

std::vector<Advisory> unchecked_advisories(const std::string& why) {
  std::vector<Advisory> advisories;
  for (const FixedIn& fixes : fixed_releases()) {
    advisories.push_back({fixes.id, Exposure::unknown, why});
  }
  return advisories;
}

}  // namespace hllcheck
