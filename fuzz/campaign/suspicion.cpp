#include "fuzz/campaign/suspicion.hpp"

#include <fmt/core.h>

#include "harness/base/text.hpp"
#include "harness/judge/judge.hpp"
#include "harness/judge/leak.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr std::size_t kCausesRanked = 4;
constexpr std::size_t kSuspectsNamed = 3;
constexpr std::size_t kMostPassingCases = 400;
// Each costs a replay and two of LLVM's programs.
constexpr std::size_t kNearMisses = 6;

// The smallest first, which run least that is beside the point.
std::vector<Case> passing_cases(std::span<const Case> corpus, CaseRunner& runner) {
  constexpr int kMostFailures = 5;
  std::vector<Case> passing;
  int failures = 0;
  for (const Case& source : corpus) {
    Trial trial = runner.prepare(source);
    if (passing.size() == kMostPassingCases || failures == kMostFailures) {
      break;
    }
    if (runner.reason_to_skip(trial.plan) || !trial.executions[0].prediction->is_defined() ||
        !is_cheap_to_repeat(trial.plan)) {
      continue;
    }
    runner.run(trial, {});
    failures += trial.has_failure() ? 1 : 0;
    std::vector<Difference> bugs = trial.judgement({0}).differences;
    drop_tolerated(bugs, runner.subjects()[0].facts().features, trial.plan,
                   *trial.executions[0].prediction);
    if (bugs.empty()) {
      passing.push_back(source);
    }
  }
  std::ranges::stable_sort(
      passing, [](const Case& a, const Case& b) { return a.steps.size() < b.steps.size(); });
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
  std::vector<Case> alike;
  std::ranges::copy_if(passing, std::back_inserter(alike), [&](const Case& one) {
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

// Likeliest first.
struct Rank {
  enum class Tie { changed_and_run, changed_without_a_statement, run };

  Tie tie = Tie::run;
  std::size_t passing_groups = 0;
  /// It decides between lines that are otherwise alike.
  std::uint64_t distance = 0;
  std::string file;
  std::size_t line = 0;

  auto operator<=>(const Rank&) const = default;
};

class Ranking {
 public:
  Ranking(const Suspicion& about, const Finding& finding, std::span<const Coverage> passing)
      : about_(about),
        finding_(finding),
        passing_(passing),
        failing_(about.workers.coverage_of({&finding.evidence.shown_by.content, 1})) {}

  [[nodiscard]] std::vector<Rank> ranks() const {
    std::vector<Rank> all;
    for (const UserCode::Source& source : about_.code.sources()) {
      const std::vector<std::string> lines = lines_of_code(source);
      for (std::size_t line = 1; line <= lines.size(); ++line) {
        const bool is_statement = lines[line - 1].find_first_not_of(" \t{}") != std::string::npos;
        if (const std::optional<Rank> rank = rank_of(source.name, line, is_statement)) {
          all.push_back(*rank);
        }
      }
    }
    std::sort(all.begin(), all.end());
    return all;
  }

 private:
  [[nodiscard]] bool is_changed(const std::string& file, std::size_t line) const {
    return std::ranges::any_of(about_.changed, [&](const ChangedFile& one) {
      return one.name == file && std::binary_search(one.compiled.begin(), one.compiled.end(), line);
    });
  }

  // From the crash; for a cost, from running most often.
  [[nodiscard]] std::uint64_t distance_of(const std::string& file, std::size_t line,
                                          std::uint64_t runs) const {
    if (finding_.signature.kind == Kind::cost) {
      return UINT64_MAX - runs;
    }
    if (finding_.suspects.empty() || finding_.suspects[0].file != file) {
      return UINT64_MAX;
    }
    return std::max<std::size_t>(line, finding_.suspects[0].line) -
           std::min<std::size_t>(line, finding_.suspects[0].line);
  }

  [[nodiscard]] std::optional<Rank> rank_of(const std::string& file, std::size_t line,
                                            bool is_statement) const {
    // A case that kills the replay leaves no counts.
    const std::optional<std::uint64_t> runs =
        failing_ ? failing_->runs_of(printable(file), line) : std::nullopt;
    Rank rank{.distance = distance_of(file, line, runs.value_or(0)), .file = file, .line = line};
    for (const Coverage& group : passing_) {
      rank.passing_groups += group.runs_of(printable(file), line).value_or(0) > 0 ? 1U : 0U;
    }
    if (runs != 0U && is_changed(file, line)) {
      rank.tie = runs ? Rank::Tie::changed_and_run : Rank::Tie::changed_without_a_statement;
      return rank;
    }
    return runs > 0U && is_statement && rank.passing_groups < passing_.size() ? std::optional(rank)
                                                                              : std::nullopt;
  }

  const Suspicion& about_;
  const Finding& finding_;
  std::span<const Coverage> passing_;
  std::optional<Coverage> failing_;
};

// A crash has its stack. What needs circumstances, or only costs more, runs the lines of passing
// cases.
bool is_wrong_answer(const Finding& finding) {
  const Kind kind = finding.signature.kind;
  return kind > Kind::hang && kind != Kind::cost &&
         finding.evidence.shown_by.content.circumstances.empty();
}

void add_suspects(Finding& finding, const std::vector<SourceLine>& lines) {
  std::vector<std::string> words;
  for (const SourceLine& line : lines) {
    if (!contains(finding.suspects, line) && finding.suspects.size() < kSuspectsNamed) {
      finding.suspects.push_back(line);
      words.push_back(fmt::format("{}:{}", printable(line.file), line.line));
    }
  }
  if (!words.empty()) {
    finding.remarks.push_back(
        {"suspicion", joined(words, ", "), "a suspicion: " + joined(words, ", ")});
  }
}

}  // namespace

void Suspicion::name_suspects(std::span<Finding> findings) const {
  std::optional<std::vector<Case>> passing;
  std::size_t ranked = 0;
  for (const std::span<const Finding> cause : causes_in(findings)) {
    const Finding& lead = cause.front();
    if (!lead.evidence.has_case() || lead.signature.kind == Kind::hang ||
        (!is_wrong_answer(lead) && changed.empty()) || ++ranked > kCausesRanked) {
      continue;
    }
    std::vector<Coverage> passing_coverage;
    if (is_wrong_answer(lead)) {
      passing = passing ? passing : passing_cases(corpus, runner);
      for (const std::vector<Case>& group : groups_near(lead.evidence, *passing)) {
        if (std::optional<Coverage> coverage = workers.coverage_of(group)) {
          passing_coverage.push_back(std::move(*coverage));
        }
      }
    }
    std::vector<SourceLine> lines;
    for (const Rank& rank : Ranking(*this, lead, passing_coverage).ranks()) {
      lines.push_back(source_line(code, rank.file, static_cast<std::uint32_t>(rank.line)));
    }
    for (Finding& finding :
         findings.subspan(static_cast<std::size_t>(&lead - findings.data()), cause.size())) {
      add_suspects(finding, lines);
    }
  }
}

}  // namespace hllcheck::fuzz
