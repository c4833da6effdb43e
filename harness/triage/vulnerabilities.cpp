#include "harness/triage/vulnerabilities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <sstream>

#include "harness/base/text.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

using Version = Vulnerability::Version;

std::vector<Case> on_every_walk(const std::vector<Argument>& values) {
  std::vector<Case> triggers;
  for (const Argument& value : values) {
    for (const Case& walk : whole_walks()) {
      triggers.push_back(with_value(value, walk));
    }
  }
  return triggers;
}

// A quarter of a million registers past the end is more than any stack or block has to spare.
std::vector<Case> val_past_end_triggers() {
  return on_every_walk({repeated_opcode(hll::sparse::opcode_for(32, 4), 1 << 16),
                        repeated_opcode(hll::sparse::opcode_for(32, 3), 1 << 17)});
}

// Each number above 51 has a place of its own past the end of the histogram.
std::vector<Case> forged_register_triggers() {
  hll::Registers registers = all_registers_at(1);
  for (std::size_t index = 0; index < registers.size(); index += 2) {
    registers[index] = static_cast<std::uint8_t>(hll::kMaxRank + 1 +
                                                 index / 2 % (hll::kMaxRegister - hll::kMaxRank));
  }
  return on_every_walk({dense_value(registers)});
}

std::vector<Case> short_body_triggers() {
  std::vector<Case> triggers;
  for (const hll::sparse::Opcode only :
       {hll::sparse::opcode_for(0, 1), hll::sparse::opcode_for(0, 16000),
        hll::sparse::opcode_for(1, 4)}) {
    for (const std::size_t index : {std::size_t{only.run}, hll::kRegisterCount - 1}) {
      triggers.push_back(with_value(repeated_opcode(only, 1),
                                    {{Step{"PFADD", "k", Argument::element({index, 2})}}}));
    }
  }
  return triggers;
}

// Half of the fix passes a small probe, so each kind of zero run is tried on each walk. A total a
// little over 2^31 sends the next VAL far outside the registers; 2^32 + 16,384 passes for whole.
std::vector<Case> wrapping_triggers() {
  std::vector<Case> triggers;
  for (const std::uint32_t run : {hll::sparse::kMaxXzeroRun, hll::sparse::kMaxZeroRun}) {
    const hll::sparse::Opcode zeros = hll::sparse::opcode_for(0, run);
    const Argument negative =
        repeated_opcode(zeros, hll::kWrappingTotal / run * 9 / 8, {hll::sparse::opcode_for(1, 1)});
    const Argument whole =
        repeated_opcode(zeros, (2 * hll::kWrappingTotal + hll::kRegisterCount) / run);
    // With ZERO runs a value has up to 64 MiB, so it is sent only once for each loop of a server.
    const bool is_huge = run == hll::sparse::kMaxZeroRun;
    const std::span<const Case> walks = is_huge ? distinct_walks() : whole_walks();
    // The first walk only counts. It writes no register, so only what it accepts gives it away.
    for (const Case& walk : walks.subspan(1)) {
      triggers.push_back(with_value(negative, walk));
    }
    for (const Case& walk : is_huge ? walks.first(1) : walks) {
      triggers.push_back(with_value(whole, walk));
    }
  }
  return triggers;
}

const Vulnerability& bug_named(std::string_view id) {
  return *std::find_if(vulnerabilities().begin(), vulnerabilities().end(),
                       [&](const Vulnerability& one) { return one.id == id; });
}

Version numbers_in(const std::string& version) {
  Version numbers{};
  std::istringstream text(version.substr(version.find(' ') + 1));
  for (int& number : numbers) {
    (text >> number).ignore();
  }
  return numbers;
}

std::span<const Version> fixes_for(const Vulnerability& bug, const std::string& version) {
  return version.starts_with("valkey ")
             ? bug.valkey
             : (version.starts_with("redis ") ? std::span(bug.redis) : std::span<const Version>());
}

// The first release after `own` that has the fix; nothing if `own` has it.
std::optional<Version> next_fix(std::span<const Version> fixes, Version own) {
  const auto in_its_line = std::lower_bound(fixes.begin(), fixes.end(), Version{own[0], own[1], 0});
  return in_its_line != fixes.end() && own < *in_its_line ? std::optional(*in_its_line)
                                                          : std::nullopt;
}

}  // namespace

std::span<const Vulnerability> vulnerabilities() {
  static const std::vector<Vulnerability> kAll{
      {"CVE-2019-10192",
       "a crafted value can crash the server or corrupt its memory",
       {{3, 2, 13}, {4, 0, 14}, {5, 0, 4}},
       {{7, 2, 0}},
       val_past_end_triggers},
      {"CVE-2019-10193",
       "a crafted value can corrupt the server's memory",
       {{5, 0, 4}},
       {{7, 2, 0}},
       forged_register_triggers},
      {"pfadd-past-short-body",
       "PFADD on a truncated value can corrupt the server's memory",
       {{5, 0, 6}},
       {{7, 2, 0}},
       short_body_triggers,
       true},
      {"CVE-2025-32023",
       "a crafted value can crash the server or corrupt its memory",
       {{6, 2, 19}, {7, 2, 10}, {7, 4, 5}, {8, 0, 3}, {8, 2, 0}},
       {{7, 2, 10}, {8, 0, 4}, {8, 1, 3}},
       wrapping_triggers,
       true,
       [](Argument& value) { value.pieces[1].repeat = 1000; },
       "\x7f\xff\x80"},
      {kHugeElementAdvisory,
       "an element of 2 GiB or more can crash the server",
       {{6, 2, 21}, {7, 2, 12}, {7, 4, 7}, {8, 0, 5}, {8, 2, 3}},
       {}}};
  return kAll;
}

std::string_view name(Exposure exposure) {
  constexpr auto kNames = std::to_array<std::string_view>({"affected", "fixed", "unknown"});
  return kNames.at(static_cast<std::size_t>(exposure));
}

std::string_view harm_of_advisory(std::string_view id) { return bug_named(id).harm; }

std::string releases_that_fix(std::string_view id) {
  const Vulnerability& fixes = bug_named(id);
  const auto listed = [](const std::vector<Version>& releases) {
    std::vector<std::string> names;
    for (const Version& release : releases) {
      names.push_back(fmt::format("{}", fmt::join(release, ".")));
    }
    return joined(names, ", ") + " and later";
  };
  return "Redis " + listed(fixes.redis) +
         (fixes.valkey.empty() ? "" : "; Valkey " + listed(fixes.valkey));
}

bool version_lacks_fix(std::string_view id, const std::string& version) {
  return next_fix(fixes_for(bug_named(id), version), numbers_in(version)).has_value();
}

std::string release_with_every_fix(const std::string& version) {
  Version release = numbers_in(version);
  for (Version before{-1}; std::exchange(before, release) != release;) {
    for (const Vulnerability& bug : vulnerabilities()) {
      release = next_fix(fixes_for(bug, version), release).value_or(release);
    }
  }
  return release == numbers_in(version)
             ? ""
             : fmt::format("{} {}", version.starts_with("valkey ") ? "Valkey" : "Redis",
                           fmt::join(release, "."));
}

std::vector<Advisory> hinted_advisories(const std::string& version) {
  std::vector<Advisory> advisories;
  for (const Vulnerability& bug : vulnerabilities()) {
    const char* hint =
        version_lacks_fix(bug.id, version)
            ? "only the version number was checked. It suggests that the server is affected, "
              "unless the fix was backported"
            : "only the version number was checked. It suggests that the server is not affected";
    advisories.push_back({bug.id, Exposure::unknown,
                          fixes_for(bug, version).empty()
                              ? "the version number does not show whether the server is affected"
                              : hint});
  }
  return advisories;
}

void require_safe_to_probe(const Target& target) {
  const TargetFacts& facts = target.facts();
  if (target.is_shared() && numbers_in(facts.version) < Version{5, 0, 4}) {
    throw InputError(
        fmt::format("--probe can corrupt the memory of a server older than 5.0.4, and {} {}. Run "
                    "the command without --probe",
                    facts.name,
                    facts.version.empty() ? "does not report its version"
                                          : "reports that it is " + facts.version));
  }
}

std::vector<Advisory> unchecked_advisories(const std::string& why) {
  std::vector<Advisory> advisories;
  for (const Vulnerability& bug : vulnerabilities()) {
    advisories.push_back({bug.id, Exposure::unknown, why});
  }
  return advisories;
}

}  // namespace hllcheck::harness
