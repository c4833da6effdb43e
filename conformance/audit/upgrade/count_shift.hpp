// How far counts differ between two versions.
#pragma once

#include <map>

#include "harness/report/json.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

class CountShifts {
 public:
  /// In percent, whichever the direction.
  struct Shift {
    std::size_t counts = 0;
    /// The median.
    double typical = 0;
    double worst = 0;
  };

  void add(std::int64_t before, std::int64_t after);

  [[nodiscard]] Shift overall() const;
  [[nodiscard]] bool any() const { return overall().worst > 0; }
  /// A row for each power of ten.
  [[nodiscard]] Table table(std::string title, std::string noun) const;
  [[nodiscard]] Json json() const;

 private:
  /// By the least count of a power of ten.
  std::map<std::uint64_t, std::vector<float>> percents_;
};

/// "typically by 0.12% and at worst by 1.4%"
std::string shift_text(CountShifts::Shift shift);

/// Counts the same growing sets on both.
CountShifts measure_shifts(Target& from, Target& to, const RunContext& context);

/// The error of a subject's counts of one growing set, in percent.
Curve error_curve(const Subject& subject, const RunContext& context);

}  // namespace hllcheck::conformance
