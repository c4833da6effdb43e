#include "conformance/conform/exam.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_reader.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/interview.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

// Enough to find a small example, without paying for every case of a target that fails them all.
constexpr std::size_t kEnoughFaults = 20;

bool have_one_error_code(const Difference& difference) {
  const auto code = [](const std::string& shown) {
    return shown.substr(0, shown.find(' ', shown.find(' ') + 1));
  };
  return code(difference.expected) == code(difference.actual);
}

bool bears_on(Aspect aspect, const Difference& difference) {
  const Signature& signature = difference.signature;
  if (signature.is_failure() || aspect == Aspect::everything) {
    return true;
  }
  if (aspect == Aspect::survival || signature.field == kWordingField) {
    return false;
  }
  if (signature.field == "error") {
    return aspect == Aspect::bytes ||
           (aspect == Aspect::error_codes && !have_one_error_code(difference));
  }
  return aspect != Aspect::registers ||
         (signature.kind != Kind::bytes && signature.kind != Kind::estimate);
}

// A server without streams, say, has no fault in its HyperLogLogs.
std::optional<Obstacle> missing_command(const Trial& trial) {
  const Observation& observed = trial.observations.front();
  for (std::size_t at = 0; at < observed.transcript.replies.size(); ++at) {
    const Exchange& exchange = trial.plan.exchanges[at];
    const bool is_optional =
        !is_pf_command(exchange.command) || hll::same_word(exchange.command[0], "PFSELFTEST");
    if (is_optional && !exchange.is_readback && disowns_command(observed.transcript.replies[at])) {
      return lack_of(upper_case(exchange.command[0]));
    }
  }
  return std::nullopt;
}

}  // namespace

void Exam::leave_out(const Obstacle& obstacle) {
  ++record_.cases_left_out;
  if (!record_.obstacle || (record_.obstacle->is_unsupported && !obstacle.is_unsupported)) {
    record_.obstacle = obstacle;
  }
}

std::optional<Difference> Exam::first_fault(Aspect aspect, const Case& source, Trial& trial) {
  throw_if_interrupted();
  bench_.set_reading_back(aspect >= Aspect::registers);
  trial = bench_.prepare(source);
  std::optional<Obstacle> obstacle = bench_.obstacle_to(trial.plan);
  if (aspect != Aspect::survival && trial.observations.front().forecast->is_unsafe()) {
    obstacle = Obstacle{true, "the profile does not define the outcome"};
  }
  if (!obstacle) {
    bench_.run(trial, {.impatient = true});
    obstacle = missing_command(trial);
  }
  if (obstacle) {
    leave_out(*obstacle);
    return std::nullopt;
  }
  ++record_.cases_run;
  record_.has_met_failure =
      record_.has_met_failure || trial.observations.front().transcript.failure;
  std::optional<Difference> first;
  for (Difference& difference : trial.judgement({0}).differences) {
    if (bears_on(aspect, difference) && (!first || difference.signature.is_failure())) {
      first = std::move(difference);
    }
  }
  return first;
}

bool Exam::shows_fault(Aspect aspect, const Case& source) {
  Trial trial;
  return first_fault(aspect, source, trial).has_value();
}

void Exam::judge(Aspect aspect, const Case& source) {
  std::optional<Lead>& worst = record_.lead;
  if (worst && (stops_early_ || worst->signature.is_failure() || faults_ >= kEnoughFaults ||
                extent_of(source).arguments > 10000)) {
    return;
  }
  Trial trial;
  if (const std::optional<Difference> fault = first_fault(aspect, source, trial)) {
    ++faults_;
    if (!worst || fault->signature.is_failure()) {
      LeadBook book;
      book.add(source, std::nullopt, trial, {0}, *fault);
      worst = book.leads().front();
      worst->keeps_reply = fault->signature.kind == Kind::reply && fault->actual.size() < 30;
      record_.lead_reads_back = aspect >= Aspect::registers;
    }
    worst->occurrences = faults_;
  }
}

void Exam::judge_all(Aspect aspect, const Cases& cases) {
  for (const Case& source : cases) {
    judge(aspect, source);
  }
}

void Exam::judge(Aspect aspect, std::string_view text) { judge(aspect, case_of(text)); }

std::vector<hll::Reply> Exam::observe(const Case& source) {
  const Plan plan = make_plan(source, false);
  if (const std::optional<Obstacle> obstacle = bench_.obstacle_to(plan)) {
    obstacle->is_unsupported ? throw Unsupported(obstacle->reason)
                             : throw Untestable(obstacle->reason);
  }
  Transcript transcript =
      bench_.subjects().front().target->run(plan, plan.exchanges.size(), {false, bench_.timeout()});
  if (transcript.failure) {
    fail(source, Mismatch(*transcript.failure));
  }
  ++record_.cases_run;
  return std::move(transcript.replies);
}

void Exam::fail(Case shown_by, const Mismatch& mismatch) {
  record_.shown_by = std::move(shown_by);
  throw Mismatch(mismatch);
}

Client& Exam::start(const std::string& role, const HostOptions& options) {
  ++record_.cases_run;
  return stage_.start(target(), role, options);
}

Case case_of(std::string_view text) {
  const std::string header =
      " x'" + to_hex(hll::serialize({}).substr(0, hll::kHeaderSize)) + "'+x'";
  std::string whole(text);
  for (std::size_t at = 0; (at = whole.find(" H'", at)) != std::string::npos;) {
    whole.replace(at, 3, header);
  }
  std::replace(whole.begin(), whole.end(), ';', '\n');
  return read_case(whole, "a requirement").content;
}

Checker judged(Aspect aspect, std::string text) {
  return [aspect, text = std::move(text)](Exam& exam) { exam.judge(aspect, text); };
}

Checker judged(Aspect aspect, void (*sweep)(Cases&)) {
  return [aspect, sweep](Exam& exam) {
    Cases cases;
    sweep(cases);
    exam.judge_all(aspect, cases);
  };
}

}  // namespace hllcheck
