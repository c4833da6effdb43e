#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/target/versions.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::conformance {
namespace {

// The rest is in the evidence.
constexpr std::size_t kMostReasons = 9;
constexpr std::size_t kMostGapsShown = 3;

void add_point(std::vector<Point>& points, Point point) {
  if (std::ranges::none_of(points,
                           [&](const Point& other) { return other.sentence == point.sentence; })) {
    points.push_back(std::move(point));
  }
}

void sort_into_lists(Upgrade& upgrade, const std::vector<Finding>& findings, bool are_accepted) {
  Decision& decision = upgrade.decision;
  for (const std::span<const Finding> cause : causes_in(findings)) {
    const Finding& lead = cause.front();
    Point point = point_of(cause, upgrade);
    point.sentence += are_accepted ? " Your baseline accepts it." : "";
    const bool is_on_old = lead.change == Change::fixes || lead.change == Change::remains;
    if (is_on_old && lead.severity == Severity::critical) {
      add_point(decision.exposed_today, point);
    }
    if (lead.change == Change::fixes) {
      add_point(decision.closes, {point.label, point.sentence, Tone::good});
    } else {
      add_point(is_on_old ? decision.stays_open : decision.brings, point);
    }
  }
}

std::string opening_for(const Finding& finding, const std::string& to) {
  if (finding.change == Change::fixes && !finding.is_of_stored_key()) {
    return finding.advisory.empty() ? "It closes a fault that you are exposed to today. "
                                    : "It closes what you are exposed to today, ";
  }
  if (!finding.change) {
    return "Today's version has this. ";
  }
  const bool names_the_version = finding.is_named() && finding.advisory.empty() &&
                                 finding.signature.field != kPastAclField &&
                                 finding.signature.kind != Kind::cost;
  if (names_the_version || finding.change == Change::changes) {
    return "";
  }
  if (finding.change == Change::remains) {
    return finding.targets.size() > 1 ? "Both versions have this. " : to + " has this. ";
  }
  return "New in " + to + ". ";
}

// Each sentence once, weightiest first.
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
    for (const std::span<const Finding> cause : causes_in(findings)) {
      const Finding& lead = cause.front();
      const Point point = point_of(cause, upgrade_);
      if (!picks(lead) || !is_in_reach(lead) || !said_.insert(point.sentence + "\n").second) {
        continue;
      }
      if (++causes_ <= kMostReasons) {
        const bool is_closed = lead.change == Change::fixes && !lead.is_of_stored_key();
        const bool is_danger = is_dangerous(lead.signature);
        add((is_closed && !is_danger ? "" : opening_for(lead, upgrade_.new_version.role)) +
                point.sentence,
            is_closed && is_danger ? Tone::good : point.tone);
      }
    }
  }

  void add_gaps() {
    const std::vector<Gap>& gaps = upgrade_.report.gaps;
    for (std::size_t i = 0; i < std::min(gaps.size(), kMostGapsShown); ++i) {
      add("Not examined. " + abridged(gap_text(gaps[i]), 300), Tone::warn);
    }
    if (gaps.size() > kMostGapsShown) {
      add("The evidence has " + counted(gaps.size() - kMostGapsShown, "more gap") + ".",
          Tone::warn);
    }
  }

  std::vector<Words> take() && {
    if (causes_ > kMostReasons) {
      add("The evidence has " + counted(causes_ - kMostReasons, "more finding") + ".", Tone::warn);
    }
    return std::move(all_);
  }

 private:
  const Upgrade& upgrade_;
  std::set<std::string> said_;
  std::vector<Words> all_;
  std::size_t causes_ = 0;
};

std::vector<Words> reasons_for(const Upgrade& upgrade) {
  const Report& report = upgrade.report;
  const std::vector<Finding>& findings = report.findings;
  const Decision& decision = upgrade.decision;
  const auto is_critical = [](const Finding& one) { return one.severity == Severity::critical; };
  Reasons reasons(upgrade);
  reasons.add_causes(findings,
                     [&](const Finding& one) { return forbids_the_upgrade(one, upgrade); });
  reasons.add_gaps();
  reasons.add_causes(findings,
                     [&](const Finding& one) { return needs_action(one) && is_critical(one); });
  reasons.add_causes(findings, is_critical);
  reasons.add_causes(report.warnings, is_critical);
  reasons.add_causes(findings, needs_action);
  if (decision.advice == Advice::hold) {
    return std::move(reasons).take();
  }
  if (std::ranges::any_of(
          findings, [](const Finding& one) { return needs_action(one) && !is_in_reach(one); })) {
    reasons.add("Your configuration must stay as it is, to keep a new fault out of reach.",
                Tone::plain);
  }
  if (!report.known.empty()) {
    reasons.add("Your baseline accepts " + counted(report.known.size(), "finding") + ".",
                Tone::plain);
  } else if (decision.advice == Advice::upgrade) {
    reasons.add("Counts and stored values stay exactly the same, and no new fault was found.",
                Tone::good);
  }
  if (upgrade.commands_alike > 0) {
    reasons.add(fmt::format("Your traffic gets the same answers, in {} on HyperLogLogs.",
                            counted(upgrade.commands_alike, "command")),
                Tone::good);
  }
  if (!upgrade.gains.empty()) {
    reasons.add("It is cheaper: " + costs_sentence(upgrade.gains) + ".", Tone::good);
  } else if (upgrade.losses.empty() && !report.costs.empty() &&
             decision.advice == Advice::upgrade && report.known.empty()) {
    reasons.add(fmt::format("None of the {} that were measured changes much.",
                            counted(report.costs.size(), "cost")),
                Tone::good);
  }
  reasons.add(decision.rollback.sentence, decision.rollback.tone);
  return std::move(reasons).take();
}

// Bugs that the configuration does not reach, and those that only a version number hints at.
Section section_outside_the_verdict(const Upgrade& upgrade, std::span<const Point> hints) {
  Section section{"Open, but not reached by your configuration"};
  std::set<std::string> said;
  for (const std::span<const Finding> cause : causes_in(upgrade.report.findings)) {
    const Finding& lead = cause.front();
    const std::string sentence = point_of(cause, upgrade).sentence;
    if (!is_in_reach(lead) && lead.change != Change::fixes && said.insert(sentence).second) {
      section.items.push_back({(lead.change == Change::remains ? "" : "New: ") + sentence});
    }
  }
  for (const Point& hint : hints) {
    section.items.push_back({hint.sentence});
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

Words labels_of(const std::vector<Point>& points, Tone tone) {
  std::vector<std::string> labels;
  for (const Point& point : points) {
    tone = point.tone == Tone::bad ? Tone::bad : tone;
    if (!contains(labels, point.label)) {
      labels.push_back(point.label);
    }
  }
  return labels.empty() ? Words("nothing found", Tone::faint) : Words(joined(labels, ", "), tone);
}

Tone tone_of_advice(Advice advice) {
  return std::array{Tone::good, Tone::warn, Tone::warn, Tone::bad}.at(
      static_cast<std::size_t>(advice));
}

}  // namespace

void decide(Upgrade& upgrade, std::span<const Advisory> advisories, const Scope& scope) {
  constexpr std::array kHeadlines{"upgrade from {} to {}.",
                                  "prepare first, then move from {} to {}.",
                                  "unknown. The move from {} to {} was not examined in full.",
                                  "hold. Do not move from {} to {}."};
  Report& report = upgrade.report;
  Decision& decision = upgrade.decision;
  decision.advice = advice_for(upgrade);
  sort_into_lists(upgrade, report.findings, false);
  sort_into_lists(upgrade, report.known, true);
  for (const std::span<const Finding> cause : causes_in(report.warnings)) {
    if (cause.front().severity == Severity::critical) {
      add_point(decision.exposed_today, point_of(cause, upgrade));
    }
  }
  std::vector<Point> hints;
  for (const Advisory& advisory : advisories) {
    if (const std::optional<Point> hint = hinted_point(advisory, upgrade)) {
      decision.stays_open.push_back(*hint);
      if (advisory.id == kHugeElementAdvisory) {  // the limits keep it out, or it would be tried
        hints.push_back(*hint);
      }
    }
  }
  decision.rollback = rollback_point(upgrade);
  decision.reasons = reasons_for(upgrade);
  decision.steps = steps_for(upgrade, scope.has_read_keys);

  report.headline =
      fmt::format(fmt::runtime(kHeadlines.at(static_cast<std::size_t>(decision.advice))),
                  upgrade.old_version.role, upgrade.new_version.role);
  report.tone = tone_of_advice(decision.advice);
  report.reasons = decision.reasons;
  report.scope = scope.text;
  report.sections = {{"What to do", {}, true}, section_outside_the_verdict(upgrade, hints)};
  for (const std::string& step : decision.steps) {
    report.sections.front().items.push_back({step});
  }
  if (report.sections.back().items.empty()) {
    report.sections.pop_back();
  }
}

std::size_t best_of(std::span<const Upgrade> upgrades) {
  const auto rank = [](const Upgrade& upgrade) {
    const std::vector<Finding>& findings = upgrade.report.findings;
    const auto is_left = [](const Finding& one) {
      return one.change != Change::fixes && one.severity == Severity::critical;
    };
    return std::tuple(upgrade.decision.advice, std::ranges::any_of(findings, is_left),
                      !upgrade.ways_that(Result::failed, false).empty(),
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

void compare_new_versions(std::span<Upgrade> upgrades, std::size_t best) {
  Table table{"The candidates",
              {"candidate", "advice", "closes", "brings", "keeps open", "rolls back"}};
  for (const Upgrade& upgrade : upgrades) {
    const Decision& decision = upgrade.decision;
    const bool is_taken = &upgrade == &upgrades[best] && decision.advice < Advice::unknown;
    table.rows.push_back({{upgrade.new_version.role, is_taken ? Tone::strong : Tone::plain},
                          {std::string(name(decision.advice)) + (is_taken ? ": take this one" : ""),
                           tone_of_advice(decision.advice)},
                          labels_of(decision.closes, Tone::good),
                          labels_of(decision.brings, Tone::plain),
                          labels_of(decision.stays_open, Tone::plain),
                          {decision.rollback.label, decision.rollback.tone}});
  }
  Report& report = upgrades[best].report;
  report.headline += fmt::format(" It is the best of {} candidates.", upgrades.size());
  report.choices = std::move(table);
}

}  // namespace hllcheck::conformance
