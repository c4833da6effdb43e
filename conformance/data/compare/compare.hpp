// Did every HyperLogLog survive the move?
#pragma once

#include "conformance/data/source/source.hpp"
#include "conformance/data/value/findings.hpp"

namespace hllcheck {

struct CompareOptions {
  std::string old_name;
  std::string new_name;
  SourceOptions source;
  std::size_t most_keys = kDefaultKeysListed;
};

Report compare(const CompareOptions& options, Progress& progress);
void print_comparison(Page& page, const Report& report);

}  // namespace hllcheck
