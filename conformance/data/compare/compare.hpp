// Did every HyperLogLog survive the migration?
#pragma once

#include "conformance/data/compare/difference.hpp"
#include "conformance/data/source/open_source.hpp"

namespace hllcheck::conformance {

struct CompareOptions : DataOptions, Strictness {
  std::string old_name;
  /// These sources together are the new side.
  std::vector<std::string> new_names;

  /// Each is OLD=NEW.
  std::vector<std::string> renames;
};

DataReport compare(const CompareOptions& options, const Baseline& baseline);
void print_comparison(Page& page, const Report& report);

}  // namespace hllcheck::conformance
