#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/upgrade/change.hpp"
#include "conformance/audit/workload/calls.hpp"
#include "conformance/audit/workload/case_bench.hpp"
#include "conformance/audit/workload/reproducers.hpp"
#include "conformance/audit/workload/workload.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kMostGroupsTraced = 20;
constexpr std::size_t kLeadsOfAShape = 3;
// Any command may be behind a final value, so more of those are traced.
constexpr std::size_t kLeadsOfValues = 8;

// A count names nobody. Any other reply may be, or may quote, someone's id.
std::string masked(const hll::Reply& reply, bool is_count) {
  switch (reply.type) {
    case hll::Reply::Type::integer:
      return is_count ? show(reply) : "a number";
    case hll::Reply::Type::error:
      return "an error";
    case hll::Reply::Type::nil:
    case hll::Reply::Type::array:
      return show(reply);
    default:
      return "a string of " + counted(reply.text.size(), "byte");
  }
}

class Recorder {
 public:
  Recorder(Fixture& fixture, const Traffic& traffic, const WorkloadSetting& setting,
           Upgrade& upgrade)
      : bench_(fixture, traffic, setting),
        traffic_(traffic),
        setting_(setting),
        upgrade_(upgrade) {}

  // Says whether it gave a finding.
  bool take(const Group& group, std::span<const Lead> leads) {
    bool has_finding = false;
    const Lead* without_case = nullptr;
    for (const Lead& lead : leads) {
      const Suspect& suspect = *lead.suspect;
      const auto [verdict, reproducer] = first_verdict(lead);
      if (verdict == CaseBench::Verdict::shows_it &&
          (!has_finding || suspect.of == Suspect::Of::value)) {
        record(group, suspect, bench_.case_from(*reproducer, suspect.of));
        has_finding = true;
      } else if (verdict == CaseBench::Verdict::shows_nothing && lead.reproduced && !group.varies) {
        without_case = &lead;
      }
    }
    if (!has_finding && without_case != nullptr) {
      const Suspect& suspect = *without_case->suspect;
      record(group, suspect, {.showing = {.replies = {suspect.old_version, suspect.new_version}}});
    }
    return has_finding || without_case != nullptr;
  }

  void take_failure(const Mismatch& seen, const Lead& lead) {
    const auto [verdict, reproducer] = first_verdict(lead);
    WorkloadCase shown;
    if (verdict == CaseBench::Verdict::shows_it) {
      shown = bench_.case_from(*reproducer, Suspect::Of::failure);
    }
    const bool has_case = shown.showing.has_failure();
    if (!has_case) {
      shown.showing.failures.at(seen.blamed == &setting_.new_version ? 1 : 0) = seen;
    }
    const auto& [old_version, new_version] = shown.showing.failures;
    const Mismatch& failure = new_version ? *new_version : old_version.value();
    const Shape shape = has_case ? culprit_in(shown.own_content, shown.own_content.steps.size())
                                 : Shape{"unknown", "a command"};
    const auto fault = [](const Mismatch& one) { return FaultKey(one.signature, one.failure); };
    const bool is_on_both =
        old_version && new_version && fault(*old_version).fails_like(fault(*new_version));
    const Version& failed = new_version ? upgrade_.new_version : upgrade_.old_version;
    Finding finding = finding_for(std::string(name(failure.signature.kind)), shape, shown);
    finding.signature.kind = failure.signature.kind;
    finding.title = fmt::format("In your traffic, {} brings {} down", traffic_.title_of(shape),
                                is_on_both ? "both versions" : failed.role);
    finding.targets = {failed.name};
    finding.expected = {"expected", "a reply to each command"};
    finding.actual = {failed.name, failure.actual};
    finding.evidence.signal = failure.evidence.signal;  // its log quotes the command
    finding.evidence.confirmed = has_case || lead.reproduced;
    finding.needs = Needs{};
    finding.remedies = {
        {new_version ? "Take a release that comes through your traffic."
                     : "Move to " + upgrade_.new_version.role + ", which comes through it."}};
    // Without a case: today's replies are read first, so it came through if the new version failed.
    const Presence on_the_other = has_case || new_version ? Presence::absent : Presence::unknown;
    record_finding(upgrade_, std::move(finding),
                   is_on_both ? kOnBoth : seen_on(new_version.has_value(), on_the_other));
  }

 private:
  std::pair<CaseBench::Verdict, const Reproducer*> first_verdict(const Lead& lead) {
    for (const Reproducer& reproducer : lead.reproducers) {
      if (const CaseBench::Verdict verdict = bench_.judge(reproducer, lead.suspect->of);
          verdict != CaseBench::Verdict::shows_nothing) {
        return {verdict, &reproducer};
      }
    }
    return {CaseBench::Verdict::shows_nothing, nullptr};
  }

  // The last command before `end` that does more than set the scene.
  [[nodiscard]] Shape culprit_in(const Case& content, std::size_t end) const {
    for (std::size_t at = std::min(end, content.steps.size()); at-- > 0;) {
      const hll::Command command = expand(content.steps[at]);
      if (!is_left_out(command)) {
        return traffic_.scripts.shape_of(command);
      }
    }
    return {"unknown", "a command"};
  }

  static Finding finding_for(const std::string& what, const Shape& shape,
                             const WorkloadCase& shown) {
    Finding finding{.id = "workload." + what + "." + shape.slug, .origin = Origin::workload};
    if (shown.is_private) {
      finding.remarks.push_back({"case_withheld", true,
                                 "its case holds your own data or script; --show-values gives it"});
    } else if (!shown.content.steps.empty()) {
      finding.evidence.shown_by = {shown.content, finding.id};
      finding.evidence.step = shown.showing.at.value_or(shown.content.steps.size() - 1);
    }
    return finding;
  }

  void record(const Group& group, const Suspect& suspect, const WorkloadCase& shown) {
    const bool is_value = suspect.of == Suspect::Of::value;
    const Shape shape =
        is_value ? culprit_in(shown.own_content, shown.own_content.steps.size() - 1) : group.shape;
    Finding finding = finding_for(is_value ? "value" : "reply", shape, shown);
    const auto& [old_version, new_version] = shown.showing.replies;
    const Contrast contrast =
        (is_value ? contrast_stored("k1", old_version, new_version) : std::nullopt)
            .value_or(Contrast{Kind::reply, "", show(old_version), show(new_version)});
    const bool may_show = setting_.shows_values || finding.evidence.has_case();
    const bool is_count = shape.slug.starts_with("pf");
    finding.signature.kind = contrast.kind;
    finding.title =
        is_value
            ? fmt::format("In your traffic, {} leaves another value", traffic_.title_of(shape))
            : fmt::format("In your traffic, {} gets another reply, {}", traffic_.title_of(shape),
                          group.count == 1 ? "once" : grouped(group.count) + " times");
    finding.expected = {upgrade_.old_version.role,
                        may_show ? contrast.expected : masked(old_version, is_count)};
    finding.actual = {upgrade_.new_version.role,
                      may_show ? contrast.actual : masked(new_version, is_count)};
    finding.evidence.occurrences = is_value ? 1 : group.count;
    if (is_value) {
      finding.remarks.push_back(
          {"values_that_differ", group.count,
           "one of " + counted(group.count, "final value") + " that changed"});
    }
    if (!suspect.keys.empty() && (setting_.shows_values || !shape.is_script)) {
      const std::string keys = setting_.shows_values ? key_text(suspect.keys.front())
                                                     : pattern_of_key(suspect.keys.front());
      finding.remarks.push_back({"keys", keys, keys == "*" ? "" : "on keys such as " + keys});
    }
    finding.remedies = {checking_reliance(upgrade_.old_version.role)};
    record_finding(upgrade_, std::move(finding), kOnNeither);
  }

  CaseBench bench_;
  const Traffic& traffic_;
  const WorkloadSetting& setting_;
  Upgrade& upgrade_;
};

}  // namespace

bool record_differences(const Pass& pass, Traffic& traffic, const WorkloadSetting& setting,
                        Upgrade& upgrade, Progress& progress) {
  std::vector<const Group*> groups{&pass.values};
  for (const auto& [slug, group] : pass.replies) {
    groups.push_back(&group);
  }
  std::erase_if(groups, [](const Group* group) { return group->suspects.empty(); });
  std::ranges::stable_sort(groups, [](const Group* a, const Group* b) {
    return std::pair(!a->varies, a->count) > std::pair(!b->varies, b->count);
  });
  std::uint64_t untraced = pass.ungrouped;
  for (; groups.size() > kMostGroupsTraced; groups.pop_back()) {
    untraced += groups.back()->count;
  }
  if (untraced > 0) {
    upgrade.report.add_gap(
        {counted(untraced, "more difference") + " in your traffic",
         fmt::format("only {} shapes of command are traced", kMostGroupsTraced)});
  }
  std::vector<Lead> leads;
  const auto leads_of = [&](const Group& group) {
    return std::min(group.suspects.size(),
                    &group == &pass.values ? kLeadsOfValues : kLeadsOfAShape);
  };
  for (const Group* group : groups) {
    for (std::size_t i = 0; i < leads_of(*group); ++i) {
      leads.push_back({&group->suspects[i]});
    }
  }
  const Suspect of_failure{Suspect::Of::failure, pass.last_batch};
  if (pass.failure) {
    leads.push_back({&of_failure});
  }
  if (leads.empty()) {
    return false;
  }
  gather_reproducers(traffic, setting, leads, progress);
  bool has_finding = pass.failure.has_value();
  Fixture::run(setting.timeout, [&](Fixture& fixture) {
    Recorder recorder(fixture, traffic, setting, upgrade);
    std::span<const Lead> rest = leads;
    for (const Group* group : groups) {
      progress.show("Shrinking what differs in your traffic", leads.size() - rest.size(),
                    leads.size());
      has_finding = recorder.take(*group, rest.first(leads_of(*group))) || has_finding;
      rest = rest.subspan(leads_of(*group));
    }
    if (pass.failure) {
      recorder.take_failure(*pass.failure, leads.back());
    }
  });
  return has_finding;
}

}  // namespace hllcheck::conformance
