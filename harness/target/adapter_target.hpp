// A library in any language, behind an adapter.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

inline constexpr std::string_view kAdapterPrefix = "adapter:";

/// For adapter:COMMAND. Starts it once, to learn what it supports. Throws InputError or CheckError.
std::unique_ptr<Target> make_adapter_target(const std::string& written);

}  // namespace hllcheck
