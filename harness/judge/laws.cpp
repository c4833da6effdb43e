#include "harness/judge/laws.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

namespace hllcheck::harness {

const LawFacts& facts_of(Law law) { return kLaws.at(static_cast<std::size_t>(law)); }

const SettingFacts& facts_of(Setting setting) {
  static constexpr auto kSettings = std::to_array<SettingFacts>({
      {"", ""},
      {"each-precision", " at a non-default precision"},
      {"high-ranks", " with raw hashes"},
      {"mixed-precisions", " with mixed precisions"},
  });
  return kSettings.at(static_cast<std::size_t>(setting));
}

Signature signature_of(Law law, Setting setting) {
  const std::string prefix(facts_of(setting).name);
  return {Kind::law, "", hll::InputClass::sketch,
          prefix + (prefix.empty() ? "" : ".") + std::string(facts_of(law).name)};
}

const LawFacts* law_of(const Signature& signature) {
  const std::string name = signature.field.substr(signature.field.find('.') + 1);
  const auto* found = std::ranges::find(kLaws, name, &LawFacts::name);
  return signature.kind != Kind::law || found == kLaws.end() ? nullptr : found;
}

Setting setting_of(const Signature& signature) {
  for (const Setting one :
       {Setting::each_precision, Setting::high_ranks, Setting::mixed_precisions}) {
    if (signature.field.starts_with(facts_of(one).name)) {
      return one;
    }
  }
  return Setting::usual;
}

// An exact form either has a fixed length and error, or grows and gets finer with the registers.
LawTerms LawTerms::at_precision(unsigned lowest, unsigned highest) const {
  highest = std::max(lowest, highest);
  LawTerms other = *this;
  if (lowest == precision && highest == precision) {
    return other;
  }
  other.precision = lowest;
  other.exact_up_to = std::max(exact_up_to, least_telling_size())
                      << (highest - std::min(highest, precision));
  other.fine_error *= std::exp2(0.5 * (precision - std::min(lowest, precision)));
  if (exact_up_to == 0 && highest > precision) {
    other.fine_error = other.standard_error(1) / 3;
  }
  return other;
}

std::uint64_t LawTerms::least_telling_size() const { return std::uint64_t{2} << (precision / 2); }

std::uint64_t LawTerms::largest_small_set() const {
  return std::max(4 * exact_up_to, 2 * least_telling_size());
}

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
  if (size > largest_small_set()) {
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

bool LawTerms::allows_leaving_list(std::int64_t before, std::int64_t after) const {
  const auto size = static_cast<std::uint64_t>(before);
  return exact_up_to > 0 && 2 * size >= exact_up_to && size <= largest_small_set() &&
         std::abs(static_cast<double>(after - before)) <=
             1 + 5 * standard_error(size) * static_cast<double>(size);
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
