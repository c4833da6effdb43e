// The checks of Redis's behaviour. Each topic has one function and one file.
#pragma once

#include "conformance/spec/check/context.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::conformance {

const Catalogue& redis_checks();

Topic pfadd_topic();
Topic pfcount_topic();
Topic pfmerge_topic();
Topic keys_topic();
Topic types_topic();
Topic protocol_topic();
Topic accuracy_topic();
Topic hash_topic();
Topic estimate_topic();
Topic format_topic();
Topic sparse_topic();
Topic cache_topic();
Topic merging_topic();
Topic pfdebug_topic();
Topic lenient_topic();
Topic survival_topic();
Topic refusal_topic();
Topic keyspace_topic();
Topic clients_topic();
Topic access_topic();
Topic replicas_topic();
Topic storage_topic();
Topic parallel_topic();
Topic circumstances_topic();

}  // namespace hllcheck::conformance
