// The files that lie beside backups, and are plainly none.
#pragma once

#include "harness/system/files.hpp"

namespace hllcheck::conformance {

/// From its name and its first bytes. A failed download is text too, so its name must say what it
/// is.
bool is_plainly_no_backup(const fs::path& name, std::string_view start);

}  // namespace hllcheck::conformance
