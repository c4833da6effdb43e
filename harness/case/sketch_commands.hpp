// The commands that a library can be given. It has sketches, and no keys or settings.
#pragma once

#include <optional>

#include "harness/case/commands.hpp"

namespace hllcheck::harness {

/// How a library's server answers a SET whose value the library would not load.
inline constexpr std::string_view kRefusedLoad = "REFUSED";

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
      return unless(loads, "loading bytes");
    }
    if (words == 2 && hll::same_word(name, "GET")) {
      return unless(dumps, "showing its bytes");
    }
    if (words == 4 && hll::same_word(name, "COPY")) {
      return unless(dumps && loads, "dumping and loading");
    }
    return unless(words >= 2 && hll::same_word(name, "PFADD"), "a server's keys and replies");
  }

  [[nodiscard]] Features features() const {
    Features all;
    for (const auto& [has, feature] : {std::pair{says_changed, Feature::changed},
                                       {counts_unions, Feature::union_count},
                                       {dumps, Feature::dump},
                                       {loads, Feature::load},
                                       {dumps && loads, Feature::copy},
                                       {is_identical, Feature::identical},
                                       {has_history, Feature::history}}) {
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
    {"identical", &SketchClaims::is_identical},
    {"text", &SketchClaims::takes_only_text},
    {"history", &SketchClaims::has_history},
});

}  // namespace hllcheck::harness
