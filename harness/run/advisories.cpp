#include "harness/run/advisories.hpp"

#include <fmt/core.h>

#include "harness/base/errors.hpp"
#include "harness/generate/paths.hpp"
#include "harness/generate/values.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/run/huge_element.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

// Nothing if the target cannot run it. The oracle is not needed, and would walk 64 MiB.
std::optional<Transcript> pull_trigger(const Bench& bench, std::size_t subject,
                                       const Case& trigger) {
  Target& target = *bench.subjects()[subject].target;
  const Plan plan = make_plan(trigger, false);
  if (target.obstacle_to(plan)) {
    return std::nullopt;
  }
  return target.run(plan, plan.exchanges.size(), {true, bench.timeout()});
}

// It is fixed if it does what a fixed build does with every trigger.
Advisory check_triggers(const char* id, Bench& bench, std::size_t subject,
                        const std::vector<Case>& triggers, bool must_refuse) {
  std::size_t withstood = 0;
  for (const Case& trigger : triggers) {
    const std::optional<Transcript> pulled = pull_trigger(bench, subject, trigger);
    if (!pulled) {
      continue;
    }
    const Transcript& transcript = *pulled;
    const std::string command = trigger.steps.back()[0].bytes();
    if (!transcript.failure && (!must_refuse || transcript.replies.at(1).is_error())) {
      ++withstood;
      continue;
    }
    const std::string seen = fmt::format(
        "on {} of a trigger it {}", command,
        transcript.failure ? transcript.failure->detail : "replies " + show(transcript.replies[1]));
    Case control = trigger;
    control.steps[0][2] = hll::serialize({});
    const bool telling =
        (!transcript.failure || transcript.failure->type <= Failure::Type::undefined_behaviour) &&
        !bench.run(control, kCarefully, Comparison{subject})
             .observations[subject]
             .transcript.failure;
    return {id, telling ? Exposure::affected : Exposure::unknown, seen};
  }
  bench.subjects()[subject].target->discard();
  if (withstood == 0) {
    return {id, Exposure::unknown, "it takes no value in Redis's format"};
  }
  return {id, Exposure::fixed,
          fmt::format("it {} all {} triggers", must_refuse ? "refuses" : "survives", withstood)};
}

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

// A refusal proves little: so does a build with half of the fix refuse.
void send_small_probe(Target& target, Advisory& advisory) {
  const std::unique_ptr<Host> host = target.host({.harmless = true});
  const std::string key = host->key_prefix() + "probe";
  const std::unique_ptr<Connection> connection = host->connect();
  const InterruptShield shield;
  connection->ask({"SET", key, hll::serialize({}) + '\x80', "EX", "600"}, kDefaultTimeout);
  const std::optional<hll::Reply> reply =
      connection->ask({"PFCOUNT", key, key + ":missing"}, kDefaultTimeout);
  const bool was_stored = connection->ask({"DEL", key}, kDefaultTimeout) == hll::Reply::integer(1);
  if (was_stored && reply == hll::Reply::integer(0)) {
    advisory = {advisory.id, Exposure::affected,
                "it accepts the small probe, which the fix refuses"};
  } else {
    advisory.evidence = fmt::format("the small probe gets {}, which proves nothing; {}",
                                    reply ? show(*reply) : "no reply", advisory.evidence);
  }
}

Advisory check_huge_element(const Target& target, Duration timeout) {
  try {
    const std::optional<Failure> failure = fault_on_huge_element(target, timeout);
    if (!failure) {
      return {kHugeElementAdvisory, Exposure::fixed,
              "it puts such an element in the right register"};
    }
    // The kernel's answer to a lack of memory is no fault of the server's.
    return {kHugeElementAdvisory,
            failure->signal == "SIGKILL" || failure->type == Failure::Type::hang
                ? Exposure::unknown
                : Exposure::affected,
            "on PFADD of one it " + failure->detail};
  } catch (const Untestable& error) {
    return {kHugeElementAdvisory, Exposure::unknown, error.what()};
  }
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
    // The first walk only counts. It writes no register, so only what it accepts gives it away.
    for (const Case& walk : std::span(whole_walks()).subspan(1)) {
      triggers.push_back(with_value(negative, walk));
    }
    for (const Case& walk :
         std::span(whole_walks())
             .first(run == hll::sparse::kMaxZeroRun ? 1 : whole_walks().size())) {
      triggers.push_back(with_value(whole, walk));
    }
  }
  return triggers;
}

// A server that treats any over-long value so has another fault, and proves nothing about this one.
bool refuses_a_total_that_fits(Bench& bench, std::size_t subject, const Case& trigger) {
  Case control = trigger;
  control.steps[0][2].pieces[1].repeat = 1000;
  const Trial trial = bench.run(control, kCarefully, Comparison{subject});
  const Transcript& transcript = trial.observations[subject].transcript;
  return !transcript.failure && transcript.replies.at(1).is_error();
}

Advisory check_wrapping_total(Bench& bench, std::size_t subject) {
  std::size_t refused = 0;
  std::string doubt;
  for (const Case& trigger : wrapping_triggers()) {
    const std::optional<Transcript> pulled = pull_trigger(bench, subject, trigger);
    if (!pulled) {
      continue;
    }
    const Transcript& transcript = *pulled;
    if (transcript.replies.empty() || transcript.replies[0] != hll::Reply::ok()) {
      doubt = "it does not store a trigger";
      continue;
    }
    const std::string command = trigger.steps[1][0].bytes();
    const std::optional<Failure>& failure = transcript.failure;
    if (!failure && transcript.replies[1].is_error()) {
      ++refused;
      continue;
    }
    const std::string seen =
        fmt::format("on {} of a wrapping total it {}", command,
                    failure ? failure->detail : "replies " + show(transcript.replies[1]));
    const bool telling = failure ? failure->type <= Failure::Type::undefined_behaviour
                                 : !transcript.replies[1].is_error();
    if (telling && refuses_a_total_that_fits(bench, subject, trigger)) {
      return {kWrappingTotalAdvisory, Exposure::affected, seen};
    }
    bench.subjects()[subject].target->discard();
    doubt = seen + (telling ? ", but it mishandles a smaller total too" : "");
    if (failure && failure->type == Failure::Type::hang) {
      break;
    }
  }
  if (!doubt.empty() || refused == 0) {
    return {kWrappingTotalAdvisory, Exposure::unknown,
            doubt.empty() ? "it takes no value in Redis's format" : doubt};
  }
  return {kWrappingTotalAdvisory, Exposure::fixed,
          fmt::format("it refuses all {} triggers", refused)};
}

}  // namespace

std::vector<Advisory> check_advisories(Bench& bench, std::size_t subject, AdvisoryOptions options) {
  Target& target = *bench.subjects()[subject].target;
  if (!target.facts().is_ours) {
    std::vector<Advisory> advisories = hinted_advisories(target.facts().version);
    for (Advisory& advisory : advisories) {
      if (options.probes && advisory.id == kWrappingTotalAdvisory) {
        send_small_probe(target, advisory);
      }
    }
    return advisories;
  }
  if (!options.sends_triggers) {
    return unchecked_advisories("only a whole run checks it");
  }
  return {
      check_triggers(kValPastEndAdvisory, bench, subject, val_past_end_triggers(), false),
      check_triggers(kForgedRegistersAdvisory, bench, subject, forged_register_triggers(), false),
      check_triggers(kShortBodyAdvisory, bench, subject, short_body_triggers(), true),
      check_wrapping_total(bench, subject),
      options.sends_huge_element ? check_huge_element(target, bench.timeout())
                                 : Advisory{kHugeElementAdvisory, Exposure::unknown,
                                            "only audit --huge-element checks it"}};
}

}  // namespace hllcheck
