// The rules by which every command confirms and grades what it sees.
#pragma once

#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

/// What came of trying something again on fresh servers.
enum class Retry { reproduced, passed, not_made };

/// What, besides a bug, may have played a part.
struct OtherCauses {
  /// hllcheck did not start the server, so other clients and a network are in play.
  bool server_is_shared = false;
  /// What was seen is what another client's FLUSHALL or an eviction would cause.
  bool keys_may_be_disturbed = false;
  /// The only thing wrong is that something did not happen in time.
  bool rests_on_timing = false;
};

enum class Confirmation { confirmed, unconfirmed, note, gap };

Confirmation confirmation_of(const Signature& signature, Retry retry, OtherCauses other_causes);

/// Whether it shows that counts, stored values or replies differ for data that PF commands made.
bool touches_valid_data(const Signature& signature);
/// A crash, a hang, or a way past an ACL.
bool is_dangerous(const Signature& signature);

/// A harmless difference between two versions that only PFDEBUG shows. No application runs that.
bool is_only_in_pfdebug(const Finding& finding);

/// The severity of a bug that any client can trigger.
Severity harm_of(const Signature& signature);
/// The severity depends on the harm and on who can trigger it. It is computed from the signature,
/// the needs, and what an upgrade does about the finding.
Severity severity_of(const Finding& finding);
/// Without a threshold, no finding needs action.
bool is_to_act_on(const Finding& finding, std::optional<Severity> threshold);

}  // namespace hllcheck::harness
