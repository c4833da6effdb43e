#include "conformance/data/source/count_check.hpp"

namespace hllcheck::conformance {

void CountCheck::offer(Source& source, const std::string& node, std::uint32_t database,
                       const std::string& key, bool is_dense) {
  constexpr std::uint64_t kFirstFew = 16;
  constexpr std::size_t kMostQueued = 250;
  Trials& trials = trials_[node][is_dense ? 1 : 0];
  if (++trials.offered <= kFirstFew || trials.offered % 1000 == 0 || trials.wrong > 0) {
    Queue& queue = queues_[{&source, database}];
    queue.keys.push_back(key);
    queue.trials.push_back(&trials);
    is_due_ = ++queued_ >= kMostQueued || trials.offered == kFirstFew || is_due_;
  }
}

void CountCheck::keep_up() {
  if (is_due_) {
    try_queued();
  }
}

void CountCheck::try_queued() {
  queued_ = 0;
  is_due_ = false;
  for (const auto& [place, queue] : std::exchange(queues_, {})) {
    const std::vector<Lookup> lookups =
        place.first->live()->look_up(place.second, queue.keys, Counting::asked);
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      const Lookup& lookup = lookups[i];
      Trials& trials = *queue.trials[i];
      if (lookup.counting == Counting::right) {
        ++trials.right;
      } else if (lookup.counting == Counting::wrong) {
        ++trials.wrong;
        on_wrong_count_(*place.first, lookup);
      } else if (lookup.held == Held::unreadable) {
        trials.skip_reason = lookup.detail;
      }
    }
  }
}

void CountCheck::finish(Report& report) {
  report.attempt("Whether PFCOUNT on the server returns the correct counts", [&] { try_queued(); });
  std::uint64_t& counted_right = report.counts["counted_by_server"];
  for (const auto& [node, both] : trials_) {
    counted_right += both[0].right + both[1].right;
    if (both[0].right + both[0].wrong + both[1].right + both[1].wrong == 0) {
      report.add_gap({"Whether PFCOUNT on " + node + " returns the correct counts",
                      both[both[0].offered > 0 ? 0 : 1].skip_reason});
    }
  }
}

}  // namespace hllcheck::conformance
