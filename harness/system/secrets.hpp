// Keeps passwords out of what is shown and saved. Any word of a user's command may be one, so only
// the words that are known to be harmless are shown.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::harness {

/// Whether a target is a command line, such as cmd:TEMPLATE.
bool is_command_target(std::string_view written);

/// A command line with *** for all but its programs, flag names, numbers, switches, placeholders
/// and existing paths. Nothing else changes, so as a baseline's pattern it matches the original.
std::string masked_command(std::string_view written);

/// The names that reports give these targets. Commands that differ only in masked words are
/// numbered. From now on, without_secrets() masks those words too.
std::vector<std::string> shown_names(std::span<const std::string> written);
std::string shown_name(const std::string& written);

/// The target as the user wrote it, from the name that reports give it. Never show the result.
std::string as_written(const std::string& name);

/// A program's output, with *** for the masked words of every target, for the values in a quoted
/// line of configuration, and for whatever follows the name of a password.
std::string without_secrets(std::string_view log);

}  // namespace hllcheck::harness
