// What the oracle says of each exchange of a plan.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/case/plan.hpp"
#include "harness/case/replies.hpp"
#include "harness/judge/laws.hpp"
#include "hll/model.hpp"

namespace hllcheck::harness {

class CasePrediction {
 public:
  /// Throws InputError as soon as the replies pass kMostReplyBytes.
  CasePrediction(const Plan& plan, hll::Model model);
  /// For a target that is judged by the laws. It has the classes of input, and no replies.
  CasePrediction(const Plan& plan, const LawTerms& laws);

  [[nodiscard]] const std::optional<LawTerms>& laws() const { return laws_; }
  [[nodiscard]] std::size_t size() const { return places_.size(); }
  const hll::Prediction& operator[](std::size_t exchange) const {
    return distinct_[places_[exchange]];
  }
  /// For a reply that a target is not expected to get right. It must not be a read-back's.
  void leave_undefined(std::size_t exchange) { distinct_[places_[exchange]].reply.reset(); }

  /// Whether every reply is defined.
  [[nodiscard]] bool is_defined() const;
  /// Whether some command may corrupt the server's memory.
  [[nodiscard]] bool is_unsafe() const;
  [[nodiscard]] bool meets(hll::InputClass input) const;

 private:
  // Read-backs of a key that has not changed share one prediction.
  std::vector<hll::Prediction> distinct_;
  std::vector<std::size_t> places_;
  std::optional<LawTerms> laws_;
};

}  // namespace hllcheck::harness
