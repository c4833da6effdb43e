// Writes the text form of a case. docs/reference.md describes it.
#pragma once

#include <string>

#include "harness/case/case_file.hpp"

namespace hllcheck {

std::string to_text(const Argument& argument);
std::string to_text(const Step& step);
/// One line a step, after one for its circumstances if it has any.
std::string to_text(const Case& whole);
/// With the version line and the file's notes.
std::string to_text(const CaseFile& file);

/// Expanded, for `redis-cli < script`.
std::string to_redis_cli_script(const Case& whole);

/// The same bytes, with long repetitions as repeats.
std::vector<Piece> fold(std::string_view bytes);

}  // namespace hllcheck
