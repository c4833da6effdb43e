#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/report/costs.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::conformance {
namespace {

std::string commands_in(std::span<const Finding> cause) {
  std::vector<std::string> commands;
  for (const Finding& finding : cause) {
    const std::string word =
        finding.signature.command.substr(0, finding.signature.command.find(' '));
    if (is_pf_command({word}) && (word != "PFDEBUG" || commands.empty()) &&
        !contains(commands, word)) {
      commands.push_back(word);
    }
  }
  return commands.empty() ? "A command" : listed_with(commands, " and ");
}

std::string condition_of(const Finding& finding) {
  if (!is_in_reach(finding)) {
    return ", but only with " + listed_with(finding.needs->settings, " and ");
  }
  if (const Circumstances needed = finding.evidence.shown_by.content.circumstances;
      !needed.empty()) {
    return ", but only " + phrase_of(needed);
  }
  if (finding.needs && !finding.needs->settings.empty() &&
      finding.signature.field != kPastAclField) {
    return fmt::format(", with {}, as in your configuration",
                       listed_with(finding.needs->settings, " and "));
  }
  return finding.evidence.confirmed ? "" : ", but it was seen only once";
}

std::string without_full_stop(std::string sentence) {
  sentence.resize(sentence.size() - (sentence.ends_with('.') ? 1 : 0));
  return sentence;
}

Point point_of_keys(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& lead = cause.front();
  const std::string keys =
      cause.size() == 1 ? place_of_key(lead)
                        : fmt::format("{} and {} more", place_of_key(lead), cause.size() - 1);
  const bool shifts = is_by_design(lead) && upgrade.own_shifts.any();
  return {
      "your keys",
      fmt::format("{}: {}{}", lead.title, keys,
                  shifts ? ". Your counts move " + shift_text(upgrade.own_shifts.overall()) : "")};
}

Point point_of_danger(std::span<const Finding> cause) {
  const Finding& lead = cause.front();
  if (lead.signature.field == kPastAclField) {
    return {"ACL bypass", lead.title};
  }
  const char* harm = lead.signature.kind == Kind::hang ? "hang" : "crash";
  if (lead.is_named()) {
    return {harm, without_full_stop(lead.title) + condition_of(lead)};
  }
  const bool needs_a_setting = lead.needs && !lead.needs->settings.empty();
  const char* input =
      is_valid_data(lead.signature.input) ? " on ordinary data" : " on a damaged value";
  return {fmt::format("{}{}", harm, needs_a_setting ? " under a setting" : ""),
          fmt::format("{} can {} the server{}{}", commands_in(cause), harm,
                      is_in_reach(lead) ? input : "", condition_of(lead))};
}

Point point_of_valid_data(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& lead = cause.front();
  const char* state =
      is_by_design(lead) ? "change" : (lead.change == Change::fixes ? "were wrong" : "go wrong");
  if (lead.signature.kind == Kind::estimate) {
    return {"counts",
            fmt::format("Counts {}{}{}", state,
                        upgrade.shifts.any() ? ", " + shift_text(upgrade.shifts.overall()) : "",
                        condition_of(lead))};
  }
  if (lead.signature.kind == Kind::bytes) {
    return {"stored bytes", "The same sets are stored in other bytes"};
  }
  const bool is_reply = lead.signature.kind == Kind::reply || lead.signature.kind == Kind::protocol;
  return {is_reply ? "replies" : "stored sets",
          fmt::format("{} on ordinary data {}{}", is_reply ? "Some replies" : "Some stored sets",
                      state, condition_of(lead))};
}

Point untoned_point_of(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& lead = cause.front();
  const auto named =
      std::ranges::find_if(cause, [](const Finding& one) { return !one.advisory.empty(); });
  if (named != cause.end()) {
    return {named->advisory, fmt::format("{}: {}{}", named->advisory,
                                         harm_of_advisory(named->advisory), condition_of(lead))};
  }
  if (lead.signature.kind == Kind::cost) {
    return {"costs", upgrade.losses.empty() ? lead.title : costs_sentence(upgrade.losses)};
  }
  if (lead.origin == Origin::workload) {
    return {"your traffic", lead.title};
  }
  if (lead.is_of_stored_key()) {
    return point_of_keys(cause, upgrade);
  }
  if (is_dangerous(lead.signature)) {
    return point_of_danger(cause);
  }
  if (lead.signature.kind == Kind::migration && !lead.needs) {
    const std::vector<std::string> working = upgrade.ways_that(Result::passed, true);
    return {"harder move",
            fmt::format("The data cannot be moved by {}{}",
                        listed_with(upgrade.ways_that(Result::failed, true), ", or by "),
                        working.empty() ? "" : ". It can by " + listed_with(working, ", or by "))};
  }
  if (lead.is_named()) {
    return {lead.needs ? "refused directive" : "server behaviour", without_full_stop(lead.title)};
  }
  if (touches_valid_data(lead.signature)) {
    return point_of_valid_data(cause, upgrade);
  }
  if (lead.signature.command == "PFDEBUG" && lead.signature.field != kAcceptanceField) {
    return {"PFDEBUG", "PFDEBUG, a command for debugging, replies otherwise"};
  }
  return {"damaged values", lead.change == Change::fixes
                                ? "Today's lax handling of some damaged values or wrong calls"
                                : "Some damaged values or wrong calls are treated otherwise"};
}

}  // namespace

Point point_of(std::span<const Finding> cause, const Upgrade& upgrade) {
  Point point = untoned_point_of(cause, upgrade);
  const Finding& lead = cause.front();
  std::vector<std::string> remarks;
  for (const Remark& remark : lead.remarks) {
    if (!remark.words.empty() && is_dangerous(lead.signature) && is_in_reach(lead)) {
      remarks.push_back(remark.words);
    }
  }
  point.sentence += remarks.empty() ? "." : " (" + joined(remarks, "; ") + ").";
  if (!lead.advisory.empty() && lead.change == Change::fixes) {
    point.sentence += " Fixed in " + releases_that_fix(lead.advisory) + ".";
  }
  point.tone = lead.severity <= Severity::high ? Tone::bad : Tone::plain;
  return point;
}

std::optional<Point> hinted_point(const Advisory& advisory, const Upgrade& upgrade) {
  if (advisory.exposure != Exposure::unknown || advisory.is_gap ||
      !version_lacks_fix(advisory.id, upgrade.new_version.release)) {
    return std::nullopt;
  }
  return Point{advisory.id, fmt::format("{}, by the version alone: {}.", advisory.id,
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

Point rollback_point(const Upgrade& upgrade) {
  const std::string& from = upgrade.old_version.role;
  const std::vector<std::string> working = upgrade.ways_that(Result::passed, false);
  const std::vector<std::string> failing = upgrade.ways_that(Result::failed, false);
  const std::vector<std::string> untested = upgrade.ways_that(Result::not_tested, false);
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
