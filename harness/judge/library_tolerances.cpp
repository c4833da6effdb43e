#include <algorithm>

#include "harness/judge/judge.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// Redis believes a cached count. A library may as well count for itself.
bool stores_a_cached_count(const hll::Command& command) {
  if (command.size() != 3 || !hll::same_word(command[0], "SET")) {
    return false;
  }
  const hll::Result<hll::Header> header = hll::read_header(command[2]);
  return header && !header->stale;
}

// How far into a plan a library must do as Redis does.
struct Horizon {
  /// The first step that uses a value which PF commands cannot make. A library may refuse it sooner
  /// than Redis does, and the two then hold different data.
  std::size_t odd_value = SIZE_MAX;
  std::size_t cached_count = SIZE_MAX;
  /// Redis refuses the command of `odd_value`.
  bool must_refuse = false;
};

Horizon horizon_of(const Plan& plan, const CasePrediction& prediction) {
  Horizon horizon;
  for (std::size_t at = 0; at < prediction.size() && horizon.odd_value == SIZE_MAX; ++at) {
    const Exchange& exchange = plan.exchanges[at];
    if (stores_a_cached_count(exchange.command)) {
      horizon.cached_count = std::min(horizon.cached_count, exchange.step);
    }
    const bool is_use = !exchange.is_readback && !hll::same_word(exchange.command[0], "SET");
    if (is_use && !is_valid_data(prediction[at].input)) {
      horizon.odd_value = exchange.step;
      horizon.must_refuse = prediction[at].reply && prediction[at].reply->is_error();
    }
  }
  return horizon;
}

}  // namespace

void drop_tolerated(std::vector<Difference>& differences, const Features& features,
                    const Plan& plan, const CasePrediction& prediction) {
  if (differences.empty() || features.has(Feature::keyspace)) {
    return;
  }
  const Horizon horizon = horizon_of(plan, prediction);
  const bool is_identical = features.has(Feature::identical);
  std::erase_if(differences, [&](const Difference& difference) {
    const Signature& signature = difference.signature;
    if (signature.is_failure()) {
      return false;
    }
    if (difference.step >= horizon.odd_value) {
      return !(difference.step == horizon.odd_value && horizon.must_refuse &&
               signature.field == kAcceptanceField);
    }
    const bool is_about_bytes = signature.kind == Kind::bytes ||
                                (signature.kind == Kind::reply && signature.command == "GET");
    return !is_identical && (is_about_bytes || (signature.kind == Kind::estimate &&
                                                difference.step > horizon.cached_count));
  });
}

}  // namespace hllcheck::harness
