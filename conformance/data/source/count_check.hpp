// Shows that a running server counts the values that it holds. Bytes that arrived whole are of no
// use in a server whose PF commands refuse them.
#pragma once

#include "conformance/data/source/source.hpp"

namespace hllcheck::conformance {

/// Of each node and each encoding it tries the first few values, and one in a thousand after them.
/// Where one fails, it tries all.
class CountCheck {
 public:
  /// Gets each value that the server refuses or miscounts.
  using OnWrongCount = std::function<void(const Source&, const Lookup&)>;

  explicit CountCheck(OnWrongCount on_wrong_count) : on_wrong_count_(std::move(on_wrong_count)) {}

  /// A sound value. It is only queued.
  void offer(Source& source, const std::string& node, std::uint32_t database,
             const std::string& key, bool is_dense);
  /// Tries those that are queued, if it is time to.
  void keep_up();
  /// Tries the rest. A node that showed nothing either way is a gap.
  void finish(Report& report);

 private:
  struct Trials {
    std::uint64_t offered = 0;
    std::uint64_t right = 0;
    std::uint64_t wrong = 0;
    std::string skip_reason = "the keys that were tried had gone or changed";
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
