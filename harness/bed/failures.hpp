// How long a reply may take, and what it is when something else comes.
#pragma once

#include <span>

#include "harness/bed/host.hpp"
#include "harness/case/plan.hpp"
#include "harness/judge/evidence.hpp"
#include "harness/judge/signature.hpp"

namespace hllcheck {

using Exchanges = std::span<const Exchange>;

/// The usual time for a reply, or more if one of the commands is large or known to be slow.
Duration patience_for(Exchanges exchanges, Duration usual);

/// A target did something wrong, which ends the check.
struct Mismatch : std::exception {
  Mismatch(Kind kind, std::string should, std::string did)
      : signature{kind},
        expected(std::move(should)),
        actual(std::move(did)),
        rests_on_timing(kind == Kind::state) {}
  explicit Mismatch(const Failure& how, const HostSource* whose = nullptr);

  Signature signature;
  std::string expected;
  std::string actual;
  Evidence evidence;
  std::optional<Failure> failure;
  /// Null for the target under test.
  const HostSource* blamed = nullptr;
  /// Most states are waited for.
  bool rests_on_timing = false;
  /// The server is someone else's, and the network between would explain it as well.
  bool may_be_the_link = false;
};

/// The link to someone's server failed, or seems to have.
struct LinkLost : CheckError {
  using CheckError::CheckError;
};

/// For any outcome but `done`. A closed connection is a disconnect: the server may yet be dead.
Failure failure_of(const Connection& connection, Connection::Outcome outcome, Duration patience);

/// For what UBSan has reported. It carries on, so that a crash that follows is still seen as one.
Failure undefined_behaviour_in(std::string_view report);

}  // namespace hllcheck
