// The inputs of the test vectors. The oracle gives their results.
#pragma once

#include <string>
#include <vector>

namespace hllcheck::conformance {

struct VectorSample {
  std::string name;
  /// The bug that it catches.
  std::string catches;
  /// An argument, or for an operation a whole case, as case_of() reads it.
  std::string text;
};

std::vector<VectorSample> hash_samples();
std::vector<VectorSample> value_samples();
std::vector<VectorSample> operation_samples();
std::vector<VectorSample> malformed_samples();

}  // namespace hllcheck::conformance
