#include "conformance/audit/points.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/remedies.hpp"
#include "harness/base/text.hpp"
#include "harness/report/wording.hpp"
#include "harness/triage/published_faults.hpp"

namespace hllcheck {
namespace {

std::string commands_in(std::span<const Finding> cause) {
  std::vector<std::string> commands;
  for (const Finding& finding : cause) {
    const std::string word =
        finding.signature.command.substr(0, finding.signature.command.find(' '));
    if (is_pf_command({word}) && (word != "PFDEBUG" || commands.empty()) &&
        std::find(commands.begin(), commands.end(), word) == commands.end()) {
      commands.push_back(word);
    }
  }
  return commands.empty() ? "A command" : listed_with(commands, " and ");
}

std::string condition_of(const Finding& finding) {
  if (const Circumstances needed = finding.evidence.shown_by.content.circumstances;
      !needed.empty() && (!finding.needs || finding.needs->is_reachable)) {
    return " That happens only " + phrase_of(needed) + ".";
  }
  if (!finding.needs || finding.needs->settings.empty()) {
    return finding.evidence.confirmed ? "" : " It was seen once, and not again.";
  }
  return fmt::format(" It needs {}, which the audited configuration {}.",
                     joined(finding.needs->settings, " and "),
                     finding.needs->is_reachable ? "has" : "does not have");
}

Point point_of_keys(std::span<const Finding> cause, const Move& move) {
  const Finding& lead = cause.front();
  const std::string keys =
      cause.size() == 1 ? place_of_key(lead)
                        : fmt::format("{} and {} more", place_of_key(lead), cause.size() - 1);
  const bool shifts = lead.id == "data.count-changes" && move.own_shifts.any();
  return {"your keys",
          fmt::format(
              "{}: {}.{}", lead.title, keys,
              shifts ? " Your counts move " + shift_text(move.own_shifts.overall()) + "." : "")};
}

Point point_of_danger(std::span<const Finding> cause) {
  const Finding& lead = cause.front();
  if (lead.signature.field == kPastAclField) {
    return {"ACL bypass",
            fmt::format("{} lets a user reach keys that its access rules (ACL) do not grant.{}",
                        commands_in(cause), condition_of(lead))};
  }
  const char* harm = lead.signature.kind == Kind::hang ? "hang" : "crash";
  if (lead.is_named()) {
    return {harm, lead.title + (lead.title.ends_with('.') ? "" : ".") + condition_of(lead)};
  }
  const bool needs_a_setting = lead.needs && !lead.needs->settings.empty();
  return {fmt::format("{}{}", harm, needs_a_setting ? " under a setting" : ""),
          fmt::format("{} can {} the server on {}.{}", commands_in(cause), harm,
                      is_valid_data(lead.signature.input) ? "ordinary data" : "a damaged value",
                      condition_of(lead))};
}

Point point_of_valid_data(std::span<const Finding> cause, const Move& move) {
  const Finding& lead = cause.front();
  const char* state =
      is_by_design(lead) ? "change" : (lead.change == Change::fixes ? "were wrong" : "go wrong");
  if (lead.signature.kind == Kind::estimate) {
    return {"counts", fmt::format("Counts {}{}.{}", state,
                                  move.shifts.any() ? ", " + shift_text(move.shifts.overall()) : "",
                                  condition_of(lead))};
  }
  if (lead.signature.kind == Kind::bytes) {
    return {"stored bytes", "The same sets are stored in other bytes."};
  }
  const bool is_reply = lead.signature.kind == Kind::reply || lead.signature.kind == Kind::protocol;
  return {is_reply ? "replies" : "stored sets",
          fmt::format("{} on ordinary data {}.{}", is_reply ? "Some replies" : "Some stored sets",
                      state, condition_of(lead))};
}

Point untoned_point_of(std::span<const Finding> cause, const Move& move) {
  const Finding& lead = cause.front();
  const auto named = std::find_if(cause.begin(), cause.end(),
                                  [](const Finding& one) { return !one.advisory.empty(); });
  if (named != cause.end()) {
    return {named->advisory, fmt::format("{}: {}.{} Fixed in {}.", named->advisory,
                                         harm_of_advisory(named->advisory), condition_of(*named),
                                         releases_that_fix(named->advisory))};
  }
  if (lead.is_of_stored_key()) {
    return point_of_keys(cause, move);
  }
  if (is_dangerous(lead.signature)) {
    return point_of_danger(cause);
  }
  if (lead.signature.kind == Kind::migration && !lead.needs) {
    const std::vector<std::string> working = ways_that(Result::passed, move, true);
    return {
        "harder move",
        fmt::format("The data cannot be moved by {}.{}",
                    listed_with(ways_that(Result::failed, move, true), ", or by "),
                    working.empty() ? "" : " It can by " + listed_with(working, ", or by ") + ".")};
  }
  if (lead.is_named()) {
    return {lead.needs ? "refused directive" : "server behaviour",
            lead.title + (lead.title.ends_with('.') ? "" : ".")};
  }
  if (touches_valid_data(lead.signature)) {
    return point_of_valid_data(cause, move);
  }
  if (lead.signature.command == "PFDEBUG" && lead.signature.field != kAcceptanceField) {
    return {"PFDEBUG", "PFDEBUG, a command for debugging, replies otherwise."};
  }
  return {"damaged values", lead.change == Change::fixes
                                ? "Today's lax handling of some damaged values or wrong calls."
                                : "Some damaged values or wrong calls are treated otherwise."};
}

}  // namespace

Point point_of(std::span<const Finding> cause, const Move& move) {
  Point point = untoned_point_of(cause, move);
  point.tone = cause.front().severity <= Severity::high ? Tone::bad : Tone::plain;
  return point;
}

Point rollback_point(const Move& move, const std::string& from) {
  const std::vector<std::string> working = ways_that(Result::passed, move, false);
  const std::vector<std::string> failing = ways_that(Result::failed, move, false);
  const std::vector<std::string> untested = ways_that(Result::not_tested, move, false);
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
      fmt::format("You cannot roll back to {} by {}, so keep a backup that it made.{}{}", from,
                  listed_with(failing, ", or by "),
                  working.empty() ? "" : " What is left is " + listed_with(working, ", or ") + ".",
                  rest),
      Tone::warn};
}

}  // namespace hllcheck
