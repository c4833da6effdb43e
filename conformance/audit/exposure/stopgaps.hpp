// Makes the workarounds for one version, and tries them against the bug and on the user's traffic.
#pragma once

#include "conformance/audit/exposure/acl.hpp"
#include "conformance/audit/workload/breakage.hpp"

namespace hllcheck::conformance {

struct CrashTrigger {
  Case content;
  /// It needs a value that PF commands cannot make.
  bool stores = false;
  /// The PF commands that can crash.
  std::vector<std::string> commands;
};

/// No workaround changes an administrator, or takes away a command that a failover needs. It names
/// such users as trusted instead.
class Stopgaps {
 public:
  /// `traffic` may be null.
  Stopgaps(const Target& target, const Clients& clients, RunContext context, Traffic* traffic)
      : target_(target), clients_(clients), context_(std::move(context)), traffic_(traffic) {}

  /// Any one of them is enough. The one that breaks least of the traffic comes first.
  std::vector<Remedy> against_crash(const CrashTrigger& trigger, std::span<const Rights> everyone);
  /// `users` are those whose key patterns the command ignores.
  Remedy against_bypass(const std::string& command, std::span<const Rights> users,
                        std::span<const Rights> everyone);
  /// For a version without ACLs.
  Remedy removing_commands(const CrashTrigger& trigger);
  /// `remedy` says why to change the setting `name` from the value `own` to `safe`.
  Remedy changing_setting(Remedy remedy, const std::string& name, const std::string& own,
                          const std::string& safe);

 private:
  struct Denial {
    std::string text;
    std::function<bool(const Right&)> must_go;
    /// Each changed user sends it, and the server must survive. It may be empty.
    Case trigger;
    /// An administrator stores the values of the trigger.
    bool values_are_stored = false;
  };

  /// With the number of calls in the traffic that it breaks.
  std::pair<Remedy, std::uint64_t> denying_to(std::span<const Rights> users, const Denial& denial,
                                              std::span<const Rights> everyone);
  /// Says what fails in the traffic on a server with these flags, and under this restriction.
  /// Returns the number of such calls.
  std::uint64_t add_breakage(Remedy& remedy, const std::vector<std::string>& flags,
                             const Restriction& restriction);
  [[nodiscard]] std::string if_renamed(const std::string& command) const;

  const Target& target_;
  const Clients& clients_;
  RunContext context_;
  Traffic* traffic_;
  /// By the flags and the commands of a workaround. It has no value where the traffic could not be
  /// run.
  std::map<std::string, std::optional<Breakage>> breakages_;
};

}  // namespace hllcheck::conformance
