#include <fmt/format.h>

#include "conformance/conform/conform.hpp"

namespace hllcheck::conformance {

void print_listing(Page& page, Checks checks) {
  std::optional<Level> level;
  for (const Check* one : checks) {
    const bool is_generic = one->level >= Level::laws;
    if (std::exchange(level, one->level) != one->level) {
      page.heading(fmt::format("Level {}, {}{}{}", number_of(one->level), name(one->level),
                               is_generic ? "" : ". ", describe(one->level)));
    }
    const bool needs_no_history = one->law && facts_of(*one->law).needs_no_history;
    const std::string_view limit =
        needs_no_history ? "skipped if the library declares history" : one->versions;
    page.line(2, {fmt::format("{:<{}} {}", one->id, is_generic ? 25 : 31, one->sentence),
                  {limit == kAllVersions ? "" : fmt::format(" ({})", limit), Tone::faint}});
  }
}

Json listing_json(Checks checks) {
  Report report("conform");
  report.headline = "--list prints the requirements and tests nothing.";
  Json json = to_json(report);
  for (const Check* one : checks) {
    Json& entry = json["requirements"].emplace_back(
        Json{{"id", one->id}, {"level", name(one->level)}, {"sentence", one->sentence}});
    if (one->level < Level::laws) {
      entry.update({{"claim", describe(one->level)},
                    {"topic", one->topic},
                    {"topic_title", one->topic_title},
                    {"versions", one->versions}});
    }
  }
  return json;
}

}  // namespace hllcheck::conformance
