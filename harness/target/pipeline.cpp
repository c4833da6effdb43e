#include "harness/target/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck {
namespace {

// Echoed after commands. If it comes back early or late, a command had no reply, or two.
constexpr std::string_view kMarker = "hllcheck-marker-5f0c9d1e";

std::optional<Failure> take_marker(std::vector<hll::Reply>& replies, std::size_t start,
                                   std::size_t commands) {
  const hll::Reply last = std::move(replies.back());
  replies.pop_back();
  if (last.text != kMarker) {
    return Failure{Failure::Type::extra_reply,
                   fmt::format("sends two replies: {}, then {}", show(replies[start]), show(last))};
  }
  if (replies.size() < start + commands) {
    return Failure{Failure::Type::no_reply, "sends no reply, and goes on to the next command"};
  }
  return std::nullopt;
}

}  // namespace

Duration patience_for(Exchanges exchanges, Duration usual) {
  std::size_t slowest = 1;
  for (const Exchange& exchange : exchanges) {
    std::size_t bytes = 0;
    for (const std::string& word : exchange.command) {
      bytes += word.size();
    }
    const bool self_test = hll::same_word(exchange.command[0], "PFSELFTEST");
    slowest =
        std::max(slowest, (self_test ? 12 : 1) + exchange.command.size() / 8192 + (bytes >> 23U));
  }
  return usual * static_cast<Duration::rep>(slowest);
}

std::vector<Exchange> settings_to_restore(const Plan& plan, std::uint64_t sparse_limit) {
  std::vector<Exchange> steps;
  if (plan.needs.has(Feature::sparse_limit)) {
    steps.push_back({expand(set_sparse_limit(sparse_limit))});
  }
  if (plan.needs.has(Feature::pfdebug)) {
    steps.push_back({{"PFDEBUG", "SIMD", "ON"}});
  }
  return steps;
}

Failure failure_of(const Connection& connection, Connection::Outcome outcome, Duration patience) {
  if (outcome == Connection::Outcome::broken) {
    return {Failure::Type::broken_reply, "breaks the protocol: " + connection.problem()};
  }
  if (outcome == Connection::Outcome::timed_out) {
    return {Failure::Type::hang, fmt::format("gives no reply within {:g} seconds",
                                             static_cast<double>(patience.count()) / 1000)};
  }
  return {Failure::Type::disconnect, "closes the connection"};
}

Failure undefined_behaviour_in(std::string_view report) {
  const auto after_words = [&](std::string_view words, const char* until) {
    const std::size_t at = report.find(words);
    const std::string_view rest =
        at == std::string_view::npos ? "unknown" : report.substr(at + words.size());
    return printable(rest.substr(0, rest.find_first_of(until)));
  };
  return {.type = Failure::Type::undefined_behaviour,
          .detail = "has undefined behaviour: " + after_words("runtime error: ", "\n"),
          .log = log_excerpt(report),
          .check = after_words("UndefinedBehaviorSanitizer: ", " \n")};
}

std::optional<Failure> send_pipeline(Connection& connection, Exchanges first, Exchanges second,
                                     Duration patience, std::vector<hll::Reply>& replies,
                                     const ReplyFilter* filter) {
  std::string wire;
  for (const Exchanges part : {first, second}) {
    for (const Exchange& exchange : part) {
      append_command(wire, exchange.command);
    }
  }
  const bool marked = !(second.empty() ? first : second).back().in_transaction;
  if (marked) {
    append_command(wire, {"ECHO", std::string(kMarker)});
  }
  const std::size_t start = replies.size();
  const std::size_t commands = first.size() + second.size();
  const Connection::Outcome outcome =
      connection.exchange(wire, {commands + (marked ? 1 : 0), kMarker, patience, filter}, replies);
  if (outcome != Connection::Outcome::done) {
    return failure_of(connection, outcome, patience);
  }
  return marked ? take_marker(replies, start, commands) : std::nullopt;
}

std::optional<Failure> send_marked(Connection& connection, std::string wire, std::size_t expected,
                                   Duration patience, std::vector<hll::Reply>& replies) {
  append_command(wire, {"ECHO", std::string(kMarker)});
  const std::size_t start = replies.size();
  const Connection::Outcome outcome =
      connection.exchange(wire, {expected + 1, kMarker, patience}, replies);
  return outcome == Connection::Outcome::done ? take_marker(replies, start, expected)
                                              : failure_of(connection, outcome, patience);
}

std::optional<Failure> send_alone(Connection& connection, const hll::Command& command,
                                  Duration patience, std::vector<hll::Reply>& replies) {
  std::string wire;
  append_command(wire, command);
  const Connection::Outcome outcome = connection.exchange(wire, {1, {}, patience}, replies);
  return outcome == Connection::Outcome::done
             ? std::nullopt
             : std::optional(failure_of(connection, outcome, patience));
}

}  // namespace hllcheck
