// Turns Redis's commands into an adapter's requests, and its replies into Redis's.
#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <set>
#include <span>

#include "harness/judge/transcript.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck {

/// The adapter died, hung or broke the protocol, and is of no more use.
struct AdapterFailed : std::exception {
  explicit AdapterFailed(Failure how) : failure(std::move(how)) {}
  Failure failure;
};

/// One line of JSON in, one line out. docs/adapters.md has the protocol.
class AdapterLine {
 public:
  AdapterLine() = default;
  AdapterLine(const AdapterLine&) = delete;
  AdapterLine& operator=(const AdapterLine&) = delete;
  virtual ~AdapterLine() = default;

  /// `request` is one line without its end. The reply is an object. Throws AdapterFailed.
  nlohmann::json ask(std::string request, Duration patience);

  /// Ends the adapter, and throws AdapterFailed with its log.
  [[noreturn]] void give_up(Failure::Type type, const std::string& detail);

 private:
  virtual std::string exchange_line(std::string_view request, Duration patience) = 0;
  /// Gives the end of its log.
  virtual std::string end() = 0;
};

/// A library has sketches, not keys, so the keys are kept here. One lasts for one plan.
class AdapterKeys {
 public:
  AdapterKeys(AdapterLine& line, Features features) : line_(line), features_(features) {}

  static bool can_run(const hll::Command& command);
  /// Throws AdapterFailed.
  hll::Reply run(const hll::Command& command, Duration patience);
  [[nodiscard]] bool refused_to_load() const { return refused_to_load_; }

 private:
  struct Sketch {
    int id = 0;
    /// If the library would not load it: the bytes, and the error that each use then gets.
    std::optional<std::pair<std::string, hll::Reply>> refused;
  };

  nlohmann::json ask(const std::string& fields);
  nlohmann::json ask(const char* op, int id, const std::string& more = "");
  void require_field(bool is_there, const char* op, const char* what);
  int new_sketch();
  /// 0 for a missing key.
  [[nodiscard]] int id_of(const std::string& key) const;
  [[nodiscard]] std::set<int> ids_of(std::span<const std::string> keys) const;
  nlohmann::json ask_for_count(std::span<const std::string> keys);
  int united(int id, std::span<const std::string> keys);

  hll::Reply add(const std::string& key, std::span<const std::string> elements);
  hll::Reply count(std::span<const std::string> keys);
  hll::Reply merge(const std::string& key, std::span<const std::string> sources);
  hll::Reply load(const std::string& key, const std::string& bytes);
  hll::Reply dump(const std::string& key);

  AdapterLine& line_;
  Features features_;
  bool refused_to_load_ = false;
  Duration patience_{};
  std::map<std::string, Sketch> sketches_;
  int last_id_ = 0;
};

}  // namespace hllcheck
