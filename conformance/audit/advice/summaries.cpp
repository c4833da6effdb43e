#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report.hpp"

namespace hllcheck::conformance {
namespace {

std::string commands_in(std::span<const Finding> cause) {
  std::vector<std::string> commands;
  for (const Finding& finding : cause) {
    const std::string word =
        finding.signature.command.substr(0, finding.signature.command.find(' '));
    if (is_pf_command({word}) && (word != "PFDEBUG" || commands.empty())) {
      add_once(commands, word);
    }
  }
  return commands.empty() ? "A command" : listed_with(commands, " and ");
}

std::string condition_of(const Finding& finding) {
  if (!is_reachable(finding)) {
    return "";  // summary_of() says what it would take
  }
  if (const Circumstances needed = finding.evidence.shown_by.content.circumstances;
      !needed.empty()) {
    return ", but only " + phrase_of(needed);
  }
  if (finding.needs && !finding.needs->settings.empty() &&
      finding.signature.field != kPastAclField) {
    return fmt::format(", with {}, as on the audited servers",
                       listed_with(finding.needs->settings, " and "));
  }
  return finding.evidence.confirmed ? "" : ", but it was seen only once";
}

std::string without_full_stop(std::string sentence) {
  sentence.resize(sentence.size() - (sentence.ends_with('.') ? 1 : 0));
  return sentence;
}

SummaryItem summary_of_keys(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& first = cause.front();
  const std::string keys =
      cause.size() == 1 ? place_of_key(first)
                        : fmt::format("{} and {} more", place_of_key(first), cause.size() - 1);
  const bool shifts = is_by_design(first) && upgrade.own_shifts.any();
  return {
      "your keys",
      fmt::format("{}: {}{}", first.title, keys,
                  shifts ? ". Your counts move " + shift_text(upgrade.own_shifts.overall()) : "")};
}

SummaryItem summary_of_danger(std::span<const Finding> cause) {
  const Finding& first = cause.front();
  if (first.signature.field == kPastAclField) {
    return {"ACL bypass", first.title};
  }
  const char* harm = first.signature.kind == Kind::hang ? "hang" : "crash";
  if (first.is_named()) {
    return {harm, without_full_stop(first.title) + condition_of(first)};
  }
  const bool needs_a_setting = first.needs && !first.needs->settings.empty();
  const char* input =
      is_valid_data(first.signature.input) ? " on ordinary data" : " on a damaged value";
  return {fmt::format("{}{}", harm, needs_a_setting ? " under a setting" : ""),
          fmt::format("{} can {} the server{}{}", commands_in(cause), harm,
                      is_reachable(first) ? input : "", condition_of(first))};
}

SummaryItem summary_of_valid_data(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& first = cause.front();
  const char* state =
      is_by_design(first) ? "change" : (first.change == Change::fixes ? "were wrong" : "go wrong");
  if (first.signature.kind == Kind::estimate) {
    return {"counts",
            fmt::format("Counts {}{}{}", state,
                        upgrade.shifts.any() ? ", " + shift_text(upgrade.shifts.overall()) : "",
                        condition_of(first))};
  }
  if (first.signature.kind == Kind::bytes) {
    return {"stored bytes", "The same sets are stored in other bytes"};
  }
  const bool is_reply =
      first.signature.kind == Kind::reply || first.signature.kind == Kind::protocol;
  return {is_reply ? "replies" : "stored sets",
          fmt::format("{} on ordinary data {}{}", is_reply ? "Some replies" : "Some stored sets",
                      state, condition_of(first))};
}

SummaryItem bare_summary_of(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& first = cause.front();
  const auto named =
      std::ranges::find_if(cause, [](const Finding& one) { return !one.advisory.empty(); });
  if (named != cause.end()) {
    return {named->advisory, fmt::format("{}: {}{}", named->advisory,
                                         harm_of_advisory(named->advisory), condition_of(first))};
  }
  if (first.signature.kind == Kind::cost) {
    return {"costs", upgrade.losses.empty() ? first.title : costs_sentence(upgrade.losses)};
  }
  if (first.origin == Origin::workload) {
    return {"your traffic", first.title};
  }
  if (first.is_of_stored_key()) {
    return summary_of_keys(cause, upgrade);
  }
  if (is_dangerous(first.signature)) {
    return summary_of_danger(cause);
  }
  if (std::ranges::all_of(cause, is_only_in_pfdebug)) {
    return {"PFDEBUG", "The debugging command PFDEBUG gives different results on the two versions"};
  }
  if (first.signature.kind == Kind::migration && !first.needs) {
    const std::vector<std::string> working = upgrade.methods_that(Result::passed, true);
    return {"harder move",
            fmt::format("The data cannot be moved by {}{}",
                        listed_with(upgrade.methods_that(Result::failed, true), ", or by "),
                        working.empty() ? "" : ". It can by " + listed_with(working, ", or by "))};
  }
  if (first.is_named()) {
    return {first.signature.kind == Kind::migration ? "refused directive" : "server behaviour",
            without_full_stop(first.title)};
  }
  if (touches_valid_data(first.signature)) {
    return summary_of_valid_data(cause, upgrade);
  }
  return {"damaged values", first.change == Change::fixes
                                ? "Today's lax handling of some damaged values or wrong calls"
                                : "Some damaged values or wrong calls are treated otherwise"};
}

}  // namespace

SummaryItem summary_of(std::span<const Finding> cause, const Upgrade& upgrade) {
  SummaryItem item = bare_summary_of(cause, upgrade);
  const Finding& first = cause.front();
  if (!is_reachable(first)) {
    item.sentence += ", but only with " + listed_with(first.needs->settings, " and ");
  }
  std::vector<std::string> remarks;
  for (const Remark& remark : first.remarks) {
    if (!remark.words.empty() && is_dangerous(first.signature) && is_reachable(first)) {
      remarks.push_back(remark.words);
    }
  }
  item.sentence += remarks.empty() ? "." : " (" + joined(remarks, "; ") + ").";
  if (!first.advisory.empty() && first.change == Change::fixes) {
    item.sentence += " Fixed in " + releases_that_fix(first.advisory) + ".";
  } else if (!first.fixed_in.empty() && first.change != Change::fixes) {
    item.sentence += " It is fixed in " + first.fixed_in + ".";
  }
  item.tone = first.severity <= Severity::high ? Tone::bad : Tone::plain;
  return item;
}

std::optional<SummaryItem> version_hint(const Advisory& advisory, const Upgrade& upgrade) {
  if (advisory.exposure != Exposure::unknown || advisory.is_gap ||
      !version_lacks_fix(advisory.id, upgrade.new_version.release)) {
    return std::nullopt;
  }
  return SummaryItem{advisory.id, fmt::format("{}, by the version alone: {}.", advisory.id,
                                              harm_of_advisory(advisory.id))};
}

std::string costs_sentence(std::span<const Cost> costs) {
  const Cost& first = costs.front();
  const bool is_gain = first.ratio() < 1;
  return fmt::format("{} costs {:.1f} times {} ({} to {}){}", first.what,
                     is_gain ? 1 / first.ratio() : first.ratio(), is_gain ? "less" : "as much",
                     amount_text(first.from), amount_text(first.to) + " " + first.unit,
                     costs.size() > 1
                         ? fmt::format(", and {} {} too", counted(costs.size() - 1, "other cost"),
                                       is_gain ? "fell" : "rose")
                         : "");
}

SummaryItem rollback_summary(const Upgrade& upgrade) {
  const std::string& from = upgrade.old_version.role;
  const std::vector<std::string> working = upgrade.methods_that(Result::passed, false);
  const std::vector<std::string> failing = upgrade.methods_that(Result::failed, false);
  const std::vector<std::string> untested = upgrade.methods_that(Result::not_tested, false);
  if (working.empty() && failing.empty()) {
    return {"not tested", fmt::format("Rolling back to {} was not tested.", from), Tone::warn};
  }
  const std::string rest =
      untested.empty() ? "" : " Not tested: " + listed_with(untested, " and ") + ".";
  if (failing.empty()) {
    return {untested.empty() ? "yes" : "yes, where tested",
            fmt::format("You can roll back to {}{}.{}", from,
                        untested.empty() ? ", in all five ways that were tried"
                                         : " by " + listed_with(working, ", or by "),
                        rest),
            Tone::good};
  }
  return {
      working.empty() ? "no" : "only in part",
      fmt::format("You cannot roll back to {} by {}.{}{}", from, listed_with(failing, ", or by "),
                  working.empty() ? "" : " What is left is " + listed_with(working, ", or ") + ".",
                  rest),
      Tone::warn};
}

}  // namespace hllcheck::conformance
