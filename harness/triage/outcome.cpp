#include "harness/triage/outcome.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

// Nothing if the check threw a Mismatch, which is then stored in `mismatch`.
std::optional<Outcome> try_once(const std::function<Outcome()>& check,
                                std::optional<Mismatch>& mismatch) {
  std::optional<Outcome> outcome;
  const std::optional<std::string> error = error_in([&] {
    try {
      throw_if_interrupted();
      try {
        outcome = check();
      } catch (const LinkLost&) {  // the link may be back by now
        outcome = check();
      }
    } catch (const Mismatch& seen) {
      mismatch = seen;
    } catch (const Unsupported& lack) {
      outcome = Outcome::unsupported(lack.what());
    } catch (const Untestable& reason) {
      outcome = Outcome::skipped(reason.what());
    }
  });
  return error ? Outcome::error(*error) : outcome;
}

}  // namespace

std::string_view name(Result result) {
  return std::array{"passed", "failed", "not supported", "not tested", "not tested"}.at(
      static_cast<std::size_t>(result));
}

Result combined(Result one, Result other) {
  constexpr std::array kByRank{Result::failed, Result::error, Result::not_tested, Result::passed,
                               Result::not_supported};
  return *std::ranges::find_if(kByRank, [&](Result rank) { return rank == one || rank == other; });
}

Outcome Outcome::passed(std::size_t comparisons, std::string detail) {
  return comparisons > 0 ? Outcome(Result::passed, std::move(detail))
                         : skipped("this check has no reply that can be compared on this target");
}

Outcome Outcome::failed(Finding finding) {
  Outcome outcome(Result::failed, finding.actual.what);
  outcome.finding = std::move(finding);
  return outcome;
}

Outcome Outcome::of(const SkipReason& reason) {
  const auto make =
      std::array{unsupported, skipped, error}.at(static_cast<std::size_t>(reason.type));
  return make(reason.reason);
}

Outcome combined(std::span<const Outcome> parts) {
  const Outcome* deciding = nullptr;
  for (const Outcome& part : parts) {
    if (deciding == nullptr || combined(deciding->result(), part.result()) != deciding->result()) {
      deciding = &part;
    }
  }
  return deciding != nullptr ? *deciding
                             : Outcome::skipped("no case of this check applies to this target");
}

Outcome triage_check(const std::string& what, const Target& tested,
                     const std::function<Outcome()>& check) {
  std::optional<Mismatch> first;
  if (std::optional<Outcome> outcome = try_once(check, first)) {
    return std::move(*outcome);
  }
  std::optional<Mismatch> second;
  std::optional<Outcome> again = try_once(check, second);
  // The second try never takes the place of a worse first one.
  const Mismatch& worse =
      second && second->signature.kind < first->signature.kind ? *second : *first;
  const HostSource& blamed = worse.blamed != nullptr ? *worse.blamed : tested;
  Retry retry = Retry::reproduced;
  if (again) {
    retry = again->was_tested() ? Retry::passed : Retry::not_made;
  }
  const Confirmation confirmation = confirmation_of(
      worse.signature, retry,
      {blamed.is_shared(), worse.signature.kind != Kind::estimate, worse.rests_on_timing});

  const std::string& target = blamed.facts().name;
  if (confirmation == Confirmation::note) {
    again->aside.add_note(
        fmt::format("{} failed once on {} ({}), but passed on a freshly started server.", what,
                    target, worse.actual));
    return std::move(*again);
  }
  if (confirmation == Confirmation::gap) {
    return Outcome::error(
        fmt::format("the check failed once ({}), and hllcheck could not run it again: {}",
                    worse.actual, again->detail));
  }
  Finding finding{.signature = worse.signature,
                  .targets = {target},
                  .expected = {"expected", worse.expected},
                  .actual = {target, worse.actual},
                  .evidence = worse.evidence};
  finding.evidence.confirmed = second && second->signature.kind == first->signature.kind;
  finding.evidence.was_tried_again = retry != Retry::not_made;
  finding.severity = severity_of(finding);
  Outcome failed = Outcome::failed(std::move(finding));
  failed.blamed = &blamed;
  if (retry == Retry::not_made) {
    failed.aside.add_gap(
        {"An attempt to reproduce the failure of " + what + " on " + target, again->detail});
  }
  return failed;
}

void Omissions::add(const std::string& id, const std::string& target, const Outcome& outcome) {
  if (outcome.shown() == Result::not_tested) {
    ids_[{target, outcome.detail, outcome.is_gap()}].push_back(id);
  }
}

void Omissions::move_to(Results& results, std::string_view noun) const {
  constexpr std::size_t kMostIdsNamed = 5;
  for (const auto& [reason, ids] : ids_) {
    const auto& [target, why, is_gap] = reason;
    const std::size_t named = std::min(ids.size(), kMostIdsNamed);
    results.leave_out(
        fmt::format("{}{} ({}{})", counted(ids.size(), noun), target.empty() ? "" : " on " + target,
                    joined(std::span(ids).first(named), ", "),
                    named < ids.size() ? fmt::format(" and {} more", ids.size() - named) : ""),
        why, is_gap);
  }
}

}  // namespace hllcheck::harness
