#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/workload/reproducers.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kMostGroupsTraced = 20;
constexpr std::size_t kRepliesTracedPerShape = 3;
// Any command may have caused a different final value, so more of those are traced.
constexpr std::size_t kValuesTraced = 8;

// A count identifies nobody. Any other reply may be or quote someone's id, so only its type is
// shown.
std::string masked(const hll::Reply& reply, bool is_count) {
  switch (reply.type) {
    case hll::Reply::Type::integer:
      return is_count ? show(reply) : "a number";
    case hll::Reply::Type::error:
      return "an error: " + kind_of_error(reply);
    case hll::Reply::Type::nil:
    case hll::Reply::Type::array:
      return show(reply);
    default:
      return "a string of " + counted(reply.text.size(), "byte");
  }
}

// Completes a sentence whose subject is the command that caused the failure.
std::string effect_of_failure(Kind kind, const std::string& versions) {
  return kind == Kind::crash
             ? "crashes " + versions
             : "makes " + versions + (kind == Kind::hang ? " stop responding" : " fail");
}

class DifferenceRecorder {
 public:
  DifferenceRecorder(Fixture& fixture, const Workload& workload, Upgrade& upgrade)
      : minimizer_(fixture, workload), workload_(workload), upgrade_(upgrade) {}

  // Returns whether it recorded a finding.
  bool take(const DifferenceGroup& group) {
    bool has_finding = false;
    const TrafficDifference* without_case = nullptr;
    for (const TrafficDifference& one : group.examples) {
      const auto [verdict, reproducer] = minimizer_.try_each(one);
      if (verdict == Minimizer::Verdict::reproduced &&
          (!has_finding || one.type == TrafficDifference::Type::value)) {
        record(group, one, minimizer_.case_from(*reproducer, one.type));
        has_finding = true;
      } else if (verdict == Minimizer::Verdict::not_reproduced && one.reproduced && !group.varies) {
        without_case = &one;
      }
    }
    if (!has_finding && without_case != nullptr) {
      record(group, *without_case, {.result = {.replies = without_case->replies}});
    }
    return has_finding || without_case != nullptr;
  }

  void take_failure(const Mismatch& seen, const TrafficDifference& traced) {
    const Reproducer* reproducer = minimizer_.try_each(traced).second;
    WorkloadCase shown =
        reproducer != nullptr ? minimizer_.case_from(*reproducer, traced.type) : WorkloadCase();
    const bool has_case = shown.result.has_failure();
    if (!has_case) {
      shown.result.failures.at(seen.blamed == workload_.targets[1] ? 1 : 0) = seen;
    }
    const auto& [on_old, on_new] = shown.result.failures;
    const Mismatch& failure = on_new ? *on_new : on_old.value();
    const Shape shape = culprit_in(has_case ? shown.own_content : Case(), 0);
    const auto key_of = [](const Mismatch& one) { return FaultKey(one.signature, one.failure); };
    const bool is_on_both = on_old && on_new && key_of(*on_old).fails_like(key_of(*on_new));
    const Version& failed = upgrade_.version(on_new.has_value());
    Finding finding = finding_for(std::string(name(failure.signature.kind)), shape, shown);
    finding.signature.kind = failure.signature.kind;
    const std::string culprit = workload_.traffic.title_of(shape);
    finding.title = fmt::format(
        "In your traffic, {} {}", culprit,
        effect_of_failure(failure.signature.kind, is_on_both ? "both versions" : failed.role));
    finding.targets = {failed.name};
    finding.expected = {"expected", "a reply to each command"};
    finding.actual = {failed.name, failure.actual};
    finding.evidence.signal = failure.evidence.signal;  // its log quotes the command
    finding.evidence.confirmed = has_case || traced.reproduced;
    finding.needs = Needs{};
    const std::string& to = upgrade_.new_version.role;
    if (on_new) {
      finding.remedies = {{fmt::format(
          "Audit other releases to find one that can run your traffic. {} fails on {}.", to,
          culprit)}};
    } else if (has_case) {
      finding.remedies = {
          {fmt::format("Upgrade to {}, which does not fail on {} in your traffic.", to, culprit)}};
    } else {
      finding.remedies = {
          {fmt::format("Test {} with your traffic before you upgrade. The audit could not check "
                       "that version, because {} failed first.",
                       to, failed.role)}};
    }
    // The old version's replies are read first. So even without a case, it survived if the new one
    // failed.
    const Presence on_other = has_case || on_new ? Presence::absent : Presence::unknown;
    record_finding(upgrade_, std::move(finding),
                   is_on_both ? kOnBoth : seen_on(on_new.has_value(), on_other));
  }

 private:
  // The last command of the user's own, ignoring the `skipped` steps at the end.
  [[nodiscard]] Shape culprit_in(const Case& content, std::size_t skipped) const {
    for (std::size_t at = content.steps.size() - std::min(skipped, content.steps.size());
         at-- > 0;) {
      const hll::Command command = expand(content.steps[at]);
      if (!is_left_out(command)) {
        return workload_.traffic.scripts.shape_of(command);
      }
    }
    return {"unknown", "a command"};
  }

  static Finding finding_for(const std::string& what, const Shape& shape,
                             const WorkloadCase& shown) {
    Finding finding{.id = "workload." + what + "." + shape.slug, .origin = Origin::workload};
    if (shown.is_private) {
      finding.remarks.push_back(
          {"case_withheld", true,
           "the case contains your data or script, so it is hidden unless you add --show-values"});
    } else if (!shown.content.steps.empty()) {
      finding.evidence.shown_by = {shown.content, finding.id};
      finding.evidence.step = shown.result.at.value_or(shown.content.steps.size() - 1);
    }
    return finding;
  }

  void record(const DifferenceGroup& group, const TrafficDifference& difference,
              const WorkloadCase& shown) {
    const bool is_value = difference.type == TrafficDifference::Type::value;
    const Shape shape = is_value ? culprit_in(shown.own_content, 1) : group.shape;
    Finding finding = finding_for(is_value ? "value" : "reply", shape, shown);
    const auto& [on_old, on_new] = shown.result.replies;
    const Contrast contrast = (is_value ? contrast_stored("k1", on_old, on_new) : std::nullopt)
                                  .value_or(Contrast{Kind::reply, "", show(on_old), show(on_new)});
    const bool may_show = workload_.shows_values || finding.evidence.has_case();
    const std::string title = "In your traffic, " + workload_.traffic.title_of(shape);
    const bool is_count = shape.slug.starts_with("pf");
    finding.signature.kind = contrast.kind;
    const std::string calls = counted(group.count, "call");
    const bool fails = !is_value && on_new.is_error() && !on_old.is_error();
    const std::string& to = upgrade_.new_version.role;
    if (fails) {
      finding.title = fmt::format("{} fails on {} ({}) with an error: {}", title, to, calls,
                                  kind_of_error(on_new));
      finding.targets = {upgrade_.new_version.name};
    } else if (!is_value && on_old.is_error() && !on_new.is_error()) {
      finding.title = fmt::format("{} fails on {} but succeeds on {} ({})", title,
                                  upgrade_.old_version.role, to, calls);
    } else {
      finding.title = is_value
                          ? fmt::format("{} stores a different value on {}", title, to)
                          : fmt::format("{} gets a different reply on {} ({})", title, to, calls);
    }
    finding.expected = {upgrade_.old_version.role,
                        may_show ? contrast.expected : masked(on_old, is_count)};
    finding.actual = {upgrade_.new_version.role,
                      may_show ? contrast.actual : masked(on_new, is_count)};
    finding.evidence.occurrences = is_value ? 1 : group.count;
    if (is_value) {
      finding.remarks.push_back(
          {"values_that_differ", group.count,
           counted(group.count, "key") + " had a different value at the end of your traffic"});
    }
    if (!difference.keys.empty() && (workload_.shows_values || !shape.is_script)) {
      const std::string keys = workload_.shows_values ? key_text(difference.keys.front())
                                                      : pattern_of_key(difference.keys.front());
      finding.remarks.push_back({"keys", keys, keys == "*" ? "" : "on keys such as " + keys});
    }
    finding.remedies = {
        fails ? Remedy{fmt::format("Before the upgrade, change {}{} so that it works on {}. Then "
                                   "capture your traffic again, and audit with the new capture.",
                                   shape.is_script ? "" : "your use of ",
                                   workload_.traffic.title_of(shape), to)}
              : advice_to_check_clients(upgrade_.old_version.role)};
    record_finding(upgrade_, std::move(finding), fails ? kOnNewOnly : kOnNeither);
  }

  Minimizer minimizer_;
  const Workload& workload_;
  Upgrade& upgrade_;
};

}  // namespace

bool record_differences(const TrafficRun& run, const Workload& workload, Upgrade& upgrade) {
  std::vector<DifferenceGroup> groups;
  const auto add = [&](DifferenceGroup group, std::size_t most_examples) {
    group.examples.resize(std::min(group.examples.size(), most_examples));
    if (!group.examples.empty()) {
      groups.push_back(std::move(group));
    }
  };
  add(run.values, kValuesTraced);
  for (const auto& [family, group] : run.replies) {
    add(group, kRepliesTracedPerShape);
  }
  std::ranges::stable_sort(groups, std::greater(), [](const DifferenceGroup& group) {
    return std::pair(!group.varies, group.count);
  });
  std::uint64_t untraced = run.ungrouped;
  for (; groups.size() > kMostGroupsTraced; groups.pop_back()) {
    untraced += groups.back().count;
  }
  if (untraced > 0) {
    upgrade.report.add_gap(
        {counted(untraced, "more difference") + " in your traffic",
         fmt::format("the audit investigates at most {} kinds of difference", kMostGroupsTraced)});
  }
  TrafficDifference failure{TrafficDifference::Type::failure, run.last_batch};
  std::vector<TrafficDifference*> traced(run.failure ? 1 : 0, &failure);
  for (DifferenceGroup& group : groups) {
    for (TrafficDifference& example : group.examples) {
      traced.push_back(&example);
    }
  }
  if (traced.empty()) {
    return false;
  }
  trace_differences(workload, traced);
  bool has_finding = run.failure.has_value();
  Fixture::run(workload.timeout, [&](Fixture& fixture) {
    DifferenceRecorder recorder(fixture, workload, upgrade);
    std::size_t done = 0;
    for (const DifferenceGroup& group : groups) {
      workload.progress->show("Shrinking the differences in your traffic", done, traced.size());
      has_finding = recorder.take(group) || has_finding;
      done += group.examples.size();
    }
    if (run.failure) {
      recorder.take_failure(*run.failure, failure);
    }
  });
  return has_finding;
}

}  // namespace hllcheck::conformance
