// The commands that a library can be given. It has sketches, and no keys or settings.
#pragma once

#include <optional>

#include "hll/reply.hpp"

namespace hllcheck {

/// How a library's server answers a SET whose value the library would not load.
inline constexpr std::string_view kRefusedLoad = "REFUSED";

/// What it can do beyond adding and counting.
struct SketchClaims {
  bool merges = false;
  /// With a function of its own. Otherwise hllcheck merges, and counts that.
  bool counts_unions = false;
  bool loads = false;
  bool dumps = false;
  bool takes_only_text = false;

  /// What it lacks for a command of this name and so many words, or nothing if it can run it.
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
      return unless(loads, "loading Redis's bytes");
    }
    if (words == 2 && hll::same_word(name, "GET")) {
      return unless(dumps, "showing its bytes");
    }
    return unless(words >= 2 && hll::same_word(name, "PFADD"), "a server's keys and replies");
  }
};

}  // namespace hllcheck
