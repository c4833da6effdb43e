#include <fmt/format.h>

#include "conformance/conform/conform.hpp"

namespace hllcheck::conformance {
namespace {

Json empty_listing() {
  Report report("conform");
  report.headline = "only the list was asked for.";
  return to_json(report);
}

}  // namespace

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
  Json json = empty_listing();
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

void print_listing(Page& page, std::span<const GenericCheck* const> checks) {
  std::string_view level;
  for (const GenericCheck* one : checks) {
    if (std::exchange(level, one->level()) != one->level()) {
      page.heading(fmt::format("Level {}, {}", one->law ? 1 : 2, level));
    }
    const bool needs_no_history = one->law && facts_of(*one->law).needs_no_history;
    page.line(2, {fmt::format("{:<24} {}", one->id, one->sentence),
                  {needs_no_history ? " (not with history)" : "", Tone::faint}});
  }
}

Json listing_json(std::span<const GenericCheck* const> checks) {
  Json json = empty_listing();
  for (const GenericCheck* one : checks) {
    json["requirements"].push_back(
        {{"id", one->id}, {"level", one->level()}, {"sentence", one->sentence}});
  }
  return json;
}

}  // namespace hllcheck::conformance
