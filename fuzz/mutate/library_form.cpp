#include "fuzz/mutate/search_space.hpp"
#include "harness/base/text.hpp"
#include "harness/case/indirect.hpp"
#include "harness/generate/text_elements.hpp"
#include "hll/hll.hpp"

namespace hllcheck::fuzz {
namespace {

// From the last register to the first, since an edit of a sparse value walks up to its place.
std::optional<Step> adding_instead_of(const Step& set) {
  if (extent_of(set[2]).bytes > hll::kHeaderSize + 2 * hll::kRegisterCount) {
    return std::nullopt;
  }
  const hll::Result<hll::Value> value = hll::parse(set[2].bytes());
  if (!value) {
    return std::nullopt;
  }
  Step add{"PFADD", set[1]};
  for (std::size_t end = hll::kRegisterCount, start = end; end > 0; end = start) {
    const std::uint8_t rank = value->registers[end - 1];
    while (start > 0 && value->registers[start - 1] == rank) {
      --start;
    }
    if (rank != 0) {
      add.push_back(Argument::elements(end - 1, start, std::min(rank, hll::kMaxRank)));
    }
  }
  return add;
}

// Those that aim at a register keep their hash, and the others are spelled in hex.
Case with_only_text(Case whole) {
  whole = with_text_elements(std::move(whole));
  for (Step& step : whole.steps) {
    for (std::size_t at = 2; at < step.size() && is_word(step[0], "PFADD"); ++at) {
      if (const std::string bytes = step[at].bytes(); !is_text(bytes)) {
        step[at].pieces = {{to_hex(bytes)}};
      }
    }
  }
  return whole;
}

}  // namespace

Case library_form(Case whole, const SketchClaims& claims) {
  Case direct = direct_form(std::move(whole));
  Case result;
  for (Step& step : direct.steps) {
    if (!claims.lack_for(step[0].bytes(), extent_of(step).arguments)) {
      result.add(std::move(step));
    } else if (is_word(step[0], "SET") && step.size() == 3) {
      if (std::optional<Step> add = adding_instead_of(step)) {
        result.add(std::move(*add));
      }
    }
  }
  return claims.takes_only_text ? with_only_text(std::move(result)) : result;
}

}  // namespace hllcheck::fuzz
