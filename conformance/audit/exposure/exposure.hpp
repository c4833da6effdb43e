// Finds by experiment what a dangerous finding needs, and which stopgaps close it.
#pragma once

#include <map>
#include <mutex>

#include "conformance/audit/exposure/client_reach.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck {

class ExposureMeter {
 public:
  ExposureMeter(CaseRunner runner, std::size_t subject, const Clients& clients);

  /// Gives a finding that the subject has its needs, its stopgaps and the severity that follows.
  /// Threads take turns.
  void measure(Finding& finding);

 private:
  struct Measured {
    Reach reach;
    /// If the experiments say more than the finding's own.
    std::string title;
  };

  const ClientReach& client_reach();
  Reach of_death(const Finding& finding);
  Measured of_way_past_acl(const Finding& finding);

  std::mutex turn_;
  CaseRunner runner_;
  std::size_t subject_;
  const Clients& clients_;
  std::optional<ClientReach> client_reach_;
  /// By id, since today's version is part of every move.
  std::map<std::string, Measured> measured_;
};

}  // namespace hllcheck
