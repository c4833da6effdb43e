// The baseline and the cases of a command that judges.
#pragma once

#include "cli/output.hpp"
#include "harness/case/baseline.hpp"

namespace hllcheck::cli {

struct BaselineFiles {
  std::string baseline;
  std::string write_baseline;
  /// The folder for the findings' cases, if any.
  std::string cases;
};

/// The files are tried before the work, so that a wrong one does not waste it.
class Baselines {
 public:
  explicit Baselines(BaselineFiles files);

  [[nodiscard]] const Baseline& baseline() const { return baseline_; }
  /// Adds them to what `output` will write.
  void add_to(Output& output, const Report& report) const;

 private:
  BaselineFiles files_;
  Baseline baseline_;
  /// With what the file to be written says already, reasons and all.
  Baseline entries_to_keep_;
};

}  // namespace hllcheck::cli
