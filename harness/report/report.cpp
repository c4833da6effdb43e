#include "harness/report/report.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/report/calls.hpp"
#include "harness/system/digest.hpp"

namespace hllcheck::harness {
namespace {

const std::time_t kStartOfRun = std::time(nullptr);

}  // namespace

Report::Report(std::string of_command) : command(std::move(of_command)) {}
Report::Report(const Report& other) = default;
Report::Report(Report&& other) noexcept = default;
Report& Report::operator=(const Report& other) = default;
Report& Report::operator=(Report&& other) noexcept = default;
Report::~Report() = default;

TargetReport describe_target(const Subject& subject) {
  const TargetFacts& facts = subject.facts();
  return {facts.name, facts.version, subject.profile_name(), {}, sha256_of_file(facts.program)};
}

Tone tone_of(Status status) {
  return std::array{Tone::good, Tone::bad, Tone::bad, Tone::warn}.at(
      static_cast<std::size_t>(status));
}

Tone tone_of(Result result) {
  return std::array{Tone::good, Tone::bad, Tone::faint, Tone::warn}.at(
      static_cast<std::size_t>(result));
}

Tone tone_of(Exposure exposure) {
  return std::array{Tone::bad, Tone::good, Tone::warn}.at(static_cast<std::size_t>(exposure));
}

Tone tone_of(const Finding& finding) {
  if (finding.change == Change::fixes && !finding.is_of_stored_key()) {
    return Tone::good;
  }
  return std::array{Tone::bad, Tone::bad, Tone::warn, Tone::warn, Tone::faint}.at(
      static_cast<std::size_t>(finding.severity));
}

std::string full_title(const Finding& finding) {
  return (finding.advisory.empty() ? "" : finding.advisory + ": ") + finding.title +
         (finding.fixed_in.empty() ? "" : ". It is fixed in " + finding.fixed_in);
}

std::string circumstances_of(const Finding& finding) {
  std::vector<std::string> parts;
  if (finding.evidence.occurrences > 1) {
    parts.push_back("seen in " + counted(finding.evidence.occurrences, "case"));
  }
  if (finding.targets.size() > 1 && !finding.change && finding.actual.who != "both") {
    parts.push_back("on " + joined(finding.targets, ", "));
  }
  for (const Remark& remark : finding.remarks) {
    if (!remark.words.empty()) {
      parts.push_back(remark.words);
    }
  }
  if (!finding.evidence.confirmed) {
    parts.emplace_back(finding.evidence.was_tried_again
                           ? "did not reproduce on a freshly started server"
                           : "hllcheck could not try to reproduce it");
  }
  return parts.empty() ? "" : "(" + joined(parts, "; ") + ")";
}

std::string needs_text(const Finding& finding) {
  if (!finding.needs) {
    return "";
  }
  const Needs& needs = *finding.needs;
  const std::string settings = listed_with(needs.settings, " and ");
  if (needs.commands.empty()) {
    return needs.is_reachable ? "" : "This happens only with " + settings + ".";
  }
  const bool only_pf = std::ranges::all_of(
      needs.commands, [](const std::string& one) { return is_pf_command({one}); });
  return fmt::format(
      "Triggering this bug requires {}{}{}.{}{}", only_pf ? "only " : "",
      listed_with(needs.commands, " and "), settings.empty() ? "" : ", with " + settings,
      only_pf || !finding.evidence.has_case()
          ? ""
          : " hllcheck could not trigger it with PF commands alone.",
      needs.is_reachable ? "" : " No client can trigger it under the audited configuration.");
}

Item remedy_item(const Remedy& remedy) {
  return {Words(remedy.text + (remedy.verified ? " (Verified on a test server.)" : ""),
                remedy.verified ? Tone::good : Tone::plain),
          remedy.shell_commands};
}

std::string key_text(std::string_view key) {
  const bool is_plain = !key.empty() && !key.starts_with('"') && trimmed(key) == key &&
                        printable(key) == key &&
                        key.find_first_of("\n\t") == std::string_view::npos;
  return is_plain ? std::string(key) : quote(key);
}

std::string place_of_key(const Finding& finding) {
  const KeyPlace key = finding.evidence.key.value_or(KeyPlace{});
  return abridged(key_text(key.name), 200) +
         (key.database == 0 ? "" : fmt::format(" (database {})", key.database));
}

std::string evidence_text(const Finding& finding) {
  const Evidence& evidence = finding.evidence;
  if (evidence.is_of_calls) {
    return calls_text(evidence.shown_by.content, evidence.step);
  }
  return evidence.has_case() ? to_text(evidence.shown_by) : evidence.dialogue;
}

std::string finding_text(const Finding& finding) {
  std::string text = full_title(finding) + "\n";
  if (finding.is_of_stored_key()) {
    text += "key: " + place_of_key(finding) + "\n";
  }
  for (const Side* side : {&finding.expected, &finding.actual}) {
    text += side->who + ": " + side->what + "\n";
  }
  text += finding.needs ? needs_text(finding) + "\n" : "";
  for (const Remedy& remedy : finding.remedies) {
    text += remedy_item(remedy).plain_text() + "\n";
    if (remedy.stopgap && !remedy.stopgap->commands.empty()) {
      text += fmt::format("{}\nTo undo it:\n{}\n{}\n", joined(remedy.stopgap->commands, "\n"),
                          joined(remedy.stopgap->undo, "\n"), kHowToApplyStopgaps);
    }
  }
  return printable(text + "\n" + abridged(evidence_text(finding), 20000) + finding.evidence.log);
}

std::string gap_text(const Gap& gap) { return gap.what + ": " + as_sentence(gap.why); }

std::int64_t start_of_run() { return kStartOfRun; }

std::string time_text(std::int64_t seconds) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(seconds));
}

std::string amount_text(double amount) {
  return amount < 10 ? fmt::format("{:.2f}", amount)
                     : grouped(static_cast<std::uint64_t>(std::llround(amount)));
}

Table cost_table(std::span<const Cost> costs, const std::string& from, const std::string& to) {
  Table table{"Costs", {"operation", from, to, "unit", "ratio"}};
  for (const Cost& cost : costs) {
    const Tone tone = cost.has_risen() ? Tone::bad : (cost.has_fallen() ? Tone::good : Tone::plain);
    table.rows.push_back({cost.what,
                          amount_text(cost.from),
                          amount_text(cost.to),
                          cost.unit,
                          {fmt::format("{:.2f}", cost.ratio()), tone}});
  }
  return table;
}

}  // namespace hllcheck::harness
