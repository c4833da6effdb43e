#include "harness/triage/causes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace hllcheck::harness {
namespace {

// Shared by signatures that differ only in the command, or in the encoding of valid data,
// unless what crashed tells them apart.
std::string own_cause(const Finding& finding) {
  const Signature& signature = finding.signature;
  if (const CrashState state = crash_state_of(finding);
      state.is_distinctive() && !finding.is_of_stored_key()) {
    return cause_named_after(state);
  }
  if (signature.kind == Kind::law) {
    return finding.id;
  }
  if (finding.is_named() &&
      !(signature.is_failure() && signature.input != hll::InputClass::unknown)) {
    return finding.id;
  }
  const std::string_view input =
      is_valid_data(signature.input) ? "valid" : hll::name(signature.input);
  return std::string(name(signature.kind)) + "." + std::string(input) +
         (signature.field.empty() ? "" : "." + signature.field);
}

// The plainest finding of a cause: on valid data, with the smallest case.
auto plainness(const Finding& one) {
  const Evidence& evidence = one.evidence;
  return std::tuple(one.severity, !evidence.confirmed, !evidence.has_case(), depth_of_law(one),
                    !is_valid_data(one.signature.input), one.signature.command == "PFDEBUG",
                    evidence.shown_by.content.steps.size(),
                    std::tie(one.id, one.targets, evidence.key));
}

// A requirement's case keeps the commands that the requirement is about. If a case with fewer
// commands goes wrong at the same command, the others played no part. That does not hold with SET,
// since two stored values may be misread for different reasons.
bool goes_wrong_without_the_rest(const Finding& plain, const Finding& other) {
  const auto label = [](const Step& step) {
    return step[0].bytes() + (step[0].bytes() == "PFCOUNT" && step.size() > 2 ? " union" : "");
  };
  const auto labels = [&](const Case& whole) {
    std::set<std::string> all;
    std::transform(whole.steps.begin(), whole.steps.end(), std::inserter(all, all.end()), label);
    return all;
  };
  const Case& small = plain.evidence.shown_by.content;
  const Case& large = other.evidence.shown_by.content;
  const std::set<std::string> fewer = labels(small);
  const std::set<std::string> more = labels(large);
  const bool is_alike = plain.signature.kind == Kind::estimate
                            ? extent_of(small).arguments <= extent_of(large).arguments
                            : plain.signature.kind == Kind::reply &&
                                  plain.expected.what == other.expected.what &&
                                  plain.actual.what == other.actual.what;
  return is_alike && plain.is_named() && other.is_named() && small.circumstances.empty() &&
         !more.contains("SET") && plain.remedies.empty() && other.remedies.empty() &&
         std::includes(more.begin(), more.end(), fewer.begin(), fewer.end()) &&
         label(small.steps[std::min(plain.evidence.step, small.steps.size() - 1)]) ==
             label(large.steps[std::min(other.evidence.step, large.steps.size() - 1)]);
}

bool explains(const Finding& plain, const Finding& other) {
  const Signature& its = other.signature;
  if (plain.signature.kind != its.kind || plain.change != other.change ||
      plain.targets != other.targets || other.is_of_stored_key()) {
    return false;
  }
  if (its.kind == Kind::law) {
    return one_bug_breaks_both(plain, other);
  }
  const auto refuses_valid_data = [](const Signature& one) {
    return one.field == kAcceptanceField && is_valid_data(one.input);
  };
  if (refuses_valid_data(its) && refuses_valid_data(plain.signature) &&
      its.command == plain.signature.command) {
    return true;
  }
  if (!its.is_failure()) {  // several requirements may shrink to one case
    return plain.evidence.has_case() && other.evidence.has_case() &&
           ((plain.evidence.shown_by.content == other.evidence.shown_by.content &&
             plain.evidence.step == other.evidence.step) ||
            goes_wrong_without_the_rest(plain, other));
  }
  // Crashes with a stack or an assertion share a cause only if they share a crash state.
  if (crash_state_of(plain).is_distinctive() || crash_state_of(other).is_distinctive()) {
    return false;
  }
  // What needs a circumstance cannot explain what occurs without it.
  const Circumstances& required = plain.evidence.shown_by.content.circumstances;
  if (!required.empty() && required != other.evidence.shown_by.content.circumstances) {
    return false;
  }
  // What fails on valid data also fails on damage, and in a scenario.
  const bool is_same_command =
      its.command == plain.signature.command || its.input == hll::InputClass::unknown;
  return plain.signature.field == its.field && is_valid_data(plain.signature.input) &&
         is_same_command && plain.severity == other.severity &&
         plain.evidence.signal == other.evidence.signal;
}

}  // namespace

std::string cause_named_after(const CrashState& state) { return "crash: " + state.text(); }

void group_by_cause(std::vector<Finding>& findings) {
  std::sort(findings.begin(), findings.end(),
            [](const Finding& a, const Finding& b) { return plainness(a) < plainness(b); });
  using Group = std::pair<std::optional<Change>, std::string>;
  std::map<Group, std::pair<Severity, Kind>> worst;
  for (auto one = findings.begin(); one != findings.end(); ++one) {
    const auto simpler = one->is_of_stored_key()
                             ? one
                             : std::find_if(findings.begin(), one, [&](const Finding& plain) {
                                 return explains(plain, *one);
                               });
    one->crash_state = crash_state_of(*one).parts();
    if (one->cause.empty()) {
      one->cause = simpler == one ? own_cause(*one) : simpler->cause;
    }
    worst.try_emplace({one->change, one->cause}, one->severity, one->signature.kind);
  }
  // Findings are large, so their indexes are sorted. A finding with a stack leads its cause.
  std::vector<
      std::tuple<bool, Severity, std::optional<Change>, Kind, std::string_view, bool, std::size_t>>
      order;
  for (const Finding& one : findings) {
    const auto [severity, kind] = worst.at({one.change, one.cause});
    order.emplace_back(one.change == Change::fixes && !one.is_of_stored_key(), severity, one.change,
                       kind, one.cause, one.crash_state.size() < 2 || !one.evidence.confirmed,
                       order.size());
  }
  std::sort(order.begin(), order.end());
  std::vector<Finding> sorted;
  sorted.reserve(findings.size());
  for (const auto& place : order) {
    sorted.push_back(std::move(findings[std::get<std::size_t>(place)]));
  }
  findings = std::move(sorted);
}

std::vector<std::span<const Finding>> causes_in(std::span<const Finding> findings) {
  std::vector<std::span<const Finding>> causes;
  for (auto first = findings.begin(); first != findings.end();) {
    const auto end = std::find_if(first, findings.end(), [&](const Finding& other) {
      return other.cause != first->cause || other.change != first->change;
    });
    causes.emplace_back(first, end);
    first = end;
  }
  return causes;
}

}  // namespace hllcheck::harness
