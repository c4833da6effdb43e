#include "harness/triage/checks.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

Outcome try_once(const std::function<void()>& check, std::optional<Mismatch>& mismatch) {
  Outcome outcome;
  Results trouble;
  const bool was_made = trouble.attempt("", [&] {
    try {
      throw_if_interrupted();
      try {
        check();
      } catch (const LinkLost&) {  // it may be back
        check();
      }
    } catch (const Mismatch& seen) {
      mismatch = seen;
      outcome = {Result::failed};
    } catch (const Unsupported& error) {
      outcome = {Result::not_supported, error.what()};
    } catch (const Untestable& error) {
      outcome = {Result::not_tested, error.what()};
    }
  });
  return was_made ? outcome : Outcome{Result::not_tested, trouble.gaps.front().why, true};
}

}  // namespace

std::string_view name(Result result) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"passed", "failed", "not supported", "not tested"});
  return kNames.at(static_cast<std::size_t>(result));
}

Outcome outcome_of(const SkipReason& skip_reason) {
  return {skip_reason.type == SkipReason::Type::unsupported ? Result::not_supported
                                                            : Result::not_tested,
          skip_reason.reason, skip_reason.type == SkipReason::Type::refused};
}

Outcome triage_check(const std::string& what, const Target& tested,
                     const std::function<void()>& check) {
  std::optional<Mismatch> first;
  if (Outcome outcome = try_once(check, first); !first) {
    return outcome;
  }
  std::optional<Mismatch> second;
  Outcome outcome = try_once(check, second);
  // The second try never takes the place of a worse first one.
  Mismatch& worse = second && second->signature.kind < first->signature.kind ? *second : *first;
  const HostSource& blamed = worse.blamed != nullptr ? *worse.blamed : tested;
  Retry retry = outcome.result == Result::passed ? Retry::passed : Retry::not_made;
  retry = second ? Retry::reproduced : retry;
  const Confirmation confirmation = confirmation_of(
      worse.signature, retry,
      {!blamed.facts().is_ours, worse.signature.kind != Kind::estimate, worse.rests_on_timing});
  const std::string& target = blamed.facts().name;
  if (confirmation == Confirmation::note) {
    outcome.aside.add_note(
        fmt::format("{} failed once on {} ({}), and then passed on a fresh server.", what, target,
                    worse.actual));
    return outcome;
  }
  if (confirmation == Confirmation::gap) {
    return {Result::not_tested,
            fmt::format("it failed ({}), and could not be tried again: {}", worse.actual,
                        outcome.detail),
            true};
  }
  Finding finding{.signature = worse.signature,
                  .targets = {target},
                  .expected = {"expected", worse.expected},
                  .actual = {target, worse.actual},
                  .evidence = worse.evidence};
  finding.evidence.confirmed = second && second->signature.kind == first->signature.kind;
  finding.evidence.was_tried_again = retry != Retry::not_made;
  finding.severity = severity_of(finding);
  Outcome failed{Result::failed, worse.actual, false, std::move(finding), &blamed};
  if (retry == Retry::not_made) {
    failed.aside.add_gap({"A second try of " + what + " on " + target, outcome.detail});
  }
  return failed;
}

void Omissions::add(const std::string& id, const std::string& target, const Outcome& outcome) {
  if (outcome.result == Result::not_tested) {
    ids_[{target, outcome.detail, outcome.is_gap}].push_back(id);
  }
}

void Omissions::move_to(Results& results, std::string_view noun) const {
  for (const auto& [reason, ids] : ids_) {
    const auto& [target, why, is_gap] = reason;
    results.leave_out(
        fmt::format("{}{} ({})", counted(ids.size(), noun), target.empty() ? "" : " on " + target,
                    abridged(joined(ids, ", "), 120)),
        why, is_gap);
  }
}

}  // namespace hllcheck::harness
