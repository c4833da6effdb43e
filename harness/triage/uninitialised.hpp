// Runs cases on a MemorySanitizer build of the code under test. To all other checks, uninitialised
// memory looks like bugs that come and go.
#pragma once

#include "harness/compile/user_code.hpp"
#include "harness/triage/base.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::harness {

/// For one thread at a time.
class InitialisationCheck {
 public:
  /// `like` is the same code with ASan. Throws Untestable or CheckError if there can be no such
  /// build.
  InitialisationCheck(const UserCode& code, const Subject& like, Duration timeout);

  /// The number of them that it could run.
  std::size_t run(std::span<const Case> cases);
  /// Shrunk, and each only once. Notes and gaps go to `results`.
  std::vector<Finding> take_findings(Results& results);
  /// Runs the case of each finding. Those that use such memory get it for their cause, and it is
  /// added as a finding.
  void explain(Results& results);

  [[nodiscard]] const Subject& subject() const { return runner_.subjects().front(); }

 private:
  struct Use {
    CrashState state;
    std::size_t step = 0;
  };

  std::optional<Use> first_use_in(const Case& source, Trial& trial);

  CaseRunner runner_;
  ObservationLog log_;
  std::set<CrashState> seen_;
  std::size_t crashes_ = 0;
};

/// It has a case, and no sanitizer or assertion has explained it.
bool may_be_of_uninitialised_memory(const Finding& finding);
bool is_of_uninitialised_memory(const Finding& finding);

/// Null if there can be none; `results` then lists it as not tested.
std::unique_ptr<InitialisationCheck> try_initialisation_check(const UserCode& code,
                                                              const Subject& like, Duration timeout,
                                                              Results& results);

}  // namespace hllcheck::harness
