#include "fuzz/campaign/subjects.hpp"

#include <fmt/core.h>

#include "fuzz/campaign/own_dumps.hpp"
#include "fuzz/mutate/edits.hpp"
#include "fuzz/runtime/channel.hpp"
#include "harness/base/text.hpp"
#include "harness/case/baseline.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/open_target.hpp"
#include "harness/triage/foreign_finding.hpp"

namespace hllcheck::fuzz {
namespace {

// The only tree or library of a campaign stays the same one, wherever it has been checked out.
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

std::vector<std::unique_ptr<Target>> open_all(const FuzzOptions& options, const UserCode* code,
                                              Progress& progress) {
  if (code == nullptr) {
    return open_targets(options.targets, progress, options.access);
  }
  std::vector<std::unique_ptr<Target>> targets;
  targets.push_back(make_compiled_target(options.targets[0], *code));
  return targets;
}

void seed_the_readers(CampaignSubjects& opened, const FuzzOptions& options,
                      const CampaignFolder& folder) {
  const bool is_named = contains(options.only, kDumpsTarget);
  for (const Subject& subject : opened.subjects) {
    const Features& features = subject.facts().features;
    const bool has_both = features.has(Feature::dump) && features.has(Feature::load);
    if ((is_named || options.only.empty()) &&
        (!has_both || seed_with_own_dumps(folder, subject, options.timeout) == 0)) {
      opened.idle_targets = {&fuzz_target_named(kDumpsTarget)};
      opened.results.leave_out(
          "The reader of " + subject.facts().name,
          has_both ? "it gave no dump of at most 64 KB" : "it does not both dump and load",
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
      "The nearest profile of {} has changed from {} to {}{}", target, before->name, now->name,
      is_step_back()
          ? fmt::format(
                ", which is older. It is still judged under {}; --profile {} accepts the change.",
                before->name, now->name)
          : ", under which it is judged from now on.");
}

CampaignSubjects open_subjects(const FuzzOptions& options, const UserCode* code,
                               const CampaignFolder& folder, Progress& progress) {
  CampaignSubjects opened;
  RememberedProfiles remembered = folder.profiles();
  for (std::unique_ptr<Target>& target : open_all(options, code, progress)) {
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
    if (!fails && !options.unjudged) {
      note_if_foreign(opened, opened.subjects.back(), options.timeout);
    }
  }
  if (options.precision) {
    seed_the_readers(opened, options, folder);
  }
  folder.remember(remembered);
  return opened;
}

Arguments judging_settings(std::span<const Subject> subjects) {
  const Subject* first = subjects.empty() ? nullptr : subjects.data();
  return {fmt::format("{}={}", channel::kProfile, first == nullptr ? "" : first->profile->name),
          fmt::format("{}={}", channel::kLaws,
                      first != nullptr && first->laws ? first->laws->text() : "")};
}

}  // namespace hllcheck::fuzz
