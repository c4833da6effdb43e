#include "fuzz/campaign/suspicion.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/judge/leak.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr std::size_t kCausesRanked = 4;
constexpr std::size_t kSuspectsNamed = 3;
constexpr std::size_t kMostPassingCases = 400;
// Each costs a replay and two of LLVM's programs.
constexpr std::size_t kNearMisses = 6;

// Shortest first, since short cases run the fewest unrelated lines.
std::vector<Case> passing_cases(std::span<const Case> corpus, CaseRunner& runner) {
  constexpr int kMostFailures = 5;
  // Each failure costs a restart, so a case that may fail as an earlier one did is left out.
  ObservationLog failed;
  const auto skip_unsuited = [&](const Trial& trial) {
    const bool is_suited =
        trial.executions[0].prediction->is_defined() && is_cheap_to_repeat(trial.plan) &&
        !failed.could_repeat(trial, [](const Observation& /*any*/) { return true; });
    return is_suited ? std::nullopt : std::optional(SkipReason{});
  };
  std::vector<Case> passing;
  int failures = 0;
  for (auto one = corpus.begin();
       one != corpus.end() && passing.size() < kMostPassingCases && failures < kMostFailures;
       ++one) {
    const JudgedCase judged = run_case(runner, *one, {}, skip_unsuited);
    if (judged.skipped) {
      continue;
    }
    std::vector<Difference> bugs = judged.differences();
    if (judged.trial.has_failure()) {
      ++failures;
      failed.add(*one, std::nullopt, judged.trial, {0}, bugs.back());
    }
    drop_tolerated(bugs, runner.subjects()[0].facts().features, judged.trial.plan,
                   *judged.trial.executions[0].prediction);
    if (bugs.empty()) {
      passing.push_back(*one);
    }
  }
  std::ranges::stable_sort(passing, {}, [](const Case& one) { return one.steps.size(); });
  return passing;
}

// Groups of passing cases: all of them, the steps before the wrong one, and a few with its command.
std::vector<std::vector<Case>> groups_near(const Evidence& evidence,
                                           const std::vector<Case>& passing) {
  const std::vector<Step>& steps = evidence.shown_by.content.steps;
  std::vector<std::vector<Case>> groups{passing};
  if (evidence.step > 0) {
    groups.push_back(
        {Case{{steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(evidence.step)}}});
  }
  const std::vector<Case> alike = filtered(passing, [&](const Case& one) {
    return std::ranges::any_of(
        one.steps, [&](const Step& step) { return step[0] == steps[evidence.step][0]; });
  });
  const std::size_t count = std::min(kNearMisses, alike.size());
  for (std::size_t group = 0; group < count; ++group) {
    groups.emplace_back(
        alike.begin() + static_cast<std::ptrdiff_t>(alike.size() * group / count),
        alike.begin() + static_cast<std::ptrdiff_t>(alike.size() * (group + 1) / count));
  }
  return groups;
}

std::vector<Coverage> coverage_of_each(const std::vector<std::vector<Case>>& groups,
                                       CoverageMeter& meter) {
  std::vector<std::optional<Coverage>> each(groups.size());
  in_parallel(groups.size(), usable_cores(),
              [&](std::size_t i) { each[i] = meter.coverage_of(groups[i]); });
  std::vector<Coverage> all;
  for (std::optional<Coverage>& coverage : each) {
    if (coverage) {
      all.push_back(std::move(*coverage));
    }
  }
  return all;
}

// Smaller is likelier.
struct Rank {
  enum class Tie { edited_and_run, edited, run };

  Tie tie = Tie::run;
  std::ptrdiff_t passing_groups = 0;
  /// Decides between lines that are otherwise alike.
  std::uint64_t distance = 0;
  std::string file;
  std::size_t line = 0;

  auto operator<=>(const Rank&) const = default;
};

// The distance from the line of the crash. For a cost, the line that runs most often is nearest.
std::uint64_t distance_of(const Finding& finding, const Rank& place, std::uint64_t runs) {
  if (finding.signature.kind == Kind::cost) {
    return UINT64_MAX - runs;
  }
  if (finding.suspects.empty() || finding.suspects[0].file != place.file) {
    return UINT64_MAX;
  }
  const std::size_t crash = finding.suspects[0].line;
  return std::max(place.line, crash) - std::min(place.line, crash);
}

std::optional<Rank> rank_of(const Finding& finding, const SuspectFile& file, std::size_t line,
                            const Spectrum& spectrum) {
  const std::string name = printable(file.name);
  const std::optional<std::uint64_t> runs =
      spectrum.failing ? spectrum.failing->runs_of(name, line) : std::nullopt;
  Rank rank{.file = file.name, .line = line};
  rank.distance = distance_of(finding, rank, runs.value_or(0));
  rank.passing_groups = std::ranges::count_if(
      spectrum.passing, [&](const Coverage& group) { return group.runs_of(name, line) > 0U; });
  // Coverage is measured without the circumstances, in which the case may run more lines.
  const bool may_have_run = runs != 0U || !finding.evidence.shown_by.content.circumstances.empty();
  if (may_have_run && contains(file.edited, line)) {
    rank.tie = runs > 0U ? Rank::Tie::edited_and_run : Rank::Tie::edited;
    return rank;
  }
  const bool is_statement = file.lines[line - 1].find_first_not_of(" \t{}") != std::string::npos;
  const bool stands_out = rank.passing_groups < std::ssize(spectrum.passing);
  return runs > 0U && is_statement && stands_out ? std::optional(rank) : std::nullopt;
}

// Only for these does a comparison with passing cases help. A crash has its stack, and a bug that
// needs circumstances or only costs more runs the same lines as passing cases do.
bool is_wrong_answer(const Finding& finding) {
  const Kind kind = finding.signature.kind;
  return kind > Kind::hang && kind != Kind::cost &&
         finding.evidence.shown_by.content.circumstances.empty();
}

void add_suspects(Finding& finding, const std::vector<SourceLine>& lines, const UserCode& code) {
  std::vector<std::string> words;
  for (auto one = lines.begin(); one != lines.end() && finding.suspects.size() < kSuspectsNamed;
       ++one) {
    if (const SourceLine line = source_line(code, one->file, one->line);
        !contains(finding.suspects, line)) {
      finding.suspects.push_back(line);
      words.push_back(fmt::format("{}:{}", printable(line.file), line.line));
    }
  }
  if (!words.empty()) {
    finding.remarks.push_back(
        {"suspicion", joined(words, ", "), "possible cause: " + joined(words, ", ")});
  }
}

}  // namespace

std::vector<SourceLine> ranked_lines(const Finding& finding, std::span<const SuspectFile> files,
                                     const Spectrum& spectrum) {
  std::set<Rank> ranks;
  for (const SuspectFile& file : files) {
    for (std::size_t line = 1; line <= file.lines.size(); ++line) {
      if (const std::optional<Rank> rank = rank_of(finding, file, line, spectrum)) {
        ranks.insert(*rank);
      }
    }
  }
  return mapped(ranks, [](const Rank& rank) {
    return SourceLine{rank.file, static_cast<std::uint32_t>(rank.line)};
  });
}

void name_suspects(std::span<Finding> findings, const CampaignSetup& setup,
                   std::span<const ChangedFile> changed, std::span<const Case> corpus,
                   CoverageMeter& meter) {
  const auto files = mapped(setup.code->sources(), [&](const UserCode::Source& source) {
    const auto change = std::ranges::find(changed, source.name, &ChangedFile::name);
    return SuspectFile{source.name, lines_of_code(source),
                       change == changed.end() ? std::vector<std::size_t>() : change->edited};
  });
  std::optional<std::vector<Case>> passing;
  std::size_t ranked = 0;
  for (const std::span<const Finding> cause : causes_in(findings)) {
    const Finding& lead = cause.front();
    if (!lead.evidence.has_case() || (!is_wrong_answer(lead) && changed.empty()) ||
        ++ranked > kCausesRanked) {
      continue;
    }
    Spectrum spectrum;
    if (lead.signature.kind != Kind::hang) {
      spectrum.failing = meter.coverage_of({&lead.evidence.shown_by.content, 1});
    }
    if (is_wrong_answer(lead) && meter.works() && !meter.has_hung()) {
      passing = passing ? passing : passing_cases(corpus, setup.runner);
      spectrum.passing = coverage_of_each(groups_near(lead.evidence, *passing), meter);
    }
    const std::vector<SourceLine> lines = ranked_lines(lead, files, spectrum);
    for (Finding& finding :
         findings.subspan(static_cast<std::size_t>(&lead - findings.data()), cause.size())) {
      add_suspects(finding, lines, *setup.code);
    }
  }
}

}  // namespace hllcheck::fuzz
