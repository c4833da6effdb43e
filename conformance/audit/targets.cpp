#include "conformance/audit/targets.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

// If the old version does not work, there is nothing to compare. A new version that hangs at once
// is a finding.
bool must_stop_early(const std::vector<Target*>& targets, Duration timeout) {
  Target& from = *targets[kFrom];
  if (require_pf_commands(from, timeout, false) && hangs_on_the_plainest_case(from, timeout)) {
    throw CheckError(
        from.facts().name +
        " cannot be tested, because it hangs on PFADD and PFCOUNT of a single element");
  }
  return hangs_on_the_plainest_case(*targets[kTo], timeout);
}

}  // namespace

std::vector<std::string> roles_of(std::span<const std::unique_ptr<Target>> targets) {
  const auto is_alone = [&](std::size_t i, std::string TargetFacts::*text) {
    return std::ranges::count_if(targets, [&](const auto& other) {
             return other->facts().*text == targets[i]->facts().*text;
           }) == 1;
  };
  std::vector<std::string> roles;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const TargetFacts& facts = targets[i]->facts();
    const std::string version =
        facts.version.empty() ? abridged(facts.name, 40)
                              : upper_case(facts.version.substr(0, 1)) + facts.version.substr(1);
    const std::string position =
        i == kFrom ? "old" : (targets.size() == 2 ? "new" : fmt::format("new {}", i));
    const bool has_telling_name =
        facts.name.size() <= 28 && is_alone(i, &TargetFacts::name) && !facts.version.empty();
    roles.push_back(
        is_alone(i, &TargetFacts::version)
            ? version
            : fmt::format("{} ({})", version, has_telling_name ? facts.name : position));
  }
  return roles;
}

std::string AuditTargets::why_no_costs() const {
  for (const std::size_t i : {kFrom, kTo}) {
    const TargetFacts& facts = runner.subjects()[i].facts();
    if (runner.subjects()[i].target->is_shared()) {
      return facts.name +
             " is a running server, whose other clients would disturb the measurements";
    }
    if (!facts.features.has(Feature::dump) || !facts.features.has(Feature::keyspace)) {
      return facts.name + " is not a server that stores values in Redis's format";
    }
    for (const StandInUse& use : stand_ins) {
      if (use.index == i && !use.is_same_build) {
        return use.stands_for + " is a running server, and its stand-in is a different build";
      }
    }
  }
  return "";
}

AuditTargets prepare_targets(std::vector<std::unique_ptr<Target>> targets,
                             const AuditOptions& options, Results& results) {
  const std::vector<std::string> roles = roles_of(targets);
  std::vector<StandInUse> uses;
  std::vector<std::unique_ptr<Target>> replaced =
      swap_in_stand_ins(targets, options, uses, results);
  std::vector<const Target*> running;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    running.push_back(targets[i]->is_shared() ? targets[i].get() : replaced[i].get());
  }
  Configuration configuration =
      configure(targets, running, options.config_file, options.config, options, results);
  bool hangs =
      must_stop_early(mapped(targets, [](const auto& one) { return one.get(); }), options.timeout);

  options.progress->show("Checking what the targets support", 0, targets.size());
  std::vector<Subject> subjects(targets.size());
  std::vector<Curve> errors(targets.size());
  in_parallel(targets.size(), options.jobs, [&](std::size_t i) {
    const hll::Profile& profile = detect_profile(*targets[i], options.timeout);
    subjects[i] = {std::move(targets[i]), &profile, roles[i]};
    errors[i] = hangs ? Curve{} : error_curve(subjects[i], options);
  });
  std::optional<CaseRunner> as_named;
  if (!uses.empty()) {
    std::vector<Subject> named;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
      named.push_back(replaced[i] ? subjects[i].with_target(std::move(replaced[i]))
                                  : subjects[i].clone());
    }
    hangs = must_stop_early(mapped(named, [](const Subject& one) { return one.target.get(); }),
                            options.timeout) ||
            hangs;
    for (const StandInUse& use : uses) {
      Subject& server = named[use.index];
      server.profile = &detect_profile(*server.target, options.timeout, server.profile);
      results.leave_out(
          "Costs on " + use.stands_for + " itself",
          "it is a running server, whose other clients would disturb the measurements", false);
    }
    as_named.emplace(std::move(named), options.timeout);
  }
  return {{std::move(subjects), options.timeout},
          std::move(as_named),
          std::move(uses),
          std::move(configuration),
          hangs,
          std::move(errors)};
}

}  // namespace hllcheck::conformance
