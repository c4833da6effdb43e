#include "harness/judge/prediction.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "harness/base/errors.hpp"
#include "harness/judge/indirect_model.hpp"
#include "hll/header.hpp"

namespace hllcheck::harness {

CasePrediction::CasePrediction(const Plan& plan, hll::Model model) {
  distinct_.reserve(plan.exchanges.size());
  places_.reserve(plan.exchanges.size());
  std::map<std::string_view, std::size_t> last_read;
  std::uint64_t bytes = 0;
  IndirectModel indirect(model);
  for (const Exchange& exchange : plan.exchanges) {
    hll::Prediction prediction = indirect.run(exchange.command);
    bytes += prediction.reply ? memory_of(*prediction.reply)
                              : (exchange.is_readback ? hll::kDenseSize : 0);
    if (bytes > kMostReplyBytes) {
      throw InputError("the case is too large: by step " + std::to_string(exchange.step + 1) +
                       ", its replies and the values that hllcheck reads back exceed 768 MiB. "
                       "Split the case into smaller cases");
    }
    std::size_t place = distinct_.size();
    if (exchange.is_readback) {
      std::size_t& earlier = last_read.try_emplace(exchange.command[1], place).first->second;
      const bool is_same = earlier < place && distinct_[earlier].input == prediction.input &&
                           distinct_[earlier].reply == prediction.reply;
      place = earlier = is_same ? earlier : place;
    }
    places_.push_back(place);
    if (place == distinct_.size()) {
      distinct_.push_back(std::move(prediction));
    }
  }
}

CasePrediction::CasePrediction(const Plan& plan, const LawTerms& laws) : laws_(laws) {
  std::set<std::string_view> altered;
  for (const Exchange& exchange : plan.exchanges) {
    const auto is = [&](const char* name) { return hll::same_word(exchange.command[0], name); };
    const auto keys = keys_of(exchange.command).value_or(std::span<const std::string>());
    const bool is_altered =
        is("SET") || is("SETRANGE") || is("APPEND") ||
        std::ranges::any_of(keys, [&](const std::string& key) { return altered.contains(key); });
    if (is_altered && !keys.empty()) {
      altered.insert(is("COPY") ? keys.back() : keys.front());
    }
    places_.push_back(distinct_.size());
    distinct_.push_back(
        {.input = is_altered ? hll::InputClass::altered_dump : hll::InputClass::sketch});
  }
}

bool CasePrediction::is_defined() const {
  return std::ranges::all_of(distinct_,
                             [](const hll::Prediction& one) { return one.reply.has_value(); });
}

bool CasePrediction::is_unsafe() const {
  return std::ranges::any_of(distinct_, [](const hll::Prediction& one) { return one.unsafe; });
}

bool CasePrediction::meets(hll::InputClass input) const {
  return std::ranges::any_of(distinct_,
                             [&](const hll::Prediction& one) { return one.input == input; });
}

}  // namespace hllcheck::harness
