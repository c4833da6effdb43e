// The context of a run, and the display of its progress on standard error.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "harness/system/waiting.hpp"

namespace hllcheck::harness {

/// On a terminal, one line that is redrawn; in a log, a line now and then. Any thread may use it.
class Progress {
 public:
  explicit Progress(bool quiet = false);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// A line that stays.
  void say(const std::string& line);
  /// `done` of `total` in the stage that `label` names.
  void show(const std::string& label, std::size_t done, std::size_t total,
            const std::string& detail = "");
  /// Removes the redrawn line, before results are printed.
  void clear();

 private:
  void erase_line();

  std::mutex mutex_;
  bool quiet_;
  bool on_terminal_;
  bool line_is_drawn_ = false;
  std::string label_;
  Deadline next_update_;
};

inline constexpr Duration kDefaultTimeout{5000};

/// What every part of a run needs. The options of each command extend it.
struct RunContext {
  /// How long a reply may take.
  Duration timeout = kDefaultTimeout;
  std::uint64_t seed = 1;
  /// How many threads may work at once.
  std::size_t jobs = 1;
  /// Never null. Copies of the context share it.
  std::shared_ptr<Progress> progress = std::make_shared<Progress>(true);
};

}  // namespace hllcheck::harness
