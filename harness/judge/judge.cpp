#include "harness/judge/judge.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/judge/judge.hpp"

namespace hllcheck::harness {
namespace {

// The two replies to one exchange; null where there is nothing to compare.
struct Pair {
  const hll::Reply* expected = nullptr;
  const hll::Reply* actual = nullptr;
  bool any_wording = false;

  [[nodiscard]] bool comparable() const { return expected != nullptr && actual != nullptr; }
};

const hll::Reply* defined_reply(const Plan& plan, const Execution& observed, std::size_t exchange) {
  const Transcript& transcript = observed.transcript;
  // The replies of a pipeline that broke somewhere may belong to other commands.
  const bool in_step = !transcript.failure || transcript.failure->exchange;
  const std::optional<hll::Reply>& predicted = (*observed.prediction)[exchange].reply;
  if (!in_step || !predicted || exchange >= transcript.replies.size()) {
    return nullptr;
  }
  const hll::Reply& reply = transcript.reply(exchange);
  const bool means_nothing = !observed.says_changed && !reply.is_error() &&
                             !predicted->is_error() &&
                             hll::same_word(plan.exchanges[exchange].command[0], "PFADD");
  return means_nothing ? nullptr : &reply;
}

ReplyGist gist_of(const hll::Reply* reply) {
  if (reply == nullptr) {
    return {};
  }
  const std::string_view status =
      reply->type == hll::Reply::Type::status ? reply->text : std::string_view();
  return {reply->type, reply->number,
          abridged(reply->is_error() ? reply->error_code() : status, 40)};
}

bool depends_on_exact_bytes(const hll::Command& command) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"PFDEBUG", "GET", "STRLEN", "APPEND", "SETRANGE"});
  return std::ranges::any_of(kNames,
                             [&](std::string_view one) { return hll::same_word(command[0], one); });
}

// Goes through a plan step by step. One cause should give one difference, so what follows from an
// earlier difference is not reported again.
class StepJudge {
 public:
  StepJudge(const Plan& plan, const CasePrediction& prediction, std::vector<Pair> pairs)
      : plan_(plan), prediction_(prediction), pairs_(std::move(pairs)) {}

  Judgement run() && {
    for (std::size_t at = 0; at < pairs_.size() && !data_parted_; ++at) {
      if (!plan_.exchanges[at].is_readback) {
        judge_step(at);
      }
    }
    return std::move(judgement_);
  }

 private:
  void judge_step(std::size_t at) {
    const hll::Command& command = plan_.exchanges[at].command;
    if (bytes_parted_ && depends_on_exact_bytes(command)) {
      data_parted_ = true;
      return;
    }
    const std::optional<Contrast> reply = reply_contrast(at);
    std::optional<Contrast> stored = stored_contrast(at);
    const bool had_parted = bytes_parted_;
    bytes_parted_ = bytes_parted_ || stored.has_value();
    data_parted_ = (stored && stored->kind != Kind::bytes) ||
                   (reply && reply->field != kWordingField && !is_pf_command(command));
    if (had_parted && !data_parted_) {
      stored.reset();
    }
    // If the reply is a refusal or a count, it explains what was stored. Otherwise what was stored
    // explains the reply.
    const bool reply_leads =
        reply && (!stored || reply->kind == Kind::estimate || reply->field == kAcceptanceField ||
                  (!data_parted_ && reply->field != kWordingField));
    if (const std::optional<Contrast>& found = reply_leads ? reply : stored) {
      judgement_.differences.push_back(
          {{found->kind, label_of(command), prediction_[at].input, found->field},
           plan_.exchanges[at].step,
           found->expected,
           found->actual,
           gist_of(pairs_[at].expected),
           gist_of(pairs_[at].actual)});
    }
  }

  std::optional<Contrast> reply_contrast(std::size_t at) {
    const Pair& pair = pairs_[at];
    if (!pair.comparable()) {
      return std::nullopt;
    }
    const hll::Command& command = plan_.exchanges[at].command;
    judgement_.comparisons += hll::same_word(command[0], "SET") ? 0U : 1U;
    if (pair.actual->type == hll::Reply::Type::integer && is_valid_data(prediction_[at].input) &&
        hll::same_word(command[0], "PFCOUNT")) {
      ++judgement_.counts_compared;
    }
    return contrast_replies(command, *pair.expected, *pair.actual, pair.any_wording);
  }

  // The worst difference in the keys that were read back after the command at `at`.
  std::optional<Contrast> stored_contrast(std::size_t at) {
    std::optional<Contrast> worst;
    while (++at < pairs_.size() && plan_.exchanges[at].is_readback) {
      const Pair& pair = pairs_[at];
      if (!pair.comparable()) {
        continue;
      }
      ++judgement_.comparisons;
      if (pair.actual->type == hll::Reply::Type::bulk && is_valid_data(prediction_[at].input)) {
        ++judgement_.values_compared;
      }
      auto found = contrast_stored(plan_.exchanges[at].command[1], *pair.expected, *pair.actual);
      if (found && (!worst || found->kind < worst->kind)) {
        worst = std::move(found);
      }
    }
    return worst;
  }

  const Plan& plan_;
  const CasePrediction& prediction_;
  std::vector<Pair> pairs_;
  Judgement judgement_;
  // The sides hold the same registers in different bytes: counts can still be compared.
  bool bytes_parted_ = false;
  bool data_parted_ = false;
};

// Undefined behaviour in a count that is too large is one bug, however the registers came about.
Signature failure_signature(Kind kind, const std::string& field, const hll::Command& command,
                            const hll::Prediction& prediction) {
  Signature signature{kind, label_of(command), prediction.input, field};
  if (signature.is_undefined_behaviour() && signature.command.starts_with("PFCOUNT") &&
      !prediction.reply && !prediction.unsafe && prediction.input < hll::InputClass::unknown) {
    return {kind, "PFCOUNT", hll::InputClass::saturated, field};
  }
  // Counting goes on past a VAL opcode that ends beyond the last register, so the total is to
  // blame.
  const bool too_long = prediction.input == hll::InputClass::long_body ||
                        prediction.input == hll::InputClass::surplus_val;
  if (signature.is_undefined_behaviour() && signature.command == "PFCOUNT" && prediction.unsafe &&
      too_long) {
    signature.input = hll::InputClass::wrapping_total;
  }
  return signature;
}

Difference failure_difference(const Plan& plan, const CasePrediction& prediction,
                              const Failure& failure) {
  const auto [kind, command, input, field] = signature_of(failure);
  if (!failure.exchange) {
    return {{kind, std::string(kUnpinnedCommand), input, field},
            plan.exchanges.back().step,
            "one reply to each command",
            failure.detail};
  }
  // A server whose memory was corrupted may crash at a later command that is not to blame.
  std::size_t at = 0;
  while (at < plan.command_of(*failure.exchange) && !prediction[at].unsafe) {
    ++at;
  }
  const hll::Prediction& predicted = prediction[at];
  return {failure_signature(kind, field, plan.exchanges[at].command, predicted),
          plan.exchanges[at].step,
          predicted.reply && !predicted.any_wording ? show(*predicted.reply)
                                                    : expected_instead_of(kind),
          failure.detail};
}

// A wrong side effect counts only if everything before it was defined and right. Otherwise it may
// merely follow from that.
void add_wrong_effect(std::vector<Difference>& differences, const Plan& plan,
                      const CasePrediction& prediction, const WrongEffect& effect) {
  const Exchange& exchange = plan.exchanges[effect.exchange];
  const auto later = std::ranges::find_if(
      differences, [&](const Difference& one) { return one.step >= exchange.step; });
  const bool follows = std::ranges::any_of(differences, [&](const auto& one) {
    return one.step == exchange.step ||
           (one.step < exchange.step && one.signature.kind < Kind::reply &&
            one.signature.kind != Kind::estimate);
  });
  if (!follows && !prediction.is_unsafe()) {
    const auto& [kind, field, expected, actual] = effect.contrast;
    differences.insert(
        later, {{kind, label_of(exchange.command), prediction[effect.exchange].input, field},
                exchange.step,
                expected,
                actual});
  }
}

}  // namespace

Signature signature_of(const Failure& failure) {
  switch (failure.type) {
    case Failure::Type::undefined_behaviour:
      return {.kind = Kind::crash, .field = failure.check};
    case Failure::Type::crash:
      return {Kind::crash};
    case Failure::Type::hang:
      return {Kind::hang};
    case Failure::Type::disconnect:
      return {.kind = Kind::protocol, .field = "disconnect"};
    case Failure::Type::broken_reply:
      return {.kind = Kind::protocol, .field = "broken-reply"};
    case Failure::Type::extra_reply:
      return {.kind = Kind::protocol, .field = "extra-reply"};
    case Failure::Type::no_reply:
      break;
  }
  return {.kind = Kind::protocol, .field = "no-reply"};
}

bool could_show(const Plan& plan, const CasePrediction& prediction, const Signature& signature) {
  if (signature.kind == Kind::law) {
    return true;
  }
  for (std::size_t at = 0; at < prediction.size(); ++at) {
    const Exchange& exchange = plan.exchanges[at];
    if (exchange.is_readback) {
      continue;
    }
    const Signature its =
        failure_signature(signature.kind, signature.field, exchange.command, prediction[at]);
    if (its == signature) {
      return true;
    }
  }
  return false;
}

Judgement judge(const Plan& plan, const Execution& observed) {
  const CasePrediction& prediction = *observed.prediction;
  std::vector<Pair> pairs(plan.exchanges.size());
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (const std::optional<hll::Reply>& predicted = prediction[at].reply) {
      pairs[at] = {&*predicted, defined_reply(plan, observed, at), prediction[at].any_wording};
    }
  }
  Judgement judgement = prediction.laws() ? judge_by_laws(plan, observed, *prediction.laws())
                                          : StepJudge(plan, prediction, std::move(pairs)).run();
  if (const std::optional<WrongEffect>& effect = observed.transcript.wrong_effect) {
    add_wrong_effect(judgement.differences, plan, prediction, *effect);
  }
  if (observed.transcript.failure) {
    judgement.differences.push_back(
        failure_difference(plan, prediction, *observed.transcript.failure));
  }
  return judgement;
}

Judgement compare(const Plan& plan, const Execution& expected, const Execution& actual,
                  const std::set<std::size_t>& steady) {
  std::vector<Pair> pairs(plan.exchanges.size());
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    pairs[at] = {defined_reply(plan, expected, at), defined_reply(plan, actual, at)};
    if (steady.contains(at) && !expected.transcript.failure && !actual.transcript.failure) {
      pairs[at] = {&expected.transcript.reply(at), &actual.transcript.reply(at)};
    }
  }
  return StepJudge(plan, *actual.prediction, std::move(pairs)).run();
}

bool leaves_a_wrong_cache(const Difference& difference) {
  const Signature& signature = difference.signature;
  return signature.kind == Kind::bytes &&
         (signature.field == "stale-bit" || signature.field == "cached-count");
}

}  // namespace hllcheck::harness
