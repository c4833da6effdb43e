#include "conformance/audit/verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "harness/base/text.hpp"
#include "harness/report/finding.hpp"

namespace hllcheck {
namespace {

using Test = bool (*)(const Signature&);

bool moves_counts(const Signature& signature) {
  return signature.kind == Kind::estimate || signature.kind == Kind::registers ||
         (signature.kind == Kind::reply && signature.command.starts_with("PFCOUNT"));
}

bool moves_values(const Signature& signature) {
  return signature.kind == Kind::registers || signature.kind == Kind::state ||
         signature.kind == Kind::bytes;
}

bool moves_replies(const Signature& signature) {
  return signature.kind == Kind::reply || signature.kind == Kind::protocol;
}

// Skipping a few cases that repeat a known failure leaves the rest meaningful; skipping many does
// not.
bool is_thorough(const Tally& tally) {
  return tally.counts_compared > 0 && tally.values_compared > 0 &&
         tally.skipped * 10 < tally.cases && !tally.stopped_early;
}

Answer answer_for(const Report& report, const Tally& tally, Answer answer, Test moves) {
  const auto changes = [&](const Finding& one) {
    return touches_valid_data(one.signature) && moves(one.signature);
  };
  const bool changed = std::any_of(report.findings.begin(), report.findings.end(), changes) ||
                       std::any_of(report.known.begin(), report.known.end(), changes);
  answer.is_good = !changed && is_thorough(tally);
  answer.answer = answer.is_good ? "unchanged" : "unknown";
  if (changed) {
    answer.answer = "changed";
  }
  return answer;
}

Answer crashes_answer(const Report& report, const Tally& tally) {
  bool any = false;
  bool on_valid_data = false;
  for (const std::vector<Finding>* findings : {&report.findings, &report.known}) {
    for (const Finding& finding : *findings) {
      if (finding.signature.is_fatal() && finding.change != Change::fixes) {
        any = true;
        on_valid_data =
            on_valid_data || is_valid_data(finding.signature.input) || !finding.given_id.empty();
      }
    }
  }
  if (!any) {
    return {"crashes", "Crashes and hangs of TO", "none",
            tally.left_out.empty() && !tally.stopped_early
                ? "none found, on valid or malformed values"
                : "none found in the cases that were run"};
  }
  return {"crashes", "Crashes and hangs of TO", "found",
          on_valid_data ? "some on valid data" : "only on input that PF commands never produce",
          false};
}

std::string data_sentence(const Answer& counts, const Answer& values) {
  if (counts.answer == "changed") {
    return values.answer == "changed" ? "counts and valid stored values change." : "counts change.";
  }
  if (values.answer == "changed") {
    return counts.is_good ? "valid stored values change, but counts do not."
                          : "valid stored values change.";
  }
  return counts.is_good
             ? "counts and valid stored values do not change."
             : "too little could be compared to say whether counts or stored values change.";
}

std::string action_sentence(std::size_t causes, bool exposed, const Report& report) {
  if (causes > 0) {
    return fmt::format(" {} to act on.", counted(causes, "cause"));
  }
  if (exposed) {
    return " TO is affected by an advisory.";
  }
  const bool only_fixes =
      std::all_of(report.findings.begin(), report.findings.end(),
                  [](const Finding& one) { return one.severity == Severity::info; });
  if (!only_fixes) {
    return " No finding reaches the --fail-on threshold.";
  }
  return report.status == Status::nothing_to_act_on ? " Nothing to act on." : "";
}

}  // namespace

void give_verdict(Report& report, const Tally& tally, std::optional<Severity> threshold,
                  bool is_whole) {
  const auto compared = [](std::size_t count, const char* noun) {
    return counted(count, noun) + " compared";
  };
  report.verdict.insert(
      report.verdict.begin(),
      {answer_for(report, tally, {"counts", "Counts", "", compared(tally.counts_compared, "count")},
                  moves_counts),
       answer_for(report, tally,
                  {"stored_values", "Valid stored values", "",
                   compared(tally.values_compared, "value") + ", byte for byte"},
                  moves_values),
       answer_for(report, tally, {"replies", "Other replies on valid data"}, moves_replies),
       crashes_answer(report, tally)});

  std::set<std::pair<std::optional<Change>, std::string>> causes;
  for (Finding& finding : report.findings) {
    finding.is_to_act_on = threshold && finding.severity <= *threshold;
    if (finding.is_to_act_on) {
      causes.emplace(finding.change, finding.cause());
    }
  }
  const std::vector<Advisory>& advisories = report.targets.back().advisories;
  const bool exposed =
      threshold && std::any_of(advisories.begin(), advisories.end(), [](const Advisory& one) {
        return one.exposure == Exposure::affected;
      });
  report.status = is_whole && is_thorough(tally) ? Status::nothing_to_act_on : Status::not_checked;
  if (!causes.empty() || exposed) {
    report.status = Status::findings;
  }
  report.headline = data_sentence(report.verdict[0], report.verdict[1]) +
                    action_sentence(causes.size(), exposed, report);
}

}  // namespace hllcheck
