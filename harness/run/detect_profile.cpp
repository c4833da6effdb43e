#include <algorithm>

#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/judge/judge.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::harness {
namespace {

bool fits(const Plan& plan, const Transcript& transcript, const hll::Profile& profile,
          const TargetFacts& facts) {
  const Execution observed{
      std::make_shared<const CasePrediction>(plan, hll::Model(profile, facts.sparse_limit)),
      transcript};
  // A build that writes out of bounds here, and lives, goes on to refuse the value.
  if (observed.prediction->is_unsafe()) {
    return std::ranges::any_of(transcript.replies,
                               [](const hll::Reply& reply) { return reply.is_error(); });
  }
  // A library's choice of opcodes says nothing about which Redis version it follows.
  const std::vector<Difference> differences = judge(plan, observed).differences;
  return std::ranges::all_of(differences, [&](const Difference& one) {
    const bool is_unclaimed_change =
        one.signature.command == "PFADD" && one.signature.kind == Kind::reply &&
        one.signature.field == "value" && !facts.features.has(Feature::changed);
    return is_unclaimed_change || one.signature.field == kWordingField ||
           (one.signature.kind == Kind::bytes && !facts.features.has(Feature::identical));
  });
}

}  // namespace

// Each tells some profiles apart. There are several for each trait, so that a bug in one command
// does not pass for an older build.
std::vector<Case> profile_probes() {
  std::vector<Case> probes;
  for (const std::uint64_t last : {9999U, 44999U}) {
    probes.push_back({{Step{"PFADD", "k", Argument::numbers("", 0, last)}, Step{"PFCOUNT", "k"}}});
  }
  probes.push_back({{Step{"PFADD", "k", Argument::element({0, hll::kMaxRank})}}});
  probes.push_back({{Step{"PFMERGE", "d"}}});
  const hll::sparse::Opcode all_zero = hll::sparse::opcode_for(0, hll::sparse::kMaxXzeroRun);
  const hll::sparse::Opcode val = hll::sparse::opcode_for(1, hll::sparse::kMaxValRun);
  for (const Case& path : {Case{{Step{"PFCOUNT", "k", "missing"}}},
                           Case{{Step{"PFADD", "k", Argument::element({0, 33})}}}}) {
    probes.push_back(with_value(repeated_opcode(all_zero, 1, {val}), path));
    probes.push_back(with_value(repeated_opcode(val, 1 << 18), path));
  }
  return probes;
}

Case plainest_case() { return {{Step{"PFADD", "k", "a"}, Step{"PFCOUNT", "k"}}}; }

bool hangs_on_the_plainest_case(Target& target, Duration timeout) {
  for (int attempt = 0; attempt < 2; ++attempt) {
    const std::optional<Failure> failure =
        target.run_for_set_up(plainest_case(), false, timeout).failure;
    if (!failure || failure->type != Failure::Type::hang) {
      return false;
    }
  }
  return true;
}

std::optional<Failure> require_pf_commands(Target& target, Duration timeout, bool judges_refusals) {
  const Plan plan = make_plan(plainest_case(), false);
  const Transcript transcript = target.run_for_set_up(plainest_case(), false, timeout);
  for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
    const std::string_view code = transcript.replies[at].error_code();
    if (transcript.replies[at].is_error() &&
        !(judges_refusals && (code == "INVALIDOBJ" || code == "WRONGTYPE"))) {
      throw CheckError(target.facts().name + " cannot be tested, because a simple " +
                       plan.exchanges[at].command[0] + " returns " + show(transcript.replies[at]));
    }
  }
  return transcript.failure;
}

const hll::Profile& detect_profile(Target& target, Duration timeout, const hll::Profile* expected) {
  const std::span<const hll::Profile> profiles = hll::profiles();
  std::vector<int> scores(profiles.size());
  for (const Case& probe : profile_probes()) {
    const bool reads_back = target.facts().features.has(Feature::dump);
    const Plan plan = make_plan(probe, reads_back);
    if (target.reason_to_skip(plan)) {
      continue;
    }
    const Transcript transcript = target.run_for_set_up(probe, reads_back, timeout);
    if (plan.needs.has(Feature::load)) {  // a damaged value may have corrupted its memory
      target.discard();
    }
    if (transcript.failure && transcript.failure->type == Failure::Type::hang) {
      break;  // no profile hangs, and each further probe may take as long
    }
    if (transcript.failure || std::ranges::any_of(transcript.replies, is_refusal_to_serve)) {
      continue;
    }
    for (std::size_t i = 0; i < profiles.size(); ++i) {
      scores[i] += fits(plan, transcript, profiles[i], target.facts()) ? 1 : 0;
    }
  }
  const auto best = std::max_element(scores.begin(), scores.end());
  if (expected != nullptr &&
      scores[static_cast<std::size_t>(expected - profiles.data())] == *best) {
    return *expected;
  }
  return profiles[static_cast<std::size_t>(best - scores.begin())];
}

}  // namespace hllcheck::harness
