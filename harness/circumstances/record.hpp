// The definition of a circumstance: its facts, its set-up and the test that confirms the set-up.
#pragma once

#include "harness/circumstances/stage.hpp"

namespace hllcheck::harness {

/// Confirms from the server's own reports that a circumstance was really in effect. It is called
/// after a case, or at its pause, and must not assume that the set-up has run. It throws
/// Unsupported if the server does not report what is needed.
struct Witness {
  template <std::predicate<Stage&> Test>
  Witness(Test test, bool compares_info = false)
      : holds(std::move(test)), needs_info_at_start(compares_info) {}

  std::function<bool(Stage&)> holds;
  bool needs_info_at_start;
};

struct CircumstanceRecord {
  CircumstanceFacts facts;
  HostOptions start;
  /// The server must accept the first. The others exist only in later versions.
  Settings settings;
  /// It also adds what must happen around each case and command. Throws Unsupported if the server
  /// lacks the circumstance.
  std::function<void(Stage&)> set_up;
  Witness witness;
};

using CircumstanceRecords = std::vector<CircumstanceRecord>;

// The families of circumstances.
CircumstanceRecords user_circumstances();
CircumstanceRecords cluster_circumstances();
CircumstanceRecords replica_circumstances();
CircumstanceRecords setting_circumstances();
CircumstanceRecords connection_circumstances();
CircumstanceRecords script_circumstances();
CircumstanceRecords key_circumstances();
CircumstanceRecords other_client_circumstances();
CircumstanceRecords background_circumstances();

const CircumstanceRecord& record_of(Circumstance one);
/// What a server needs from its start.
HostOptions start_options_for(Circumstances circumstances);

// The usual witnesses.

/// A field of INFO has this value, or at least this one, or has grown since the set-up.
Witness reports(const char* field, const char* value);
Witness reports_at_least(const char* field, std::uint64_t least);
Witness has_grown(const char* field);
/// The server has counted calls of this command since the set-up.
Witness was_called(const char* command);
Witness has_setting(const char* name, const char* value);
/// What CLIENT LIST says of the case's client has this field, with this text in its value.
Witness client_has(const char* field, const char* text);

// For circumstances with a replica.

/// The stage's replica must end each case with the same values, and gives the counts that are
/// judged. A replica in the `middle` counts too, and its reply is judged if it is not the
/// primary's.
void count_on_replica(Stage& stage, Client* middle = nullptr);

/// Whether the stage's replica is in step, and has counted.
bool has_counted_on_replica(Stage& stage);

}  // namespace hllcheck::harness
