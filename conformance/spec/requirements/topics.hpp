// The checks of Redis's behaviour. Each topic has one function. The topics of a level share a file,
// except at the level `server`, where each has its own.
#pragma once

#include "conformance/spec/check/context.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::conformance {

const Catalogue& redis_checks();

using Requirements = std::vector<Check>;

/// The same checks, of which each needs this feature too.
Requirements needing(Feature feature, Requirements checks);

/// The check of one case in text form, whose replies, or bytes too, must be those of the oracle.
inline Checker same_replies(const char* text) { return judged(Aspect::replies, text); }
inline Checker same_bytes(const char* text) { return judged(Aspect::bytes, text); }

/// Command sequences from RapidCheck's state machine, with the oracle as its model.
Checker sequences_of(Aspect aspect);

inline constexpr std::string_view kEstimatorVersions =
    "Ertl's estimator in Redis 5.0 and later, LogLog-Beta in 4.0, the classic estimator before 4.0";

Requirements pfadd_requirements();
Requirements pfcount_requirements();
Requirements pfmerge_requirements();
Requirements keys_requirements();
Requirements types_requirements();
Requirements protocol_requirements();
Requirements accuracy_requirements();
Requirements hash_requirements();
Requirements estimate_requirements();
Requirements format_requirements();
Requirements sparse_requirements();
Requirements cache_requirements();
Requirements merging_requirements();
Requirements pfdebug_requirements();
Requirements lenient_requirements();
Requirements survival_requirements();
Requirements refusal_requirements();
Requirements keyspace_requirements();
Requirements clients_requirements();
Requirements access_requirements();
Requirements replicas_requirements();
Requirements storage_requirements();
Requirements parallel_requirements();
Requirements circumstances_requirements();

}  // namespace hllcheck::conformance
