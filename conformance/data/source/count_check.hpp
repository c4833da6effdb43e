// Checks that PFCOUNT on a running server returns the correct count for the stored values. A value
// that was copied intact is still useless if the server's PF commands reject it.
#pragma once

#include "conformance/data/source/source.hpp"

namespace hllcheck::conformance {

/// For each node and encoding it checks the first few values, and then one in a thousand. After a
/// failure it checks all of them.
class CountCheck {
 public:
  /// Gets each value that the server refuses or miscounts.
  using OnWrongCount = std::function<void(const Source&, const Lookup&)>;

  explicit CountCheck(OnWrongCount on_wrong_count) : on_wrong_count_(std::move(on_wrong_count)) {}

  /// Queues a valid value for checking, if it is among the sample.
  void offer(Source& source, const std::string& node, std::uint32_t database,
             const std::string& key, bool is_dense);
  /// Checks the queued values if enough have accumulated.
  void keep_up();
  /// Checks the remaining values. A node on which no check gave a result is a gap.
  void finish(Report& report);

 private:
  struct Trials {
    std::uint64_t offered = 0;
    std::uint64_t right = 0;
    std::uint64_t wrong = 0;
    std::string skip_reason =
        "the sampled keys were deleted or changed before they could be counted";
  };
  struct Queue {
    std::vector<std::string> keys;
    std::vector<Trials*> trials;
  };

  void try_queued();

  OnWrongCount on_wrong_count_;
  /// By node, and then by whether they are dense.
  std::map<std::string, std::array<Trials, 2>> trials_;
  std::map<std::pair<Source*, std::uint32_t>, Queue> queues_;
  std::size_t queued_ = 0;
  bool is_due_ = false;
};

}  // namespace hllcheck::conformance
