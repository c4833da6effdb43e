// Finds by experiment what a dangerous finding needs, and which stopgaps close it.
#pragma once

#include <map>

#include "conformance/audit/config/directives.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck {

class ExposureMeter {
 public:
  /// `clients` has an entry for each subject.
  ExposureMeter(CaseRunner runner, std::span<const Clients> clients);

  /// Gives the finding its needs, its stopgaps and the severity that follows, on a subject that has
  /// it.
  void measure(Finding& finding, std::size_t subject);

 private:
  struct Measured {
    Needs needs;
    std::vector<Remedy> remedies;
  };

  Measured of_death(const Finding& finding, std::size_t subject);
  Measured of_way_past_acl(const Finding& finding, std::size_t subject) const;

  CaseRunner runner_;
  std::span<const Clients> clients_;
  /// By subject and id, since today's version is part of every move.
  std::map<std::pair<std::size_t, std::string>, Measured> measured_;
};

}  // namespace hllcheck
