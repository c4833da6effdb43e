#include "fuzz/campaign/subjects.hpp"

#include <fmt/format.h>

#include "fuzz/mutate/edits.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/open_target.hpp"
#include "harness/triage/foreign_finding.hpp"

namespace hllcheck::fuzz {
namespace {

// A single tree or library is remembered by its kind alone, since its checkout may move.
const hll::Profile*& remembered_profile(RememberedProfiles& remembered, const std::string& name,
                                        std::size_t targets) {
  const std::string key =
      quote(targets == 1 && is_compiled_target(name) ? name.substr(0, name.find(':') + 1) : name);
  // Which words of a command are masked differs between releases, and with the files that exist.
  const auto earlier = std::ranges::find_if(remembered, [&](const auto& one) {
    std::string_view quoted = one.first;
    const std::string other = quoted.empty() ? "" : take_quoted(quoted).value_or("");
    const bool is_of_another_target = as_written(other) != other;
    return is_command_target(name) && !is_of_another_target &&
           BaselineEntry{.target = one.first}.is_for(quote(as_written(name)));
  });
  if (!remembered.contains(key) && earlier != remembered.end()) {
    remembered[key] = earlier->second;
    remembered.erase(earlier);
  }
  return remembered[key];
}

// Seeds the corpus with the subject's own dumps, from an empty sketch to one with many times as
// many elements as registers. Returns how many of the dumps were usable.
std::size_t seed_with_own_dumps(const CampaignFolder& folder, const Subject& subject,
                                Duration timeout) {
  const FuzzTarget& target = fuzz_target_named(kDumpsTarget);
  const std::uint64_t largest =
      std::min<std::uint64_t>(64 * subject.laws.value().registers(), 200'000);
  std::size_t seeds = 0;
  for (std::uint64_t size = 0; size <= largest; size = 3 * size + 1) {
    Case dumping;
    add_range(dumping, "k", {"seed", 1, size});
    Case merging = dumping;  // a merged sketch may have a form or flags of its own
    dumping.add({"GET", "k"});
    merging.add_all({{Step{"PFADD", "m", "one"}, Step{"PFMERGE", "m", "k"}, Step{"GET", "m"}}});
    for (const Case* source : {&dumping, &merging}) {
      const auto replies = replies_to(*subject.target, *source, timeout);
      Case seed = *target.to_case(target.space->start);
      seed.steps[0][2] = replies ? replies->back().text : "";
      if (const std::string text = to_text(seed); replies && text.size() <= kLongestInput) {
        folder.add_input(target, text);
        ++seeds;
      }
    }
  }
  return seeds;
}

void seed_the_readers(CampaignSubjects& opened, const FuzzOptions& options,
                      const CampaignFolder& folder) {
  const bool is_named = contains(options.only, kDumpsTarget);
  for (const Subject& subject : opened.subjects) {
    const Features& features = subject.facts().features;
    const bool has_both = features.has(Feature::dump) && features.has(Feature::load);
    if ((is_named || options.only.empty()) &&
        (!has_both || seed_with_own_dumps(folder, subject, options.timeout) == 0)) {
      opened.has_no_dumps = true;
      opened.results.leave_out("How " + subject.facts().name + " loads damaged dumps",
                               has_both ? "the fuzzer needs a dump of at most 64 KB to start from, "
                                          "and the target produced no such dump"
                                        : "the target does not support both dumping and loading",
                               has_both || is_named);
    }
  }
}

void note_if_foreign(CampaignSubjects& opened, const Subject& subject, Duration timeout) {
  const Foreignness foreign = foreignness_of(*subject.target, timeout);
  if (!foreign) {
    return;
  }
  CaseRunner runner(subject.clone(), timeout);
  if (std::optional<Finding> finding = foreign_finding(runner, 0, foreign)) {
    opened.is_foreign = true;
    opened.results.add(std::move(*finding));
  }
}

}  // namespace

std::string ProfileChange::describe() const {
  return fmt::format(
      "The profile that {} matches best has changed from {} to {} since an earlier campaign. {}",
      target, before->name, now->name,
      is_step_back()
          ? fmt::format("The new match is older, so the target may have lost a fix and is still "
                        "checked against {}. To accept the change, add --profile {}.",
                        before->name, now->name)
          : "From now on, the target is checked against the new profile.");
}

CampaignSubjects open_subjects(const FuzzOptions& options,
                               std::vector<std::unique_ptr<Target>> targets,
                               const CampaignFolder& folder) {
  CampaignSubjects opened;
  RememberedProfiles remembered = folder.profiles();
  for (std::unique_ptr<Target>& target : targets) {
    const bool fails = require_pf_commands(*target, options.timeout, true).has_value();
    opened.is_stalled =
        opened.is_stalled || (fails && hangs_on_the_plainest_case(*target, options.timeout));
    if (options.precision) {
      opened.subjects.push_back(
          judged_by_laws(std::move(target), *options.precision, options.timeout));
      continue;
    }
    const std::string& name = target->facts().name;
    const hll::Profile*& judged = remembered_profile(remembered, name, options.targets.size());
    const hll::Profile& nearest = detect_profile(*target, options.timeout, judged);
    if (options.profile != nullptr) {
      judged = options.profile;
    } else if (judged == nullptr) {
      judged = &nearest;
    } else if (judged != &nearest) {
      opened.changes.push_back({name, judged, &nearest});
      judged = opened.changes.back().is_step_back() ? judged : &nearest;
    }
    opened.has_wrong_profile = opened.has_wrong_profile || judged != &nearest;
    opened.subjects.push_back({std::move(target), judged});
    if (!opened.subjects.back().facts().features.has(Feature::keyspace)) {
      opened.subjects.back().role = "the library";
    }
    if (!fails && !options.crashes_only) {
      note_if_foreign(opened, opened.subjects.back(), options.timeout);
    }
  }
  if (options.precision) {
    seed_the_readers(opened, options, folder);
  }
  folder.remember(remembered);
  return opened;
}

}  // namespace hllcheck::fuzz
