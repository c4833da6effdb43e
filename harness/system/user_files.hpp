// The files that the user names. None that is read is ever written.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "harness/system/files.hpp"

namespace hllcheck::harness {

// Both throw InputError if an output is also an input or another output, under any name or link.

/// Call it before a user's file is read. "-" is standard input; a folder stands for all it holds.
void note_input(const fs::path& path);
/// Call it before the work starts. "-" is standard output. It also checks that it can be written.
void claim_output(const fs::path& path);

/// From one of iconv's character sets to another. Nothing if the text is not valid in both.
std::optional<std::string> transcoded(std::string_view text, const char* from, const char* to);
/// Converts to UTF-8 a text that may start with the byte order mark of UTF-8 or UTF-16. Throws
/// InputError.
std::string decoded_text(std::string bytes);
/// Calls note_input(), read_file() and decoded_text().
std::string read_text_file(const fs::path& path, std::size_t most);

}  // namespace hllcheck::harness
