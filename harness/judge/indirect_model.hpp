// The oracle's model, taught the indirect ways in of harness/case/indirect.hpp.
#pragma once

#include "hll/model.hpp"

namespace hllcheck::harness {

/// What it cannot see through goes to the model as it is, which then predicts no more.
class IndirectModel {
 public:
  explicit IndirectModel(hll::Model& model) : model_(model) {}

  hll::Prediction run(const hll::Command& command);

 private:
  hll::Prediction run_now(const hll::Command& command);
  hll::Prediction run_script(const hll::Command& call);
  hll::Prediction run_transaction(const std::vector<hll::Command>& commands);

  hll::Model& model_;
  /// Set between MULTI and EXEC.
  std::optional<std::vector<hll::Command>> queued_;
};

}  // namespace hllcheck::harness
