#include <fstream>

#include "conformance/audit/parts.hpp"

namespace hllcheck::conformance {
namespace {

// The server needs 4 GiB. With less free memory the kernel would kill a process, perhaps not ours.
bool has_memory_for_huge_element() {
  constexpr std::uint64_t kNeeded = std::uint64_t{6} << 30;
  std::uint64_t kilobytes = 0;
  std::ifstream memory("/proc/meminfo");
  for (std::string word; memory >> word && word != "MemAvailable:";) {
  }
  memory >> kilobytes;
  std::uint64_t group_limit = 0;
  const bool is_limited = !(std::ifstream("/sys/fs/cgroup/memory.max") >> group_limit).fail();
  return kilobytes * 1024 >= kNeeded && (!is_limited || group_limit >= kNeeded);
}

void mark_as_allowed(Advisory& advisory, bool was_sent) {
  if (!was_sent) {
    advisory.is_gap = true;
    advisory.evidence =
        "your configuration allows elements of 2 GiB, but testing one requires a server that "
        "hllcheck starts and 6 GiB of free memory";
  } else if (advisory.finding) {
    advisory.finding->needs = Needs{{"PFADD"}, {"proto-max-bulk-len of 2gb or more"}};
  }
}

Presence presence_of(std::span<const Advisory> advisories, const std::string& id) {
  if (id.empty()) {  // a crash that did not reproduce; the other version got the same trigger
    return Presence::absent;
  }
  const auto found = std::ranges::find(advisories, id, &Advisory::id);
  if (found == advisories.end() || found->exposure == Exposure::unknown) {
    return Presence::unknown;
  }
  return found->exposure == Exposure::affected ? Presence::present : Presence::absent;
}

}  // namespace

std::vector<std::vector<Advisory>> advisories_under(CaseRunner runner, AdvisoryOptions options,
                                                    const Configuration& configuration) {
  std::vector<std::vector<Advisory>> all;
  const bool is_allowed =
      std::ranges::any_of(configuration.clients, &Clients::may_send_huge_element);
  options.sends_huge_element =
      options.sends_huge_element || (is_allowed && has_memory_for_huge_element());
  for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
    for (Advisory& advisory : all.emplace_back(check_advisories(runner, subject, options))) {
      if (is_allowed && advisory.id == kHugeElementAdvisory) {
        mark_as_allowed(advisory, options.sends_huge_element &&
                                      !runner.subjects()[subject].target->is_shared());
      }
    }
  }
  return all;
}

void prefer_proven(std::vector<Advisory>& of_stand_in, std::span<const Advisory> of_running) {
  for (const Advisory& proven : of_running) {
    for (Advisory& advisory : of_stand_in) {
      if (advisory.id == proven.id && proven.exposure == Exposure::affected &&
          advisory.exposure != Exposure::affected) {
        advisory = proven;
      }
    }
  }
}

void record_advisories(Upgrade& upgrade, std::span<const Advisory> of_old,
                       std::span<const Advisory> of_new) {
  for (const bool is_new : {true, false}) {
    for (Finding& finding :
         take_advisories(upgrade.report, upgrade.version(is_new).name, is_new ? of_new : of_old)) {
      const Presence other = presence_of(is_new ? of_old : of_new, finding.advisory);
      record_finding(upgrade, std::move(finding), seen_on(is_new, other));
    }
  }
}

}  // namespace hllcheck::conformance
