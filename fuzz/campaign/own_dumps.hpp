// Seeds for a reader whose format hllcheck does not know.
#pragma once

#include "fuzz/campaign/folder.hpp"
#include "harness/run/case_runner.hpp"

namespace hllcheck::fuzz {

/// Adds to the corpus what a subject that is judged by the laws dumps, at sizes from none to many
/// times its registers. Gives how many dumps it could use.
std::size_t seed_with_own_dumps(const CampaignFolder& folder, const Subject& subject,
                                Duration timeout);

}  // namespace hllcheck::fuzz
