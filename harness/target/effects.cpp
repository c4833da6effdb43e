#include "harness/target/effects.hpp"

#include "harness/base/text.hpp"

namespace hllcheck {

std::optional<Contrast> first_wrong_effect(const SeenEffects& seen) {
  const auto contrast = [](const char* field, bool is_due, const char* yes, const char* no) {
    return Contrast{Kind::state, field, is_due ? yes : no, is_due ? no : yes};
  };
  if (seen.aborted_watch && seen.caches_count &&
      *seen.aborted_watch != (seen.is_write || *seen.caches_count)) {
    return contrast("watch", !*seen.aborted_watch, "a WATCH of its first key aborts EXEC",
                    "a WATCH of its first key lets EXEC run");
  }
  if (seen.had_expiry && *seen.had_expiry != seen.has_expiry) {
    return contrast("expiry", *seen.had_expiry, "its first key has the expiry that it was given",
                    "its first key has no expiry");
  }
  const std::vector<std::string> due(seen.is_write ? 1 : 0, seen.due_event);
  if (seen.events && *seen.events != due) {
    const auto shown = [](const std::vector<std::string>& events) {
      return events.empty() ? "no event" : printable(abridged(joined(events, ", "), 120));
    };
    return Contrast{Kind::state, "event", shown(due), shown(*seen.events)};
  }
  return std::nullopt;
}

}  // namespace hllcheck
