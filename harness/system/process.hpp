// A program that hllcheck started. Neither it nor its descendants outlive this object, or hllcheck.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/system/sandbox.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {

struct Ending {
  int exit_status = 0;
  /// The name of the signal that ended it, such as "SIGSEGV"; else empty.
  std::string signal;
  /// The end of what it wrote to standard output and standard error.
  std::string output;
  /// Set if the sandbox ended it.
  SandboxStop stop;

  [[nodiscard]] bool succeeded() const { return exit_status == 0 && signal.empty(); }
  /// "crashes with SIGSEGV" or "exits with status 1".
  [[nodiscard]] std::string describe() const;
};

struct Launch {
  /// The program, then its arguments. No shell reads them.
  std::vector<std::string> command;
  /// NAME=VALUE, for variables that are not set already.
  std::vector<std::string> default_environment;
  /// NAME=VALUE, for variables that override those of hllcheck.
  std::vector<std::string> environment;
  /// How long it has between SIGTERM and SIGKILL.
  Duration grace{0};
  /// Its standard input and output are pipes to hllcheck, and it runs in hllcheck's own folder.
  bool talks = false;
  /// It runs in hllcheck's own folder, although it does not talk.
  bool stays_in_working_folder = false;
  std::optional<Sandbox> sandbox;
};

class Process {
 public:
  /// It runs in `folder`, which must outlive it. Throws CheckError if no process can be started.
  Process(const Launch& launch, const ScratchFolder& folder);
  ~Process();

  /// Whether it ended by itself before the deadline.
  bool ends_by(Deadline deadline);
  /// Ends it if it is still running.
  const Ending& end();

  /// The program and all that it starts descend from this process, until end().
  [[nodiscard]] pid_t guard() const { return guard_; }

  /// The ends of the pipes of a program that talks. Neither blocks.
  [[nodiscard]] int input() const { return input_.get(); }
  [[nodiscard]] int output() const { return output_.get(); }

 private:
  Descriptor socket_;
  pid_t guard_ = 0;
  Descriptor input_;
  Descriptor output_;
  std::optional<Ending> ending_;
};

/// Runs a program to its end in a scratch folder. Throws CheckError if it takes too long.
Ending run_program(const Launch& launch, Duration longest);

/// The last lines of some output, made safe to show.
std::string last_lines(std::string_view output, std::size_t count);

}  // namespace hllcheck::harness
