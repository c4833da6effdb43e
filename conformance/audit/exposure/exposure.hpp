// Finds by experiment what a dangerous finding needs, and which stopgaps close it.
#pragma once

#include <map>
#include <mutex>

#include "conformance/audit/config/directives.hpp"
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
    Needs needs;
    std::vector<Remedy> remedies;
  };

  Measured of_death(const Finding& finding);
  [[nodiscard]] Measured of_way_past_acl(const Finding& finding) const;

  std::mutex turn_;
  CaseRunner runner_;
  std::size_t subject_;
  const Clients& clients_;
  /// By id, since today's version is part of every move.
  std::map<std::string, Measured> measured_;
};

}  // namespace hllcheck
