// The library behind an adapter: each call is a request.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/case/sketches.hpp"
#include "harness/judge/transcript.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::harness {

/// The adapter crashed, hung or broke the protocol, and is of no more use.
struct AdapterFailed : std::exception {
  explicit AdapterFailed(Failure how) : failure(std::move(how)) {}
  Failure failure;
};

/// One line of JSON in, one line out. docs/adapters.md has the protocol.
class AdapterLine : NonCopyable {
 public:
  virtual ~AdapterLine() = default;

  /// `request` is one line without its end. The reply is an object. Throws AdapterFailed.
  nlohmann::json ask(std::string request, Duration timeout);

  /// Ends the adapter, and throws AdapterFailed with its log.
  [[noreturn]] void give_up(Failure::Type type, const std::string& detail);
  /// A line that it wrote, quoted and safe to show.
  static std::string shown_line(std::string_view line);

 private:
  virtual std::string exchange_line(std::string_view request, Duration timeout) = 0;
  /// Ends the adapter, and returns an excerpt of its log.
  virtual std::string end() = 0;
};

/// The sketches of one plan. Each call may throw AdapterFailed.
class AdapterSketches final : public Sketches {
 public:
  AdapterSketches(AdapterLine& line, bool says_changed)
      : line_(line), says_changed_(says_changed) {}

  void set_timeout(Duration timeout) { timeout_ = timeout; }

  Answer<Id> create(std::optional<unsigned> precision) override;
  Answer<Id> load(std::string_view bytes) override;
  /// The protocol cannot drop a single sketch. Its reset drops them all.
  void drop(Id /*sketch*/) override {}
  Answer<bool> add(Id sketch, std::span<const std::string> elements) override;
  Answer<bool> add_hashes(Id sketch, std::span<const std::uint64_t> hashes) override;
  Refusal merge(Id into, Ids sources) override;
  Answer<std::int64_t> count(Id sketch) override;
  Answer<std::int64_t> count_union(Ids sketches) override;
  Answer<std::string> dump(Id sketch) override;

 private:
  Answer<nlohmann::json> ask(const std::string& fields);
  Answer<nlohmann::json> ask(const char* op, Id sketch, const std::string& more = "");
  /// `digits` returns the hex digits of the item at an index.
  Answer<bool> add_in_parts(const char* op, const char* field, Id sketch, std::size_t items,
                            const std::function<std::string(std::size_t)>& digits);
  Answer<std::int64_t> count_in(Answer<nlohmann::json> reply);
  void require_field(bool is_there, const char* op, const char* what);

  AdapterLine& line_;
  bool says_changed_;
  Duration timeout_{};
  Id last_id_ = 0;
};

}  // namespace hllcheck::harness
