// From checks of the generic profile and a target to outcomes and findings.
#pragma once

#include "conformance/laws/catalogue.hpp"
#include "conformance/laws/generic_context.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

/// Adds the target to the report, with its checks, findings, gaps and plot. Gives it as it was
/// judged.
Subject check_generic(Report& report, std::unique_ptr<Target> opened,
                      std::span<const GenericCheck* const> checks, const GenericOptions& options,
                      Progress& progress);

}  // namespace hllcheck
