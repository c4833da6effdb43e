#include "conformance/conform/listing.hpp"

#include <fmt/format.h>

namespace hllcheck {

void print_listing(Page& page, std::span<const Requirement* const> requirements) {
  std::optional<Level> level;
  for (const Requirement* one : requirements) {
    if (std::exchange(level, one->level) != one->level) {
      page.heading(fmt::format("Level {}, {}. {}", static_cast<int>(one->level) + 1,
                               name(one->level), describe(one->level)));
    }
    page.line(2, {fmt::format("{:<31} {}", one->id, one->sentence),
                  {one->versions == kAllVersions ? "" : fmt::format(" ({})", one->versions),
                   Tone::faint}});
  }
}

Json listing_json(std::span<const Requirement* const> requirements) {
  Report report("conform");
  report.headline = "only the list was asked for.";
  Json json = to_json(report);
  for (const Requirement* one : requirements) {
    const auto topic = std::find_if(topics().begin(), topics().end(),
                                    [&](const Topic& its) { return its.name == one->topic; });
    json["requirements"].push_back({{"id", one->id},
                                    {"level", name(one->level)},
                                    {"claim", describe(one->level)},
                                    {"topic", one->topic},
                                    {"topic_title", topic->title},
                                    {"sentence", one->sentence},
                                    {"versions", one->versions}});
  }
  return json;
}

}  // namespace hllcheck
