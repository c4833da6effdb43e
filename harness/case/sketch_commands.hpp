// The commands that a library can be given. It has sketches, and no keys or settings.
#pragma once

#include <charconv>
#include <optional>

#include "harness/case/commands.hpp"

namespace hllcheck::harness {

/// How a library's server answers a SET whose value the library would not load.
inline constexpr std::string_view kRefusedLoad = "REFUSED";

/// Two commands are only for libraries. "NEWSKETCH key P" makes an empty sketch of 2^P registers.
/// "ADDHASH key BYTES..." adds hashes, each of which is eight bytes with the highest first.
inline constexpr const char* kNewSketch = "NEWSKETCH";
inline constexpr const char* kAddHash = "ADDHASH";
inline constexpr std::size_t kHashBytes = 8;

/// The precisions that hllcheck asks a library for. Below these the theory does not hold, and above
/// them one count can take a slow library longer than the timeout.
inline constexpr unsigned kLeastPrecisionTried = 4;
inline constexpr unsigned kGreatestPrecisionTried = 22;

/// The P of NEWSKETCH; nothing if the word is no precision that hllcheck tries.
inline std::optional<unsigned> precision_in(std::string_view word) {
  unsigned precision = 0;
  const bool is_number = std::from_chars(word.begin(), word.end(), precision).ptr == word.end();
  return is_number && precision >= kLeastPrecisionTried && precision <= kGreatestPrecisionTried
             ? std::optional(precision)
             : std::nullopt;
}

/// The hashes in the last arguments of ADDHASH.
inline std::vector<std::uint64_t> hashes_in(std::span<const std::string> words) {
  std::vector<std::uint64_t> hashes;
  for (const std::string& word : words) {
    for (std::size_t at = 0; at + kHashBytes <= word.size(); at += kHashBytes) {
      std::uint64_t& hash = hashes.emplace_back(0);
      for (std::size_t byte = 0; byte < kHashBytes; ++byte) {
        hash = hash << 8U | static_cast<unsigned char>(word[at + byte]);
      }
    }
  }
  return hashes;
}

/// What a library says that it can do, beyond adding and counting.
struct SketchClaims {
  bool merges = false;
  /// It has its own function to count a union. Otherwise hllcheck merges, and counts the result.
  bool counts_unions = false;
  bool loads = false;
  bool dumps = false;
  bool takes_only_text = false;
  bool says_changed = false;
  bool is_identical = false;
  bool has_history = false;
  bool takes_precisions = false;
  bool takes_hashes = false;

  /// The feature that it lacks for a command of this name and length, or nothing if it can run it.
  [[nodiscard]] std::optional<std::string_view> lack_for(std::string_view name,
                                                         std::size_t words) const {
    const auto unless = [](bool has, std::string_view what) {
      return has ? std::nullopt : std::optional(what);
    };
    if (words >= 2 && hll::same_word(name, "PFMERGE")) {
      return unless(merges, "merging");
    }
    if (words >= 2 && hll::same_word(name, "PFCOUNT")) {
      return unless(words == 2 || counts_unions || merges, "merging");
    }
    if (words == 3 && hll::same_word(name, "SET")) {
      return unless(loads, "loading a HyperLogLog from bytes");
    }
    if (words == 2 && hll::same_word(name, "GET")) {
      return unless(dumps, "reading a HyperLogLog as bytes");
    }
    if (words == 4 && hll::same_word(name, "COPY")) {
      return unless(dumps && loads, "dumping and loading");
    }
    if (words == 3 && hll::same_word(name, kNewSketch)) {
      return unless(takes_precisions, "choosing the precision");
    }
    if (words >= 2 && hll::same_word(name, kAddHash)) {
      return unless(takes_hashes, "adding raw hashes");
    }
    return unless(words >= 2 && hll::same_word(name, "PFADD"),
                  "server features such as keys and command replies");
  }

  [[nodiscard]] Features features() const {
    Features all;
    for (const auto& [has, feature] : {std::pair{says_changed, Feature::changed},
                                       {counts_unions, Feature::union_count},
                                       {dumps, Feature::dump},
                                       {loads, Feature::load},
                                       {dumps && loads, Feature::copy},
                                       {is_identical, Feature::identical},
                                       {has_history, Feature::history},
                                       {takes_precisions, Feature::precisions},
                                       {takes_hashes, Feature::raw_hashes}}) {
      if (has) {
        all.add(feature);
      }
    }
    return all;
  }
};

/// A word of the list "supports", in a reply to hello.
struct ClaimWord {
  std::string_view word;
  bool SketchClaims::*claim;
  /// A linked library makes this claim by defining a function.
  bool needs_a_function = false;
};

inline constexpr auto kClaimWords = std::to_array<ClaimWord>({
    {"changed", &SketchClaims::says_changed},
    {"merge", &SketchClaims::merges, true},
    {"count_union", &SketchClaims::counts_unions, true},
    {"dump", &SketchClaims::dumps, true},
    {"load", &SketchClaims::loads, true},
    {"add_hash", &SketchClaims::takes_hashes, true},
    {"new_with", &SketchClaims::takes_precisions, true},
    {"identical", &SketchClaims::is_identical},
    {"text", &SketchClaims::takes_only_text},
    {"history", &SketchClaims::has_history},
});

}  // namespace hllcheck::harness
