// What a target did with a plan.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/case/plan.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/judge/prediction.hpp"

namespace hllcheck::harness {

/// Something that ends a case early.
struct Failure {
  enum class Type {
    crash,
    undefined_behaviour,
    hang,
    disconnect,
    broken_reply,
    extra_reply,
    no_reply
  };

  Type type = Type::crash;
  /// For people: "crashes with SIGSEGV".
  std::string detail;
  /// The exchange that caused it. Inside a pipeline this is not known.
  std::optional<std::size_t> exchange;
  /// The signal's name, if one ended the server.
  std::string signal;
  /// The end of the server's log.
  std::string log;
  /// For undefined behaviour, the name of the check, such as "signed-integer-overflow".
  std::string check;
};

/// Something that a command should do besides replying and storing, and did not do right.
struct WrongEffect {
  std::size_t exchange = 0;
  Contrast contrast;
};

struct Transcript {
  /// One for each exchange, up to a failure. Take those of read-backs from reply().
  std::vector<hll::Reply> replies;
  std::optional<Failure> failure;
  /// Set if the replies went through the filter below.
  std::shared_ptr<const CasePrediction> predicted;
  /// The first that the plan's circumstances brought to light.
  std::optional<WrongEffect> wrong_effect;
  /// The plan's circumstances that the server was confirmed to be in.
  Circumstances witnessed;
  /// The plan's circumstances that this server reports too little to confirm.
  Circumstances without_evidence;
  /// A library would not load a value, so hllcheck refused each use of it in the library's place.
  bool refused_to_load = false;

  /// Values are most of a case's memory, so one that is just as predicted is not kept twice.
  static ReplyFilter dropping_predicted_values(const Plan& plan, const CasePrediction& prediction) {
    return [&plan, &prediction](std::size_t at, hll::Reply& reply) {
      if (at < prediction.size() && plan.exchanges[at].is_readback &&
          reply.type == hll::Reply::Type::bulk && reply == prediction[at].reply) {
        reply.number = 1;  // no bulk string from a server has a number
        std::string().swap(reply.text);
      }
    };
  }

  [[nodiscard]] const hll::Reply& reply(std::size_t at) const {
    const hll::Reply& kept = replies[at];
    return kept.type == hll::Reply::Type::bulk && kept.number != 0 ? *(*predicted)[at].reply : kept;
  }
};

}  // namespace hllcheck::harness
