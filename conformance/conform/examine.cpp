#include "conformance/conform/examine.hpp"

#include <fmt/format.h>

#include <set>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/report/finding.hpp"
#include "harness/run/investigate.hpp"

namespace hllcheck {
namespace {

Grade graded_by(const Obstacle& obstacle) {
  return {obstacle.is_unsupported ? Result::not_supported : Result::not_tested, obstacle.reason};
}

Grade graded_without_fault(const Exam::Record& record) {
  if (record.obstacle && (record.cases_run == 0 || !record.obstacle->is_unsupported)) {
    return graded_by(*record.obstacle);
  }
  if (record.cases_run == 0) {
    return {Result::not_tested, "no case suits this target"};
  }
  return {Result::passed,
          record.obstacle ? fmt::format("without {}: {}", counted(record.cases_left_out, "case"),
                                        record.obstacle->reason)
                          : record.remark};
}

class Examiner {
 public:
  Examiner(const Requirement& requirement, const Target& target, ExamOptions options,
           Duration timeout)
      : requirement_(requirement), target_(target), options_(options), timeout_(timeout) {}

  // Unless it `is_brief`, a fault in a case is confirmed and shrunk.
  [[nodiscard]] Grade sit(const hll::Profile& profile, bool is_brief) const {
    std::vector<Subject> subjects;
    subjects.push_back({target_.clone(), &profile});
    Bench bench(std::move(subjects), timeout_);
    Exam exam(bench, options_, is_brief);
    Grade grade;
    try {
      requirement_.check(exam);
      grade = graded_without_fault(exam.record());
    } catch (const Mismatch& mismatch) {
      Finding finding = finding_from(mismatch, target_.facts().name);
      finding.shown_by.content = std::move(exam.record().shown_by);
      finding.step = std::max<std::size_t>(finding.shown_by.content.steps.size(), 1) - 1;
      finding.dialogue = exam.stage().dialogue();
      finding.confirmed = false;
      grade = {Result::failed, "", std::move(finding)};
    } catch (const Unsupported& error) {
      grade = {Result::not_supported, error.what()};
    } catch (const Untestable& error) {
      grade = {Result::not_tested, error.what()};
    } catch (const CheckError& error) {
      grade = {Result::not_tested, error.what(), std::nullopt, true};
    }
    if (const std::optional<Lead>& lead = exam.record().lead; lead && !grade.finding) {
      bench.subjects().front().target->discard();
      bench.set_reading_back(exam.record().lead_reads_back);
      grade = {Result::failed, "",
               make_finding(evidence_for(bench, *lead, is_brief), bench.subjects())};
    }
    grade.errors = std::move(exam.record().errors);
    return grade;
  }

 private:
  static Evidence evidence_for(const Bench& bench, const Lead& lead, bool is_brief) {
    const Sighting& seen = lead.sightings.front();
    Evidence as_seen{lead.comparison, seen.difference, seen.source,
                     seen.failure,    kCarefully,      false};
    try {
      Progress quiet(true);
      return is_brief ? as_seen : investigate(bench, nullptr, {&lead, 1}, 1, quiet).at(0);
    } catch (const CheckError&) {  // a server that is not ours does not come back
      return as_seen;
    }
  }

  const Requirement& requirement_;
  const Target& target_;
  ExamOptions options_;
  Duration timeout_;
};

using Traits = std::array<int, 3>;

// Profiles that agree in these give a level the same results.
Traits traits_at(Level level, const hll::Profile& profile) {
  if (level == Level::server) {
    return {profile.read_only_scripts_count ? 1 : 0, profile.replica_counts_expired ? 1 : 0};
  }
  return {static_cast<int>(profile.estimator),
          level > Level::format ? static_cast<int>(profile.walks) : 0,
          level > Level::format && profile.add_checks_end ? 1 : 0};
}

Severity severity_at(Level level, const Finding& finding) {
  if (finding.signature.is_fatal()) {
    return Severity::critical;
  }
  return level <= Level::format && finding.signature.kind != Kind::bytes ? Severity::high
                                                                         : Severity::medium;
}

}  // namespace

Grade examine(const Requirement& requirement, const Target& target, const hll::Profile& profile,
              ExamOptions options, Duration timeout) {
  Features needs = requirement.needs;
  if (requirement.level == Level::bytes) {
    needs.add(Feature::dump);
    needs.add(Feature::identical);
  }
  if (const std::optional<Feature> missing = target.facts().features.first_missing(needs)) {
    return graded_by(lack_of(name(*missing)));
  }
  const Examiner examiner(requirement, target, options, timeout);
  Grade grade = examiner.sit(profile, false);
  if (!grade.finding) {
    return grade;
  }

  Finding& finding = *grade.finding;
  finding.confirmed = finding.confirmed || examiner.sit(profile, true).result == Result::failed;
  if (!finding.confirmed && finding.signature.kind != Kind::crash) {
    return {Result::not_tested,
            "it failed once, but not again on a fresh server: " + finding.actual.what, std::nullopt,
            true};
  }
  finding.given_id = requirement.id;
  finding.title = "Not met: " + requirement.sentence;
  finding.severity = severity_at(requirement.level, finding);
  grade.detail = finding.actual.what;

  const bool may_be_older = !finding.signature.is_failure() && requirement.versions != "all";
  std::set<Traits> tried{traits_at(requirement.level, profile)};
  for (const hll::Profile& older :
       may_be_older ? hll::profiles() : std::span<const hll::Profile>()) {
    if (tried.insert(traits_at(requirement.level, older)).second &&
        examiner.sit(older, true).result == Result::passed) {
      finding.older_profile = older.name;
      break;
    }
  }
  return grade;
}

}  // namespace hllcheck
