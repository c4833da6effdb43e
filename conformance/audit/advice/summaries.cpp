#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report.hpp"

namespace hllcheck::conformance {
namespace {

std::string commands_in(std::span<const Finding> cause) {
  const std::vector<std::string> commands = pf_commands_in(cause);
  return commands.empty() ? "A command" : listed_with(commands, " and ");
}

// A scenario is a check with several connections or servers. Its input has no class.
bool is_crash_in_a_scenario(const Finding& finding) {
  return finding.origin == Origin::check && finding.signature.is_fatal() &&
         finding.signature.input == hll::InputClass::unknown && finding.advisory.empty();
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
    return fmt::format(", with {}, which includes the audited configuration",
                       listed_with(finding.needs->settings, " and "));
  }
  return finding.evidence.confirmed ? "" : ", but this did not reproduce";
}

std::string without_full_stop(std::string sentence) {
  sentence.resize(sentence.size() - (sentence.ends_with('.') ? 1 : 0));
  return sentence;
}

SummaryItem summary_of_keys(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& first = cause.front();
  const bool shifts = is_by_design(first) && upgrade.own_shifts.any();
  return {"problem with your keys",
          fmt::format(
              "{} ({}){}", without_full_stop(first.title), keys_text(cause),
              shifts ? ". Your counts change " + shift_text(upgrade.own_shifts.overall()) : "")};
}

SummaryItem summary_of_danger(std::span<const Finding> cause) {
  const Finding& first = cause.front();
  if (first.signature.field == kPastAclField) {
    return {"ACL bypass", first.title};
  }
  const char* harm = first.signature.kind == Kind::hang ? "hang" : "crash";
  if (is_crash_in_a_scenario(first)) {
    return {harm, fmt::format("{} can {} the server, as the check {} shows{}", commands_in(cause),
                              harm, first.id, condition_of(first))};
  }
  if (first.is_named()) {
    return {harm, without_full_stop(first.title) + condition_of(first)};
  }
  const bool needs_a_setting = first.needs && !first.needs->settings.empty();
  const bool names_the_input =
      is_reachable(first) && first.signature.input != hll::InputClass::unknown;
  const char* input =
      is_valid_data(first.signature.input) ? " on valid data" : " on a damaged value";
  return {fmt::format("{}{}", harm, needs_a_setting ? " with certain settings" : ""),
          fmt::format("{} can {} the server{}{}", commands_in(cause), harm,
                      names_the_input ? input : "", condition_of(first))};
}

SummaryItem summary_of_valid_data(std::span<const Finding> cause, const Upgrade& upgrade) {
  const Finding& first = cause.front();
  const char* state =
      is_by_design(first)
          ? "change"
          : (first.change == Change::fixes ? "are wrong on the old version" : "become wrong");
  if (first.signature.kind == Kind::estimate) {
    return {"different counts",
            fmt::format("Counts {}{}{}", state,
                        upgrade.shifts.any() ? ", " + shift_text(upgrade.shifts.overall()) : "",
                        condition_of(first))};
  }
  if (first.signature.kind == Kind::bytes) {
    return {"different stored bytes", "The two versions store the same sets as different bytes"};
  }
  const bool is_reply =
      first.signature.kind == Kind::reply || first.signature.kind == Kind::protocol;
  return {is_reply ? "different replies" : "different stored sets",
          fmt::format("{} for valid data {}{}", is_reply ? "Some replies" : "Some stored sets",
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
    return {"higher costs", upgrade.losses.empty() ? first.title : costs_sentence(upgrade.losses)};
  }
  if (first.origin == Origin::workload) {
    return {"problem with your traffic", first.title};
  }
  if (first.is_of_stored_key()) {
    return summary_of_keys(cause, upgrade);
  }
  if (is_dangerous(first.signature)) {
    return summary_of_danger(cause);
  }
  if (std::ranges::all_of(cause, is_only_in_pfdebug)) {
    return {"different results from PFDEBUG",
            "The debugging command PFDEBUG gives different results on the two versions"};
  }
  if (first.signature.kind == Kind::migration && !first.needs) {
    const std::vector<std::string> working = upgrade.methods_that(Result::passed, true);
    return {"migration method that fails",
            fmt::format(
                "You cannot migrate the data by {}{}",
                listed_with(upgrade.methods_that(Result::failed, true), " or "),
                working.empty() ? "" : ". You can migrate it by " + listed_with(working, " or "))};
  }
  if (first.is_named()) {
    return {first.signature.kind == Kind::migration ? "rejected setting"
                                                    : "difference in server behaviour",
            without_full_stop(first.title)};
  }
  if (touches_valid_data(first.signature)) {
    return summary_of_valid_data(cause, upgrade);
  }
  return {"handling of damaged values",
          first.change == Change::fixes
              ? "The new version rejects some damaged values or invalid arguments correctly, which "
                "the old version does not"
              : "Some damaged values or invalid arguments are handled differently"};
}

}  // namespace

std::vector<std::string> pf_commands_in(std::span<const Finding> findings) {
  std::vector<std::string> commands;
  for (const Finding& finding : findings) {
    const std::string word(text_before(finding.signature.command, " "));
    if (is_pf_command({word}) && (word != "PFDEBUG" || commands.empty())) {
      add_once(commands, word);
    }
  }
  return commands;
}

std::string keys_text(std::span<const Finding> cause) {
  return "the key " + place_of_key(cause.front()) +
         (cause.size() == 1 ? "" : " and " + grouped(cause.size() - 1) + " more");
}

std::vector<std::span<const Finding>> bugs_in(std::span<const Finding> findings) {
  const std::vector<std::span<const Finding>> causes = causes_in(findings);
  // The crash that says most stands for the others: one with a case, then one in a PF command.
  const auto vagueness = [](const Finding& one) {
    return !is_crash_in_a_scenario(one) ? 0 : (is_pf_command({one.signature.command}) ? 1 : 2);
  };
  const auto stands_for = [&](const Finding& one, const Finding& scenario) {
    const std::string_view command = text_before(one.signature.command, " ");
    return one.signature.is_fatal() && one.signature.kind == scenario.signature.kind &&
           one.change == scenario.change && is_reachable(one) == is_reachable(scenario) &&
           one.advisory.empty() && (one.origin == Origin::a_case || is_crash_in_a_scenario(one)) &&
           (vagueness(scenario) == 2 || command == scenario.signature.command) &&
           std::pair(vagueness(one), &one) < std::pair(vagueness(scenario), &scenario);
  };
  return filtered(causes, [&](std::span<const Finding> cause) {
    return !is_crash_in_a_scenario(cause.front()) ||
           std::ranges::none_of(causes, [&](std::span<const Finding> other) {
             return stands_for(other.front(), cause.front());
           });
  });
}

SummaryItem summary_of(std::span<const Finding> cause, const Upgrade& upgrade) {
  SummaryItem item = bare_summary_of(cause, upgrade);
  const Finding& first = cause.front();
  if (!is_reachable(first)) {
    item.sentence += ". This happens only with " + listed_with(first.needs->settings, " and ");
  }
  std::vector<std::string> remarks;
  for (const Remark& remark : first.remarks) {
    if (!remark.words.empty() && is_dangerous(first.signature) && is_reachable(first)) {
      remarks.push_back(remark.words);
    }
  }
  item.sentence += remarks.empty() ? "." : " (" + joined(remarks, "; ") + ").";
  if (!first.advisory.empty() && first.change == Change::fixes) {
    item.sentence += " It is fixed in " + releases_that_fix(first.advisory) + ".";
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
  return SummaryItem{advisory.id, fmt::format("{} probably has the known bug {}: {}. This is based "
                                              "only on its version number, and was not tested.",
                                              upgrade.new_version.role, advisory.id,
                                              harm_of_advisory(advisory.id))};
}

std::string costs_sentence(std::span<const Cost> costs) {
  const Cost& first = costs.front();
  const bool is_gain = first.ratio() < 1;
  return fmt::format("{} costs {} (from {} to {}){}", first.what,
                     is_gain ? fmt::format("{:.0f}% less", 100 * (1 - first.ratio()))
                             : fmt::format("{:.1f} times as much", first.ratio()),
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
    return {
        untested.empty() ? "yes" : "yes, where tested",
        fmt::format("You can roll back to {} by {}.{}", from, listed_with(working, " or "), rest),
        Tone::good};
  }
  return {
      working.empty() ? "no" : "only by some methods",
      fmt::format(
          "You cannot roll back to {} by {}.{}{}", from, listed_with(failing, " or "),
          working.empty() ? "" : " You can roll back only by " + listed_with(working, " or ") + ".",
          rest),
      Tone::warn};
}

}  // namespace hllcheck::conformance
