#include "harness/judge/laws.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace hllcheck::harness {

const LawFacts& facts_of(Law law) { return kLaws.at(static_cast<std::size_t>(law)); }

Signature signature_of(Law law) {
  return {Kind::law, "", hll::InputClass::sketch, std::string(facts_of(law).name)};
}

const LawFacts* law_of(const Signature& signature) {
  const auto* found = std::ranges::find_if(kLaws, [&](const LawFacts& one) {
    return signature.kind == Kind::law && one.name == signature.field;
  });
  return found == kLaws.end() ? nullptr : found;
}

std::uint64_t LawTerms::least_telling_size() const { return std::uint64_t{2} << (precision / 2); }

// Linear counting serves up to 2.5 m in the first HyperLogLog, and its error outlasts it a little.
double LawTerms::standard_error(std::uint64_t size) const {
  const auto all = static_cast<double>(registers());
  const double load = static_cast<double>(std::max<std::uint64_t>(size, 1)) / all;
  const double linear = std::min(load, 2.5);
  return (load > 3 ? 1.04 : std::sqrt(std::expm1(linear) - linear) / linear) / std::sqrt(all);
}

// Nine times the largest standard error, the first HyperLogLog's bias at 2.5 m, and a few elements
// that share registers while the set is tiny.
std::pair<std::int64_t, std::int64_t> LawTerms::counts_near(std::uint64_t size) const {
  const double factor = std::exp(9 * standard_error(3 * registers())) + 0.03;
  const auto truth = static_cast<double>(size);
  return {std::max<std::int64_t>(std::llround(truth / factor) - 4, 0),
          std::llround(truth * factor) + 2};
}

// The size at which a sketch leaves its small form may depend on buffers, and so on the order of
// the elements, on repeats and on counts in between.
bool LawTerms::allows_coarsening(std::uint64_t size, std::int64_t fine, std::int64_t coarse) const {
  if (size > std::max(4 * exact_up_to, 2 * least_telling_size())) {
    return false;
  }
  const auto truth = static_cast<double>(size);
  const double fine_miss = std::abs(static_cast<double>(fine) - truth);
  const double coarse_miss = std::abs(static_cast<double>(coarse) - truth);
  const double tolerance = exact_up_to == 0 ? 0 : 2 + 8 * fine_error * truth;
  const bool is_near_the_change = exact_up_to > 0 && 2 * size >= exact_up_to;
  // Linear counting is at its highest when no two elements share a register.
  const double highest = truth * (1 + truth / static_cast<double>(registers())) + 0.5;
  return fine_miss <= tolerance && (coarse_miss > fine_miss || is_near_the_change) &&
         static_cast<double>(coarse) <= highest;
}

std::string LawTerms::text() const {
  std::ostringstream words;
  words << precision << ' ' << has_history << ' ' << counts_unions << ' ' << exact_up_to << ' '
        << fine_error;
  return words.str();
}

std::optional<LawTerms> LawTerms::from_text(std::string_view text) {
  std::istringstream words{std::string(text)};
  LawTerms terms;
  words >> terms.precision >> terms.has_history >> terms.counts_unions >> terms.exact_up_to >>
      terms.fine_error;
  return words && terms.precision <= kHighestPrecision ? std::optional(terms) : std::nullopt;
}

}  // namespace hllcheck::harness
