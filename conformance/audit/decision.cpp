#include "conformance/audit/decision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/audit/points.hpp"
#include "conformance/audit/remedies.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

// The advice does not bend to --fail-on.
bool needs_action(const Finding& finding) { return is_to_act_on(finding, Severity::low); }

bool is_in_reach(const Finding& finding) { return !finding.needs || finding.needs->is_reachable; }

// Whether no preparation would make the move safe.
bool forbids_the_move(const Finding& finding, const Move& move) {
  if (finding.change == Change::fixes || finding.change == Change::remains ||
      !is_in_reach(finding) || is_by_design(finding)) {
    return false;
  }
  if (finding.signature.kind == Kind::migration) {
    return !finding.needs && ways_that(Result::passed, move, true).empty();
  }
  return !finding.is_of_stored_key() && finding.severity <= Severity::high;
}

void add_point(std::vector<Point>& points, Point point) {
  if (std::none_of(points.begin(), points.end(),
                   [&](const Point& other) { return other.sentence == point.sentence; })) {
    points.push_back(std::move(point));
  }
}

void sort_into_lists(Move& move, const std::vector<Finding>& findings, bool are_accepted) {
  Decision& decision = move.decision;
  for (const std::span<const Finding> cause : causes_in(findings)) {
    const Finding& lead = cause.front();
    Point point = point_of(cause, move);
    point.sentence += are_accepted ? " Your baseline accepts it." : "";
    const bool is_there_today = lead.change == Change::fixes || lead.change == Change::remains;
    point.remedies = lead.remedies;
    if (is_there_today && lead.severity == Severity::critical) {
      add_point(decision.exposed_today, point);
      point.remedies.clear();
    }
    if (lead.change == Change::fixes) {
      add_point(decision.closes, {point.label, point.sentence, Tone::good});
    } else {
      add_point(is_there_today ? decision.stays_open : decision.brings, point);
    }
  }
}

std::string opening_for(const Finding& finding, const std::string& to) {
  const bool names_the_version =
      finding.is_named() && finding.advisory.empty() && finding.signature.field != kPastAclField;
  if (names_the_version || finding.change == Change::changes) {
    return "";
  }
  if (finding.change == Change::remains) {
    return finding.targets.size() > 1 ? "Both versions have this. " : to + " has this. ";
  }
  return "New in " + to + ". ";
}

// No sentence and no remedy in `said` is repeated.
void add_reason_for(std::span<const Finding> cause, Move& move, const std::string& to,
                    std::set<std::string>& said) {
  const Finding& lead = cause.front();
  const Point point = point_of(cause, move);
  const std::string opening = opening_for(lead, to);
  if (!said.insert(opening + point.sentence).second) {
    return;
  }
  if (lead.change == Change::fixes && !lead.is_of_stored_key()) {
    const char* closes = lead.advisory.empty() ? "It closes a fault. " : "It closes ";
    move.decision.reasons.emplace_back(closes + point.sentence, Tone::good);
    return;
  }
  const bool says_how = move.decision.advice == Advice::prepare_first && !lead.remedies.empty() &&
                        said.insert(lead.remedies.front().text).second;
  move.decision.reasons.emplace_back(
      opening + point.sentence + (says_how ? " " + lead.remedies.front().text : ""), point.tone);
}

// What cannot be got round comes first, and what needs an odd setting last.
void give_reasons(Move& move, const std::string& to) {
  Decision& decision = move.decision;
  const auto add_reason = [&](std::string text, Tone tone) {
    decision.reasons.emplace_back(std::move(text), tone);
  };
  std::set<std::string> said;
  const auto add_causes = [&](const std::function<bool(const Finding&)>& picks) {
    for (const std::span<const Finding> cause : causes_in(move.report.findings)) {
      if (picks(cause.front())) {
        add_reason_for(cause, move, to, said);
      }
    }
  };
  const auto needs_odd_setting = [](const Finding& one) {
    return one.signature.is_fatal() && !is_in_reach(one);
  };
  const auto is_danger_closed = [](const Finding& one) {
    return one.change == Change::fixes && one.severity == Severity::critical;
  };
  add_causes([&](const Finding& one) { return forbids_the_move(one, move); });
  if (!move.report.gaps.empty()) {
    const std::size_t more = move.report.gaps.size() - 1;
    add_reason(
        "Not examined. " + abridged(gap_text(move.report.gaps.front()), 300) +
            (more > 0 ? fmt::format(" There {} {} more below.", more == 1 ? "is" : "are", more)
                      : ""),
        Tone::warn);
  }
  add_causes(
      [&](const Finding& one) { return needs_action(one) && one.severity == Severity::critical; });
  add_causes(is_danger_closed);
  if (decision.advice != Advice::hold) {
    const auto is_plain = [&](const Finding& one) {
      return needs_action(one) && !needs_odd_setting(one);
    };
    add_causes([&](const Finding& one) {
      return is_plain(one) && (is_dangerous(one.signature) || one.severity <= Severity::high);
    });
    if (decision.advice == Advice::upgrade && move.report.known.empty()) {
      add_reason("Counts and stored values stay exactly the same, and no new fault was found.",
                 Tone::good);
    }
    add_reason(decision.rollback.sentence, decision.rollback.tone);
    add_causes(is_plain);
    add_causes([&](const Finding& one) { return needs_action(one) && needs_odd_setting(one); });
  }
}

Section section_of(std::string title, const std::vector<Point>& points, const char* if_none) {
  Section section{std::move(title)};
  for (const Point& point : points) {
    section.items.push_back({{point.sentence, point.tone}, point.remedies});
  }
  if (points.empty()) {
    section.items.push_back({{if_none, Tone::faint}});
  }
  return section;
}

Words labels_of(const std::vector<Point>& points, Tone tone) {
  std::vector<std::string> labels;
  for (const Point& point : points) {
    tone = point.tone == Tone::bad ? Tone::bad : tone;
    if (std::find(labels.begin(), labels.end(), point.label) == labels.end()) {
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

void decide(Move& move, std::span<const Subject> subjects, const std::string& scope) {
  Report& report = move.report;
  Decision& decision = move.decision;
  const std::string& from = subjects[kFrom].role;
  const std::string& to = subjects[move.to].role;
  const std::vector<Finding>& findings = report.findings;
  if (std::any_of(findings.begin(), findings.end(),
                  [&](const Finding& one) { return forbids_the_move(one, move); })) {
    decision.advice = Advice::hold;
    report.headline = fmt::format("hold. Do not move from {} to {}.", from, to);
  } else if (!report.gaps.empty()) {
    decision.advice = Advice::unknown;
    report.headline =
        fmt::format("unknown. The move from {} to {} was not examined in full.", from, to);
  } else if (std::any_of(findings.begin(), findings.end(), needs_action)) {
    decision.advice = Advice::prepare_first;
    report.headline = fmt::format("prepare first, then move from {} to {}.", from, to);
  } else {
    decision.advice = Advice::upgrade;
    report.headline = fmt::format("upgrade from {} to {}.", from, to);
  }
  sort_into_lists(move, report.findings, false);
  sort_into_lists(move, report.known, true);
  decision.rollback = rollback_point(move, from);
  give_reasons(move, to);

  const bool tried_triggers = subjects[kFrom].facts().is_ours;
  const char* nothing =
      report.gaps.empty() ? "Nothing was found." : "Nothing was found in what could be examined.";
  report.tone = tone_of_advice(decision.advice);
  report.reasons = decision.reasons;
  report.scope = scope;
  report.sections = {
      section_of("What you are exposed to today", decision.exposed_today,
                 tried_triggers ? nothing
                                : "Not tested: a running server gets nothing that could harm it."),
      section_of("What the move closes", decision.closes, nothing),
      section_of("What it brings", decision.brings, nothing),
      section_of("What stays open", decision.stays_open, nothing),
      section_of("Whether you can go back", {decision.rollback}, "")};
}

std::size_t best_of(std::span<const Move> moves) {
  const auto rank = [](const Move& move) {
    const std::vector<Finding>& findings = move.report.findings;
    const auto is_left = [](const Finding& one) {
      return one.change != Change::fixes && one.severity == Severity::critical;
    };
    return std::tuple(move.decision.advice, std::any_of(findings.begin(), findings.end(), is_left),
                      !ways_that(Result::failed, move, false).empty(), move.decision.brings.size(),
                      move.decision.stays_open.size());
  };
  return static_cast<std::size_t>(
      std::min_element(moves.begin(), moves.end(),
                       [&](const Move& a, const Move& b) { return rank(a) < rank(b); }) -
      moves.begin());
}

void compare_candidates(std::span<Move> moves, std::size_t best,
                        std::span<const Subject> subjects) {
  Table table{"The candidates",
              {"candidate", "advice", "closes", "brings", "keeps open", "rolls back"}};
  for (const Move& move : moves) {
    const Decision& decision = move.decision;
    const bool is_taken = &move == &moves[best] && decision.advice < Advice::unknown;
    table.rows.push_back({{subjects[move.to].role, is_taken ? Tone::strong : Tone::plain},
                          {std::string(name(decision.advice)) + (is_taken ? ": take this one" : ""),
                           tone_of_advice(decision.advice)},
                          labels_of(decision.closes, Tone::good),
                          labels_of(decision.brings, Tone::plain),
                          labels_of(decision.stays_open, Tone::plain),
                          {decision.rollback.label, decision.rollback.tone}});
  }
  Report& report = moves[best].report;
  report.headline += fmt::format(" It is the best of {} candidates.", moves.size());
  report.choices = std::move(table);
}

}  // namespace hllcheck
