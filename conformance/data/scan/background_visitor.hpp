// Visits values on a second thread, in their order, while the next ones are read.
#pragma once

#include <algorithm>
#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "conformance/data/value/stored_value.hpp"

namespace hllcheck::conformance {

class BackgroundVisitor {
 public:
  explicit BackgroundVisitor(std::function<void(const StoredValue&)> visit)
      : visit_(std::move(visit)) {}

  void add(const StoredValue& stored) {
    constexpr std::size_t kBatchBytes = 2 << 20;
    // Assigning over an earlier value saves three allocations, but a large one must not be kept.
    if (filled_ < filling_.size() &&
        filling_[filled_].bytes.capacity() + filling_[filled_].key.capacity() <= 256) {
      filling_[filled_] = stored;
    } else {
      filling_.resize(filled_);
      filling_.push_back(stored);
    }
    ++filled_;
    bytes_ += sizeof stored + stored.key.size() + stored.node.size() + stored.bytes.size();
    if (bytes_ >= kBatchBytes) {
      hand_over(std::launch::async);
    }
  }

  /// Returns once all have been visited.
  void finish() {
    hand_over(std::launch::deferred);
    work_.get();
  }

 private:
  void hand_over(std::launch how) {
    if (work_.valid()) {
      work_.get();
    }
    filling_.resize(std::exchange(filled_, 0));
    std::swap(filling_, visited_);
    bytes_ = 0;
    work_ = std::async(how, [this] { std::ranges::for_each(visited_, std::cref(visit_)); });
  }

  std::function<void(const StoredValue&)> visit_;
  std::vector<StoredValue> filling_;
  std::vector<StoredValue> visited_;
  std::size_t filled_ = 0;
  std::size_t bytes_ = 0;
  /// This member is last, so that its thread is joined before the others are destroyed.
  std::future<void> work_;
};

}  // namespace hllcheck::conformance
