#include "conformance/audit/lineup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

// What the report calls each: what it says it is, unless another says the same.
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
    const std::string place =
        i == kFrom ? "today's" : (targets.size() == 2 ? "new" : fmt::format("candidate {}", i));
    const bool has_telling_name =
        facts.name.size() <= 28 && is_alone(i, &TargetFacts::name) && !facts.version.empty();
    roles.push_back(is_alone(i, &TargetFacts::version)
                        ? version
                        : fmt::format("{} ({})", version, has_telling_name ? facts.name : place));
  }
  return roles;
}

Curve error_curve(const Subject& subject, std::uint64_t seed, Duration timeout) {
  std::vector<std::uint64_t> sizes;
  const Case source = growing_set(fmt::format("{}:", seed), sizes);
  if (subject.target->reason_to_skip(make_plan(source, false))) {
    return {};
  }
  const Transcript transcript = subject.target->run_for_set_up(source, false, timeout);
  Curve curve{subject.role};
  for (std::size_t at = 1; at < transcript.replies.size(); at += 2) {
    const auto size = static_cast<double>(sizes[at / 2]);
    curve.points.emplace_back(
        size, 100 * (static_cast<double>(transcript.replies[at].number) / size - 1));
  }
  return curve;
}

// Without a version of today that works there is nothing to compare. A new version that hangs at
// once is a finding.
bool must_stop_early(std::span<const std::unique_ptr<Target>> targets, Duration timeout) {
  Target& from = *targets[kFrom];
  if (require_pf_commands(from, timeout, false) && hangs_on_the_plainest_case(from, timeout)) {
    throw CheckError(from.facts().name +
                     " cannot be tested: it hangs on adding one element and counting it");
  }
  return std::any_of(targets.begin() + 1, targets.end(), [&](const std::unique_ptr<Target>& one) {
    return hangs_on_the_plainest_case(*one, timeout);
  });
}

// Puts each in the place of its server, and gives those servers by their places.
std::vector<std::unique_ptr<Target>> swap_in_stand_ins(
    std::vector<std::unique_ptr<Target>>& targets, const AuditOptions& options,
    std::vector<StandInUse>& uses, Results& results) {
  if (!options.stand_in.empty() && !targets[kFrom]->is_shared()) {
    throw InputError("--stand-in is for a FROM that is a running server");
  }
  std::vector<std::unique_ptr<Target>> running(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!targets[i]->is_shared()) {
      continue;
    }
    const std::string name = targets[i]->facts().name;
    StandIn found = find_stand_in(*targets[i], targets, i == kFrom ? options.stand_in : "",
                                  options.data.access, options);
    if (!found.target) {
      results.add_gap(
          {"All that the safety rule withholds from " + name,
           fmt::format("{}there is no scratch server of its version: {}",
                       i == kFrom ? "--stand-in names none, and " : "", found.why_none)});
      continue;
    }
    uses.push_back({i, found.target->facts().name, name, found.is_same_build});
    running[i] = std::exchange(targets[i], std::move(found.target));
  }
  return running;
}

}  // namespace

std::string Lineup::why_costs_mean_nothing(std::size_t new_version) const {
  for (const std::size_t place : {kFrom, new_version}) {
    const TargetFacts& facts = runner.subjects()[place].facts();
    if (runner.subjects()[place].target->is_shared()) {
      return facts.name + " is running, and serves others too";
    }
    if (!facts.features.has(Feature::dump) || !facts.features.has(Feature::keyspace)) {
      return facts.name + " is no server that stores Redis's values";
    }
    for (const StandInUse& use : stand_ins) {
      if (use.place == place && !use.is_same_build) {
        return use.stands_for + " is running, and its stand-in is another build";
      }
    }
  }
  return "";
}

Lineup line_up(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
               Results& results) {
  const std::vector<std::string> roles = roles_of(targets);
  std::vector<StandInUse> uses;
  std::vector<std::unique_ptr<Target>> replaced =
      swap_in_stand_ins(targets, options, uses, results);
  std::vector<const Target*> running;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    running.push_back(targets[i]->is_shared() ? targets[i].get() : replaced[i].get());
  }
  Configuration configuration =
      configure(targets, running, options.config_file, options.config, options.timeout, results);
  bool hangs = must_stop_early(targets, options.timeout);

  options.progress->show("Probing the targets", 0, targets.size());
  std::vector<Subject> subjects(targets.size());
  std::vector<Curve> errors(targets.size());
  in_parallel(targets.size(), options.jobs, [&](std::size_t i) {
    const hll::Profile& profile = detect_profile(*targets[i], options.timeout);
    subjects[i] = {std::move(targets[i]), &profile, roles[i]};
    errors[i] = hangs ? Curve{} : error_curve(subjects[i], options.seed, options.timeout);
  });
  std::optional<CaseRunner> as_named;
  if (!uses.empty()) {
    std::vector<Subject> named(subjects.size());
    for (std::size_t i = 0; i < named.size(); ++i) {
      named[i] = {{}, subjects[i].profile, roles[i]};
      replaced[i] = replaced[i] ? std::move(replaced[i]) : subjects[i].target->clone();
    }
    hangs = must_stop_early(replaced, options.timeout) || hangs;
    for (const StandInUse& use : uses) {
      named[use.place].profile =
          &detect_profile(*replaced[use.place], options.timeout, subjects[use.place].profile);
      results.leave_out("Costs on " + use.stands_for + " itself",
                        "it is running, and serves others too", false);
    }
    for (std::size_t i = 0; i < named.size(); ++i) {
      named[i].target = std::move(replaced[i]);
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

Version version_of(const Subject& subject) {
  return {subject.facts().name, subject.role, subject.facts().version};
}

std::string scope_text(const Lineup& lineup, bool has_tried_keys, bool has_data, bool has_traffic) {
  const std::string& origin = lineup.configuration.origin;
  std::string text = fmt::format(
      "This covers HyperLogLog alone, under {}. {} {}",
      origin.empty() ? "each server's own settings (--config takes yours)" : origin,
      has_tried_keys
          ? "It tried your keys."
          : (has_data ? "It tried none of your keys." : "It read none of your keys (--data)."),
      has_traffic ? "It ran your traffic." : "It ran none of your traffic (--workload).");
  for (const StandInUse& use : lineup.stand_ins) {
    text += fmt::format(
        " {} got only harmless commands. Crashes, advisories, exposure, the moving of data and all "
        "else come from its stand-in, {}: {}.",
        use.stands_for, use.name,
        use.is_same_build ? "the same build, with its settings"
                          : "another build, with its settings, which may lack a backported fix");
  }
  return text;
}

}  // namespace hllcheck::conformance
