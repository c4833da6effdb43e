// The specification, as data: checks, their topics and levels. docs/spec.md is written from it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/case/commands.hpp"
#include "harness/judge/laws.hpp"

namespace hllcheck::conformance {

/// The last two are those of the generic profile.
enum class Level {
  commands,
  accuracy,
  estimates,
  format,
  bytes,
  robustness,
  server,
  laws,
  any_accuracy
};

std::string_view name(Level level);
/// From 1, within its profile.
int number_of(Level level);
/// What a target that passes the level can claim. Empty under the generic profile.
std::string_view describe(Level level);

inline constexpr std::string_view kAllVersions = "all";

/// The checks of this topic run generated cases. An audit runs such cases anyway.
inline constexpr std::string_view kCircumstancesTopic = "circumstances";

/// Only a crash, a hang or a broken reply can fail the checks of this topic.
inline constexpr std::string_view kSurvivalTopic = "survival";

class CheckContext;

/// One requirement. run_check() gives its outcome on a target.
struct Check {
  /// TOPIC.NAME. Users list it in baselines, so it never changes.
  std::string id;
  std::string sentence;
  std::function<void(CheckContext&)> check;
  /// The features that it needs in addition to those that the commands of its cases need.
  Features needs;
  /// Only shown to the user. The profile decides what is expected.
  std::string_view versions = kAllVersions;
  /// It runs only if --only names its id.
  bool is_opt_in = false;
  /// It takes seconds, so it starts first and the others run beside it.
  bool is_long = false;
  std::optional<Law> law;

  // Filled in from its topic.
  Level level = Level::commands;
  std::string_view topic;
  std::string_view topic_title;
};

struct Topic {
  std::string_view name;
  Level level;
  std::string_view title;
  std::vector<Check> requirements;
};

/// All checks of a profile, in the order of their levels.
class Catalogue {
 public:
  /// `unknown_name` ends the error for a name that picks no check.
  Catalogue(const std::vector<Topic>& topics, std::string unknown_name);

  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  /// Null if there is none.
  [[nodiscard]] const Check* find(std::string_view id) const;
  /// Those that any name picks, as an id, a topic or a level; all if there are no names. Throws
  /// InputError for a name that picks none.
  [[nodiscard]] std::vector<const Check*> select(std::span<const std::string> names = {},
                                                 bool with_opt_ins = false) const;

 private:
  std::vector<Check> checks_;
  std::vector<Level> levels_;
  std::string unknown_name_;
};

}  // namespace hllcheck::conformance
