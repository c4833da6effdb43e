// Keeps passwords out of what is shown and saved.
#pragma once

#include <string>
#include <string_view>

namespace hllcheck {

/// A command line or a log, with *** for the value of each flag, directive or variable that is
/// named like a password, and for each password in an ACL rule.
std::string without_secrets(std::string_view text);

}  // namespace hllcheck
