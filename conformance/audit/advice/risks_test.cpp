// The advice for every combination of risks in the old and the new version.

#include <gtest/gtest.h>

#include "conformance/audit/advice/advice.hpp"

namespace hllcheck::conformance {
namespace {

struct RiskRow {
  const char* name;
  Signature signature;
  std::optional<Needs> needs;
  /// 0 for what is no reason to hold an upgrade, and higher for what is worse.
  int rank;
  /// Whether the user must act if only the new version has it, and if both have it.
  bool matters_if_new;
  bool matters_if_shared;
};

const std::vector<RiskRow>& risk_rows() {
  const Signature bypass{Kind::reply, "PFMERGE", {}, std::string(kPastAclField)};
  const auto damaged = hll::InputClass::wrapping_total;
  static const std::vector<RiskRow> kRows{
      {"crash", {Kind::crash, "PFMERGE", damaged}, Needs{}, 4, true, true},
      {"bypass", bypass, Needs{}, 3, true, true},
      {"wrong-count", {Kind::estimate, "PFCOUNT"}, {}, 2, true, false},
      {"empty-keys", bypass, Needs{.spares_sets = true}, 1, true, true},
      {"lax-reply", {Kind::reply, "PFADD", damaged}, {}, 0, true, false},
      {"unreachable", {Kind::crash, "PFADD"}, Needs{{}, {"a limit"}, false}, 0, false, false}};
  return kRows;
}

// Each bit stands for a row.
bool has_row(unsigned risks, std::size_t row) { return (risks >> row & 1U) != 0; }

Advice advice_given(unsigned of_old, unsigned of_new) {
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  upgrade.comparison = Outcome::passed(1);
  for (std::size_t i = 0; i < risk_rows().size(); ++i) {
    const RiskRow& row = risk_rows()[i];
    const auto on = [&](unsigned risks) {
      return has_row(risks, i) ? Presence::present : Presence::absent;
    };
    if (has_row(of_old | of_new, i)) {
      record_finding(
          upgrade,
          {.id = row.name, .signature = row.signature, .targets = {"one"}, .needs = row.needs},
          {on(of_old), on(of_new)});
    }
  }
  decide(upgrade, {});
  const bool is_fine = upgrade.decision.advice == Advice::upgrade;
  EXPECT_EQ(upgrade.report.status(), is_fine ? Status::nothing_to_act_on : Status::findings);
  return upgrade.decision.advice;
}

Advice advice_expected(unsigned of_old, unsigned of_new) {
  int worst_fixed = 0;
  int worst_new = 0;
  bool matters = false;
  for (std::size_t i = 0; i < risk_rows().size(); ++i) {
    const RiskRow& row = risk_rows()[i];
    worst_fixed = std::max(worst_fixed, has_row(of_old & ~of_new, i) ? row.rank : 0);
    worst_new = std::max(worst_new, has_row(of_new & ~of_old, i) ? row.rank : 0);
    matters |=
        has_row(of_new, i) && (has_row(of_old, i) ? row.matters_if_shared : row.matters_if_new);
  }
  if (worst_new > 0 && worst_new >= worst_fixed) {
    return Advice::hold;
  }
  return matters ? Advice::prepare_first : Advice::upgrade;
}

TEST(Risks, OnlyAWorseBugHoldsTheUpgradeAndFixingMoreNeverGivesWorseAdvice) {
  const unsigned all = 1U << risk_rows().size();
  std::vector<std::vector<Advice>> given(all);
  for (unsigned of_old = 0; of_old < all; ++of_old) {
    for (unsigned of_new = 0; of_new < all; ++of_new) {
      given[of_old].push_back(advice_given(of_old, of_new));
      ASSERT_EQ(given[of_old][of_new], advice_expected(of_old, of_new)) << of_old << " " << of_new;
      for (unsigned bit = 1; bit < all; bit <<= 1U) {
        // The new version has one bug less, or the old one has one more that the new one lacks.
        ASSERT_LE(given[of_old][of_new & ~bit], given[of_old][of_new]);
        ASSERT_LE(given[of_old][of_new], given[of_old & (of_new | ~bit)][of_new]);
      }
    }
  }
}

}  // namespace
}  // namespace hllcheck::conformance
