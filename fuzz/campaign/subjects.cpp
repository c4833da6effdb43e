#include "fuzz/campaign/subjects.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/target/compiled_target.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck {
namespace {

// The only tree or library of a campaign stays the same one, wherever it has been checked out.
std::string remembered_name(const std::string& name, std::size_t targets) {
  return quote(targets == 1 && is_compiled_target(name) ? name.substr(0, name.find(':') + 1)
                                                        : name);
}

std::vector<std::unique_ptr<Target>> open_all(const FuzzOptions& options, const UserCode* code,
                                              Progress& progress) {
  if (code == nullptr) {
    return open_targets(options.targets, progress);
  }
  std::vector<std::unique_ptr<Target>> targets;
  targets.push_back(make_compiled_target(options.targets[0], *code));
  return targets;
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
    const std::string& name = target->facts().name;
    const hll::Profile*& judged = remembered[remembered_name(name, options.targets.size())];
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
  }
  folder.remember(remembered);
  return opened;
}

}  // namespace hllcheck
