// A server that is already running, and may be someone's production.
#pragma once

#include <atomic>

#include "harness/fixture/host.hpp"
#include "harness/net/address.hpp"

namespace hllcheck::harness {

/// Shared by all that use it, on any thread.
class RunningServer : public std::enable_shared_from_this<RunningServer> {
 public:
  /// Nothing is written until it is known that there is free memory, and that keys can be expired
  /// and removed. `is_unsafe` lifts the safety rule. Throws CheckError.
  RunningServer(Address address, bool is_unsafe);

  /// Its keys lie under a prefix of their own, and are removed when it ends. Throws Untestable.
  std::unique_ptr<Host> host(const HostOptions& options);

  [[nodiscard]] SafetyLimits limits() const { return limits_; }

  /// It waits for a network that is down for some seconds. Throws LinkLost.
  std::unique_ptr<Connection> connect();
  /// Whether it has restarted since the last call. Throws LinkLost.
  bool has_restarted();

 private:
  /// The reply on a connection of its own; nothing if it hangs up each time.
  std::optional<hll::Reply> ask(const hll::Command& command);
  std::string choose_slot_tag();
  bool has_transactions();
  void require_creation_by_set();

  Address address_;
  std::atomic<bool> waits_for_the_network_{false};
  std::mutex mutex_;
  std::unique_ptr<Connection> connection_;
  std::string run_id_;
  std::shared_ptr<MemoryBudget> budget_;
  SafetyLimits limits_;
  std::string prefix_;
  std::string slot_tag_;
  std::atomic<unsigned> hosts_{0};
};

}  // namespace hllcheck::harness
