// The bodies of the scripts and functions in a user's traffic.
#pragma once

#include <map>
#include <string>

#include "hll/reply.hpp"

namespace hllcheck::conformance {

/// What groups the differences of a workload: a form of a command, a script or a function.
struct Shape {
  /// For ids.
  std::string slug;
  std::string title;
  /// Shared by scripts that differ only in what was pasted into them. Else it is the slug.
  std::string family;
  /// Of a script or a function, whose text and arguments may hold the user's data.
  bool is_script = false;
};

class Scripts {
 public:
  /// A script or a library of functions, from a file of this name.
  void add_file(const std::string& name, const std::string& bytes);
  /// Takes any body that the command holds.
  void learn_from(const hll::Command& command);

  /// Of the script that a call runs, or of the library of its function; null if it is not known.
  [[nodiscard]] const std::string* body_of(const hll::Command& call) const;
  [[nodiscard]] bool may_use_hyperloglogs(const hll::Command& call) const;
  [[nodiscard]] Shape shape_of(const hll::Command& command) const;

  /// The commands that load them all.
  [[nodiscard]] std::vector<hll::Command> loading() const;

 private:
  struct Script {
    std::string body;
    std::string file;
    /// It was loaded to be called by name, so no id has been pasted into it.
    bool is_code = false;
    bool names_pf_command = false;
  };

  void add(Script script);

  /// By SHA-1.
  std::map<std::string, Script> scripts_;
  /// By their first line, which names them.
  std::map<std::string, Script> libraries_;
  std::size_t bytes_of_evals_ = 0;
};

}  // namespace hllcheck::conformance
