// The order of the floating-point operations matters: large estimates show every bit of a double.
#include "hll/estimate.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

namespace hll {
namespace {

constexpr double kM = kRegisterCount;
constexpr double kAlpha = 0.7213 / (1 + 1.079 / kM);
constexpr double kAlphaAtInfinity = 0.7213475204444817;

double sum_of_powers(const Histogram& counts) {
  double sum = 0;
  for (int value = kMaxRegister; value >= 0; --value) {
    sum += std::ldexp(counts[static_cast<std::size_t>(value)], -value);
  }
  return sum;
}

double classic_estimate(const Histogram& counts) {
  const double zeros = counts[0];
  const double raw = (1 / sum_of_powers(counts)) * kAlpha * kM * kM;
  if (raw < 2.5 * kM && zeros > 0) {
    return kM * std::log(kM / zeros);
  }
  if (raw >= 72000) {
    return raw;
  }
  const double percent = 5.9119e-18 * std::pow(raw, 4) - 1.4253e-12 * std::pow(raw, 3) +
                         1.2940e-7 * raw * raw - 5.2921e-3 * raw + 83.3216;
  return raw - raw * (percent / 100);
}

double beta_estimate(const Histogram& counts) {
  constexpr std::array kCoefficients{0.070471823, 0.17393686,   0.16339839, -0.09237745,
                                     0.03738027,  -0.005384159, 0.00042419};
  const double zeros = counts[0];
  const double logarithm = std::log(zeros + 1);
  double beta = -0.370393911 * zeros;
  int power = 1;
  for (const double coefficient : kCoefficients) {
    beta += coefficient * std::pow(logarithm, power++);
  }
  return kAlpha * kM * (kM - zeros) * (1 / (sum_of_powers(counts) + beta));
}

// x + the sum over k of x^(2^k) * 2^(k-1)
double sigma(double x) {
  if (x == 1) {
    return std::numeric_limits<double>::infinity();
  }
  double sum = x;
  double power = x;
  for (int k = 1;; ++k) {
    power *= power;
    const double next = sum + std::ldexp(power, k - 1);
    if (next == sum) {
      return sum;
    }
    sum = next;
  }
}

// (1 - x - the sum over k of (1 - x^(2^-k))^2 * 2^-k) / 3
double tau(double x) {
  if (x == 0 || x == 1) {
    return 0;
  }
  double rest = 1 - x;
  double root = x;
  for (int k = 1;; ++k) {
    root = std::sqrt(root);
    const double next = rest - std::ldexp((1 - root) * (1 - root), -k);
    if (next == rest) {
      return rest / 3;
    }
    rest = next;
  }
}

double ertl_estimate(const Histogram& counts) {
  double t = kM * tau(1 - counts[kMaxRank] / kM);
  for (std::size_t k = kMaxRank - 1; k >= 1; --k) {
    t = (t + counts[k]) / 2;
  }
  t += kM * sigma(counts[0] / kM);
  return t == 0 ? std::numeric_limits<double>::infinity() : kAlphaAtInfinity * kM * kM / t;
}

double whole_estimate(const Histogram& counts, Estimator estimator) {
  if (estimator == Estimator::classic) {
    return std::floor(classic_estimate(counts));
  }
  return std::round(estimator == Estimator::beta ? beta_estimate(counts) : ertl_estimate(counts));
}

}  // namespace

std::string_view name(Estimator estimator) {
  constexpr std::array<std::string_view, 3> kNames{"classic", "beta", "ertl"};
  return kNames.at(static_cast<std::size_t>(estimator));
}

std::optional<std::int64_t> estimate(const Histogram& counts, Estimator estimator) {
  std::uint64_t registers = 0;
  for (const std::uint32_t count : counts) {
    registers += count;
  }
  if (registers != kRegisterCount) {
    throw std::invalid_argument("a histogram must add up to 16384 registers");
  }
  const double whole = whole_estimate(counts, estimator);
  if (whole >= 0 && whole < 0x1p63) {
    return static_cast<std::int64_t>(whole);
  }
  return std::nullopt;
}

std::optional<std::int64_t> estimate(const Registers& registers, Estimator estimator) {
  return estimate(histogram(registers), estimator);
}

}  // namespace hll
