// The specification, as data. docs/spec.md is written from it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/case/commands.hpp"

namespace hllcheck::conformance {

enum class Level { commands, accuracy, estimates, format, bytes, robustness, server };
inline constexpr std::array kLevels{Level::commands, Level::accuracy, Level::estimates,
                                    Level::format,   Level::bytes,    Level::robustness,
                                    Level::server};

std::string_view name(Level level);

/// What a target that passes the level can claim.
std::string_view describe(Level level);

inline constexpr std::string_view kAllVersions = "all";

/// Its requirements run generated cases, as an audit does anyway.
inline constexpr std::string_view kCircumstancesTopic = "circumstances";

/// Only a failure can break its requirements.
inline constexpr std::string_view kSurvivalTopic = "survival";

class CheckContext;

struct Requirement {
  /// TOPIC.NAME. Users list it in baselines, so it never changes.
  std::string id;
  std::string sentence;
  std::function<void(CheckContext&)> check;
  /// Beyond what its cases' own commands need.
  Features needs;
  /// For people; the profile decides what is expected.
  std::string_view versions = kAllVersions;
  /// It runs only if --only names its id.
  bool is_opt_in = false;
  /// It takes seconds, so it starts first and the others run beside it.
  bool is_long = false;

  // Filled in from its topic.
  Level level = Level::commands;
  std::string_view topic;
};

struct Topic {
  std::string_view name;
  Level level;
  std::string_view title;
  std::vector<Requirement> requirements;
};

}  // namespace hllcheck::conformance
