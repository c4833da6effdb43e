// Reads a redis.conf or valkey.conf.
#pragma once

#include <string>
#include <vector>

#include "harness/system/files.hpp"

namespace hllcheck::conformance {

struct Directive {
  /// In lower case.
  std::string name;
  std::vector<std::string> arguments;
  /// "redis.conf, line 12"
  std::string place;
};

/// As the server splits a line of an ACL file: at spaces only, so a quote is a plain character.
std::vector<std::string> acl_words(std::string_view line);

/// In order, with the directives of each include and the users of the ACL file after the directive
/// that names them. Throws InputError.
std::vector<Directive> read_config(const fs::path& file);

}  // namespace hllcheck::conformance
