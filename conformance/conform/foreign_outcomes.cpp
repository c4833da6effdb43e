#include <algorithm>

#include "conformance/conform/conform.hpp"
#include "harness/case/indirect.hpp"
#include "harness/triage/foreign_finding.hpp"

namespace hllcheck::conformance {
namespace {

bool follows_from_the_hash(const Finding& finding) {
  const Signature& signature = finding.signature;
  const bool is_about_a_rise = signature.kind == Kind::reply && signature.command == "PFADD" &&
                               signature.field != kAcceptanceField;
  return is_about_a_rise || signature.kind == Kind::estimate || signature.kind == Kind::registers ||
         signature.kind == Kind::bytes;
}

bool follows_from_the_format(const Finding& finding) {
  const std::vector<Step>& steps = finding.evidence.shown_by.content.steps;
  const Kind kind = finding.signature.kind;
  return kind == Kind::registers || kind == Kind::bytes || kind == Kind::state ||
         std::ranges::any_of(steps, [](const Step& step) {
           return is_word(step[0], "SET") || is_word(step[0], "GET");
         });
}

}  // namespace

void fold_foreign_outcomes(Checks requirements, std::span<CheckOutcome> outcomes,
                           const Foreignness& foreign, const TargetFacts& facts) {
  std::vector<std::size_t> explained;
  // With fewer registers, single sets are off too. A union that is off alone has another cause.
  bool misses_single_sets = false;
  for (std::size_t place = 0; place < outcomes.size(); ++place) {
    const std::optional<Finding>& finding = outcomes[place].finding;
    const Level level = requirements[place]->level;
    if (!finding || finding->signature.is_failure()) {
      continue;
    }
    const bool has_one_set =
        std::ranges::none_of(finding->evidence.shown_by.content.steps, [](const Step& step) {
          return is_word(step[0], "PFMERGE") || (is_word(step[0], "PFCOUNT") && step.size() > 2);
        });
    misses_single_sets |= level == Level::accuracy && has_one_set;
    const bool needs_the_hash =
        level > Level::accuracy || (level == Level::accuracy && misses_single_sets);
    if ((foreign.hash && needs_the_hash && follows_from_the_hash(*finding)) ||
        (foreign.format && follows_from_the_format(*finding))) {
      explained.push_back(place);
    }
  }
  if (explained.empty()) {
    return;
  }
  const Level telling = foreign.hash ? Level::estimates : Level::format;
  const auto first_telling = std::ranges::find_if(
      explained, [&](std::size_t place) { return requirements[place]->level == telling; });
  const std::size_t kept = first_telling == explained.end() ? explained.front() : *first_telling;
  for (const std::size_t place : explained) {
    CheckOutcome& outcome = outcomes[place];
    outcome.older_profile = nullptr;
    if (place == kept) {
      word_as_foreign(*outcome.finding, foreign, facts);
    } else {
      Results aside = std::move(outcome.aside);
      static_cast<Outcome&>(outcome) =
          Outcome::unsupported("the target uses a different hash or format than Redis");
      outcome.aside = std::move(aside);
    }
  }
}

}  // namespace hllcheck::conformance
