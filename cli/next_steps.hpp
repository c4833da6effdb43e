// The section "What to do" of conform, fuzz, scan and compare. It is written here because its
// commands depend on the options that the user gave. An audit decides its own steps.
#pragma once

#include "cli/baselines.hpp"
#include "cli/call.hpp"
#include "conformance/data/source/open_source.hpp"

namespace hllcheck::cli {

std::vector<Item> steps_after_conform(const Report& report, const Call& call,
                                      const BaselineFiles& files);

/// `out` is the campaign's folder, if it has one.
std::vector<Item> steps_after_fuzz(const Report& report, const Call& call,
                                   const BaselineFiles& files, const std::string& out);

/// For scan and compare. `script` is the file of --repair, if there is one.
std::vector<Item> steps_after_reading(const DataReport& result, const Call& call,
                                      const std::string& script);

}  // namespace hllcheck::cli
