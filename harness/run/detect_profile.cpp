#include "harness/run/detect_profile.hpp"

#include <algorithm>

#include "harness/generate/paths.hpp"
#include "harness/generate/values.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/judge/judge.hpp"

namespace hllcheck {
namespace {

// Each tells some profiles apart. There are several for each trait, so that a fault in one command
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

bool fits(const Plan& plan, const Transcript& transcript, const hll::Model& model) {
  const Execution observed{std::make_shared<const Forecast>(plan, model), transcript};
  // Surviving counts against a profile that is unsafe here, or it would fit every target.
  return observed.forecast->is_unsafe() ? transcript.failure.has_value()
                                        : judge(plan, observed).differences.empty();
}

}  // namespace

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
      throw CheckError(target.facts().name + " cannot be tested: it answers " +
                       plan.exchanges[at].command[0] + " with " + show(transcript.replies[at]));
    }
  }
  return transcript.failure;
}

const hll::Profile& detect_profile(Target& target, Duration timeout) {
  const std::span<const hll::Profile> profiles = hll::profiles();
  std::vector<int> scores(profiles.size());
  for (const Case& probe : profile_probes()) {
    const bool reads_back = target.facts().features.has(Feature::dump);
    const Plan plan = make_plan(probe, reads_back);
    if (target.obstacle_to(plan)) {
      continue;
    }
    const Transcript transcript = target.run_for_set_up(probe, reads_back, timeout);
    target.discard();
    if (std::any_of(transcript.replies.begin(), transcript.replies.end(), is_refusal_to_serve)) {
      continue;
    }
    for (std::size_t i = 0; i < profiles.size(); ++i) {
      scores[i] +=
          fits(plan, transcript, hll::Model(profiles[i], target.facts().sparse_limit)) ? 1 : 0;
    }
    if (transcript.failure && transcript.failure->type == Failure::Type::hang) {
      break;  // no profile hangs, and each further probe may take as long
    }
  }
  return profiles[static_cast<std::size_t>(std::max_element(scores.begin(), scores.end()) -
                                           scores.begin())];
}

}  // namespace hllcheck
