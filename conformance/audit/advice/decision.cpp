#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/target/versions.hpp"

namespace hllcheck::conformance {
namespace {

// Any further reasons and gaps are left to the evidence.
constexpr std::size_t kMostReasons = 9;
constexpr std::size_t kMostGapsShown = 3;

void add_summary(std::vector<SummaryItem>& items, SummaryItem item) {
  if (!contains(mapped(items, &SummaryItem::sentence), item.sentence)) {
    items.push_back(std::move(item));
  }
}

void sort_into_lists(Upgrade& upgrade, const std::vector<Finding>& findings, bool are_accepted) {
  Decision& decision = upgrade.decision;
  for (const std::span<const Finding> cause : bugs_in(findings)) {
    const Finding& first = cause.front();
    SummaryItem item = summary_of(cause, upgrade);
    item.sentence += are_accepted ? " Your baseline accepts it." : "";
    const bool is_on_old = first.change == Change::fixes || first.change == Change::remains;
    if (is_on_old && is_critical(first)) {
      add_summary(decision.exposed_today, item);
    }
    if (first.change == Change::fixes) {
      add_summary(decision.closes, {item.label, item.sentence, Tone::good});
    } else {
      add_summary(is_on_old ? decision.stays_open : decision.brings, item);
    }
  }
}

std::string opening_of_remaining(const Finding& finding, const std::string& to) {
  return finding.targets.size() > 1 ? "In both versions: " : "In " + to + ": ";
}

std::string opening_for(const Finding& finding, const std::string& to) {
  if (finding.change == Change::fixes && !finding.is_of_stored_key()) {
    return finding.advisory.empty() ? "The upgrade fixes a bug that affects you now: "
                                    : "The upgrade fixes ";
  }
  if (!finding.change) {
    return "The old version has this bug: ";
  }
  const bool names_the_version = finding.is_named() && finding.advisory.empty() &&
                                 finding.signature.field != kPastAclField &&
                                 finding.signature.kind != Kind::cost;
  if (names_the_version || finding.change == Change::changes) {
    return "";
  }
  if (finding.change == Change::remains) {
    return opening_of_remaining(finding, to);
  }
  return "New in " + to + ": ";
}

// A key that did crash a server needs no second line which says that it can.
bool did_crash_a_server(std::span<const Finding> cause, std::span<const Finding> findings) {
  return cause.front().id == "data.can-crash" &&
         std::ranges::all_of(cause, [&](const Finding& one) {
           return std::ranges::any_of(findings, [&](const Finding& other) {
             return other.id == "data.kills" && other.evidence.key == one.evidence.key;
           });
         });
}

// Collects the reasons for the advice, most important first and each only once.
class Reasons {
 public:
  explicit Reasons(const Upgrade& upgrade) : upgrade_(upgrade) {}

  void add(const std::string& text, Tone tone) {
    if (said_.insert(text).second) {
      all_.emplace_back(text, tone);
    }
  }

  void add_causes(std::span<const Finding> findings,
                  const std::function<bool(const Finding&)>& picks) {
    for (const std::span<const Finding> cause : bugs_in(findings)) {
      const Finding& first = cause.front();
      const SummaryItem item = summary_of(cause, upgrade_);
      const bool is_picked = std::ranges::any_of(
          cause, [&](const Finding& one) { return picks(one) && is_reachable(one); });
      if (!is_picked || did_crash_a_server(cause, findings) ||
          !summaries_.insert(item.sentence).second) {
        continue;
      }
      if (summaries_.size() <= kMostReasons) {
        const bool is_closed = first.change == Change::fixes && !first.is_of_stored_key();
        const bool is_danger = is_dangerous(first.signature);
        add((is_closed && !is_danger ? "" : opening_for(first, upgrade_.new_version.role)) +
                item.sentence,
            is_closed && is_danger ? Tone::good : item.tone);
      }
    }
  }

  void add_gaps() {
    const std::vector<Gap>& gaps = upgrade_.report.gaps;
    for (std::size_t i = 0; i < std::min(gaps.size(), kMostGapsShown); ++i) {
      add("Not examined: " + abridged(gap_text(gaps[i]), 300), Tone::warn);
    }
    if (gaps.size() > kMostGapsShown) {
      add("--verbose lists " + counted(gaps.size() - kMostGapsShown, "more part") +
              " that could not be examined.",
          Tone::warn);
    }
  }

  std::vector<Words> take() && {
    if (summaries_.size() > kMostReasons) {
      add("--verbose lists " + counted(summaries_.size() - kMostReasons, "more finding") + ".",
          Tone::warn);
    }
    return std::move(all_);
  }

 private:
  const Upgrade& upgrade_;
  std::set<std::string> said_;
  std::set<std::string> summaries_;
  std::vector<Words> all_;
};

// Every verdict has this line, unless a finding among its reasons says that counts change.
Words counts_line(const Upgrade& upgrade) {
  if (upgrade.count_changes == Presence::unknown) {
    return {"The audit could not determine whether counts change.", Tone::warn};
  }
  if (upgrade.count_changes == Presence::present) {
    const CountShifts& shifts = upgrade.shifts.any() ? upgrade.shifts : upgrade.own_shifts;
    return {"Counts change" + (shifts.any() ? ", " + shift_text(shifts.overall()) : "") + ".",
            Tone::warn};
  }
  return {upgrade.value_changes == Presence::absent
              ? "Counts and stored values stay exactly the same for the same elements."
              : "Counts stay exactly the same for the same elements.",
          Tone::good};
}

std::vector<Words> reasons_for(const Upgrade& upgrade) {
  const Report& report = upgrade.report;
  const std::vector<Finding>& findings = report.findings;
  const Decision& decision = upgrade.decision;
  Reasons reasons(upgrade);
  reasons.add_causes(findings,
                     [&](const Finding& one) { return forbids_the_upgrade(one, upgrade); });
  reasons.add_gaps();
  reasons.add_causes(findings,
                     [](const Finding& one) { return needs_action(one) && is_critical(one); });
  reasons.add_causes(findings, is_critical);
  reasons.add_causes(report.warnings, is_critical);
  reasons.add_causes(findings, needs_action);
  const Words counts = counts_line(upgrade);
  reasons.add(counts.text, counts.tone);
  if (decision.advice == Advice::hold) {
    return std::move(reasons).take();
  }
  const std::vector<Finding> unclear_costs = filtered(
      report.warnings, [](const Finding& one) { return one.signature.kind == Kind::cost; });
  if (!unclear_costs.empty()) {
    const std::size_t others = unclear_costs.size() - 1;
    reasons.add(
        "Warning: " + unclear_costs.front().title + "." +
            (others == 0 ? "" : " --verbose lists " + counted(others, "more uncertain cost") + "."),
        Tone::warn);
  }
  if (!report.known.empty()) {
    reasons.add("Your baseline accepts " + counted(report.known.size(), "finding") + ".",
                Tone::plain);
  }
  if (upgrade.matching_commands > 0) {
    reasons.add(
        fmt::format("Both versions give the same replies to your traffic ({} on HyperLogLogs).",
                    counted(upgrade.matching_commands, "command")),
        Tone::good);
  }
  if (!upgrade.gains.empty()) {
    reasons.add("The new version is more efficient: " + costs_sentence(upgrade.gains) + ".",
                Tone::good);
  } else if (upgrade.losses.empty() && unclear_costs.empty() && !report.costs.empty() &&
             decision.advice == Advice::upgrade && report.known.empty()) {
    reasons.add(fmt::format("Speed and memory use stay about the same ({}).",
                            counted(report.costs.size(), "measurement")),
                Tone::good);
  }
  reasons.add(decision.rollback.sentence, decision.rollback.tone);
  return std::move(reasons).take();
}

// What no client can reach, what only PFDEBUG shows, and what only a version number hints at.
Section section_outside_the_verdict(const Upgrade& upgrade, std::span<const Advisory> advisories) {
  Section section{"Also found, but not affecting the verdict"};
  std::vector<std::string> lines;
  for (const std::span<const Finding> cause : bugs_in(upgrade.report.findings)) {
    const Finding& first = cause.front();
    if (first.change == Change::fixes || std::ranges::any_of(cause, needs_action)) {
      continue;
    }
    // Crashes that need the same settings are one thing for the user to avoid.
    const auto has_its_like = [&](Change change) {
      return std::ranges::any_of(upgrade.report.findings, [&](const Finding& other) {
        return other.change == change && other.signature.is_fatal() && first.signature.is_fatal() &&
               !is_reachable(other) && !is_reachable(first) &&
               other.needs->settings == first.needs->settings && other.advisory == first.advisory;
      });
    };
    const std::string sentence = summary_of(cause, upgrade).sentence;
    const std::string& to = upgrade.new_version.role;
    if (first.change != Change::breaks) {
      const bool remains = first.change == Change::remains;
      add_once(lines, (remains ? opening_of_remaining(first, to) : "") + sentence +
                          (remains && has_its_like(Change::breaks)
                               ? " In that situation, " + to +
                                     " also crashes on some inputs that the old version survives."
                               : ""));
    } else if (!has_its_like(Change::remains)) {
      add_once(lines,
               is_only_in_pfdebug(first) ? sentence : fmt::format("New in {}: {}", to, sentence));
    }
  }
  extend(lines, upgrade.asides);
  section.items.assign(lines.begin(), lines.end());
  for (const Advisory& advisory : advisories) {
    // The configured limits keep a huge element out, or else it would have been tried.
    if (const auto hint = version_hint(advisory, upgrade);
        hint && advisory.id == kHugeElementAdvisory) {
      section.items.push_back({hint->sentence});
    }
  }
  return section;
}

Advice advice_for(const Upgrade& upgrade) {
  const std::vector<Finding>& findings = upgrade.report.findings;
  if (std::ranges::any_of(findings,
                          [&](const Finding& one) { return forbids_the_upgrade(one, upgrade); })) {
    return Advice::hold;
  }
  if (!upgrade.report.gaps.empty() || upgrade.comparison.result() != Result::passed) {
    return Advice::unknown;
  }
  return std::ranges::any_of(findings, needs_action) ? Advice::prepare_first : Advice::upgrade;
}

Words labels_of(const std::vector<SummaryItem>& items, Tone tone) {
  std::vector<std::string> labels;
  for (const SummaryItem& item : items) {
    tone = item.tone == Tone::bad ? Tone::bad : tone;
    add_once(labels, item.label);
  }
  return labels.empty() ? Words("none found", Tone::faint) : Words(joined(labels, ", "), tone);
}

Tone tone_of_advice(Advice advice) {
  return std::array{Tone::good, Tone::warn, Tone::warn, Tone::bad}.at(
      static_cast<std::size_t>(advice));
}

}  // namespace

void decide(Upgrade& upgrade, std::span<const Advisory> advisories) {
  constexpr std::array kHeadlines{"upgrade. You can upgrade from {} to {}.",
                                  "prepare first, then upgrade from {} to {}.",
                                  "unknown. The audit of the upgrade from {} to {} is incomplete.",
                                  "hold. Do not upgrade from {} to {}."};
  Report& report = upgrade.report;
  Decision& decision = upgrade.decision;
  decision.advice = advice_for(upgrade);
  sort_into_lists(upgrade, report.findings, false);
  sort_into_lists(upgrade, report.known, true);
  for (const std::span<const Finding> cause : bugs_in(report.warnings)) {
    if (is_critical(cause.front())) {
      add_summary(decision.exposed_today, summary_of(cause, upgrade));
    }
  }

  for (const Advisory& advisory : advisories) {
    if (const std::optional<SummaryItem> hint = version_hint(advisory, upgrade)) {
      decision.stays_open.push_back(*hint);
    }
  }
  decision.rollback = rollback_summary(upgrade);
  decision.reasons = reasons_for(upgrade);

  report.headline =
      fmt::format(fmt::runtime(kHeadlines.at(static_cast<std::size_t>(decision.advice))),
                  upgrade.old_version.role, upgrade.new_version.role);
  report.tone = tone_of_advice(decision.advice);
  report.reasons = decision.reasons;
  report.steps = steps_for(upgrade);
  report.sections = {stopgap_section(upgrade, false),
                     decision.advice == Advice::hold ? Section{} : stopgap_section(upgrade, true),
                     section_outside_the_verdict(upgrade, advisories)};
}

std::size_t best_of(std::span<const Upgrade> upgrades) {
  const auto rank = [](const Upgrade& upgrade) {
    const std::vector<Finding>& findings = upgrade.report.findings;
    const auto is_left = [](const Finding& one) {
      return one.change != Change::fixes && is_critical(one);
    };
    return std::tuple(upgrade.decision.advice, std::ranges::any_of(findings, is_left),
                      !upgrade.methods_that(Result::failed, false).empty(),
                      upgrade.decision.brings.size(), upgrade.decision.stays_open.size());
  };
  const auto line_of = [](const std::string& release) {
    return release.substr(0, release.rfind('.'));
  };
  std::size_t best = 0;
  for (std::size_t i = 1; i < upgrades.size(); ++i) {
    const std::string& taken = upgrades[best].new_version.release;
    const std::string& release = upgrades[i].new_version.release;
    const bool is_newer = line_of(release) == line_of(taken) && is_older(taken, release);
    if (rank(upgrades[i]) < rank(upgrades[best]) ||
        (rank(upgrades[i]) == rank(upgrades[best]) && is_newer)) {
      best = i;
    }
  }
  return best;
}

void compare_new_versions(std::span<const Upgrade> upgrades, std::span<const std::string> names,
                          std::size_t best, Report& report) {
  Table table{"The new versions compared",
              {"version", "advice", "problems fixed", "new problems", "remaining problems",
               "can roll back"}};
  for (const Upgrade& upgrade : upgrades) {
    const Decision& decision = upgrade.decision;
    const bool is_taken = &upgrade == &upgrades[best] && decision.advice < Advice::unknown;
    table.rows.push_back({{names[table.rows.size()], is_taken ? Tone::strong : Tone::plain},
                          {std::string(name(decision.advice)) + (is_taken ? " (recommended)" : ""),
                           tone_of_advice(decision.advice)},
                          labels_of(decision.closes, Tone::good),
                          labels_of(decision.brings, Tone::plain),
                          labels_of(decision.stays_open, Tone::plain),
                          {decision.rollback.label, decision.rollback.tone}});
  }
  report.headline +=
      upgrades[best].decision.advice < Advice::unknown
          ? fmt::format(" It is the best of the {} new versions.", upgrades.size())
          : fmt::format(" None of the {} new versions can be recommended.", upgrades.size());
  report.choices = std::move(table);
}

}  // namespace hllcheck::conformance
