// What a target did with a plan, and what the oracle said it would.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/case/plan.hpp"
#include "hll/model.hpp"

namespace hllcheck {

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
  /// For people: "dies of SIGSEGV".
  std::string detail;
  /// The exchange that caused it. Inside a pipeline this is not known.
  std::optional<std::size_t> exchange;
  /// The signal's name, if the server died of one.
  std::string signal;
  /// The end of the server's log.
  std::string log;
  /// For undefined behaviour, the name of the check, such as "signed-integer-overflow".
  std::string check;
};

struct Transcript {
  /// One for each exchange, up to a failure.
  std::vector<hll::Reply> replies;
  std::optional<Failure> failure;
};

/// One prediction for each exchange.
using Forecast = std::vector<hll::Prediction>;

inline Forecast forecast(const Plan& plan, hll::Model model) {
  Forecast predictions;
  predictions.reserve(plan.exchanges.size());
  for (const Exchange& exchange : plan.exchanges) {
    predictions.push_back(model.run(exchange.command));
  }
  return predictions;
}

}  // namespace hllcheck
