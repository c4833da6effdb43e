// A case made ready to run: expanded, with a read of each key after each PF command.
#pragma once

#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/commands.hpp"

namespace hllcheck::harness {

struct Exchange {
  hll::Command command;
  /// The number of the step that this exchange sends, or whose result it reads back.
  std::size_t step = 0;
  bool is_readback = false;
  /// A transaction is open after it, so nothing else may be sent in between.
  bool in_transaction = false;
};

struct Plan {
  std::vector<Exchange> exchanges;
  /// Every key that it names, once.
  std::vector<std::string> keys;
  Features needs;
  Circumstances circumstances;
  /// Deleting `keys` and restoring the HyperLogLog settings undoes all that it does.
  bool can_be_undone = true;
  /// Keys are read back after one PF command in so many, counted from the last.
  std::size_t read_back_interval = 1;

  /// The exchange that holds a step's command.
  [[nodiscard]] std::size_t exchange_of(std::size_t step) const;
  /// The exchange that holds the command which `exchange` is, or reads back.
  [[nodiscard]] std::size_t command_of(std::size_t exchange) const;
};

Plan make_plan(const Case& source, bool reads_back = true);

}  // namespace hllcheck::harness
