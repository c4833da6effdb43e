// What a run is doing, on standard error.
#pragma once

#include <mutex>
#include <string>

#include "harness/system/waiting.hpp"

namespace hllcheck {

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

}  // namespace hllcheck
