// What the circumstances with a replica share.
#pragma once

#include "harness/circumstances/stage.hpp"

namespace hllcheck::harness {

/// For a stage that has its replica: each case must leave the same values there.
void expect_replica_in_step(Stage& stage);
/// The same, and the replica gives the counts that are judged.
/// A replica in the `middle` counts too, and its reply is judged if it is not the primary's.
void count_on_replica(Stage& stage, Client* middle = nullptr);

/// Whether the stage's replica is in step, and has counted.
bool has_counted_on_replica(Stage& stage);

}  // namespace hllcheck::harness
