// What the oracle says of one command.
#pragma once

#include <optional>

#include "hll/input_class.hpp"
#include "hll/reply.hpp"

namespace hll {

struct Prediction {
  /// Nothing if the reply is not defined.
  std::optional<Reply> reply;
  InputClass input = InputClass::missing_key;
  /// The reply is an error that builds word differently: only its first word is predicted.
  bool any_wording = false;
  /// The command may corrupt the server's memory, so nothing after it is defined.
  bool unsafe = false;
};

}  // namespace hll
