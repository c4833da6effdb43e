// Looks for an element that counts as 0 when it is alone.
#include "conformance/laws/laws.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/law_steps.hpp"

namespace hllcheck::conformance {
namespace {

// A bug that one element in 32,768 shows is missed once in 22,000 runs.
constexpr std::uint64_t kLoneElements = 10 * 32'768;
constexpr std::uint64_t kGroupsInCase = 512;

// Counts each group of `size` elements of a range in a sketch of its own. A group that does not
// count as its size may have lost an element, so each of its elements is then counted alone.
// Returns whether an element broke the law.
bool breaks_in_groups(CheckContext& context, const ElementRange& range, std::uint64_t size) {
  const std::uint64_t end = range.first + range.size;
  for (std::uint64_t first = range.first; first < end; first += kGroupsInCase * size) {
    Case groups;
    for (std::uint64_t group = 0; group < kGroupsInCase && first + group * size < end; ++group) {
      const std::string key = "k" + std::to_string(group);
      add_range(groups, key, {range.prefix, first + group * size, size});
      groups.add({"PFCOUNT", key});
    }
    const std::vector<hll::Reply> replies = observe_under_laws(context, groups);
    for (std::size_t at = 0; at < replies.size(); at += 2) {
      if (replies[at + 1].number == static_cast<std::int64_t>(size)) {
        continue;
      }
      const Case group{{groups.steps[at], groups.steps[at + 1]}};
      if (size > 1 ? breaks_in_groups(context, {range.prefix, first + at / 2 * size, size}, 1)
                   : !run_under_laws(context, group).differences().empty() ||
                         !run_under_laws(context, groups).differences().empty()) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

// A library that has only registers reads them all for each count, so fewer elements are tried
// alone. It treats a lone element as it does any other, so the rest are tried in groups, which are
// so small that two of their elements seldom share a register.
void check_lone_elements(CheckContext& context) {
  const LawTerms& terms = context.terms();
  const std::uint64_t all = effort_of(context) * kLoneElements;
  const bool has_a_small_form = terms.exact_up_to > 0 || !context.state().changes.empty();
  const std::uint64_t group =
      has_a_small_form || terms.precision < 8 ? 1 : std::uint64_t{1} << (terms.precision / 2 - 3);
  const std::uint64_t alone = group == 1 ? all : std::min(all, (1U << 28U) / terms.registers());
  const std::string prefix = to_hex(context.random(0).bytes(2)) + ":";
  if (!breaks_in_groups(context, {prefix, 1, alone}, 1)) {
    breaks_in_groups(context, {prefix, 1 + alone, all - alone}, group);
  }
  context.record().remark =
      counted(alone, "element") + " counted one at a time" +
      (alone < all ? ", and " + grouped(all - alone) + " in groups of " + grouped(group) : "");
}

}  // namespace hllcheck::conformance
