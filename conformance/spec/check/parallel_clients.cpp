#include "conformance/spec/check/parallel_clients.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kSerialSide = "serial:";
constexpr const char* kParallelSide = "parallel:";

std::string short_form(const hll::Command& command) {
  return abridged(joined(std::span(command).first(std::min<std::size_t>(command.size(), 8)), " "),
                  40);
}

[[noreturn]] void fail_with(Kind kind, const hll::Command& command, std::string expected,
                            std::string actual) {
  Mismatch mismatch(kind, std::move(expected), std::move(actual));
  mismatch.signature.command = label_of(command);
  throw Mismatch(mismatch);
}

void require_service(const hll::Reply& reply) {
  if (is_refusal_to_serve(reply)) {
    throw CheckError("the server refused a command with " + show(reply));
  }
}

/// The sum of the replies to each command.
using ReplySums = std::map<hll::Command, std::int64_t>;

struct SerialRun {
  ReplySums before;
  ReplySums after;
  /// How many times each PFADD replied 1.
  ReplySums raised;
};

hll::Command with_side_prefix(Client& serial, const char* side, const hll::Command& command) {
  return with_key_prefix(command, serial.host().key_prefix() + side);
}

std::vector<hll::Reply> ask_serially(Client& serial, const char* side,
                                     std::vector<hll::Command> commands) {
  for (hll::Command& command : commands) {
    command = with_side_prefix(serial, side, command);
  }
  std::vector<hll::Reply> replies = serial.ask_all(commands);
  std::ranges::for_each(replies, require_service);
  return replies;
}

SerialRun run_serially(Client& serial, const Round& round, const std::set<std::string>& written) {
  std::set<hll::Command> counts;
  std::vector<hll::Command> writes;
  for (const std::vector<hll::Command>& commands : round) {
    for (const hll::Command& command : commands) {
      is_pf_write(command) ? writes.push_back(command) : void(counts.insert(command));
    }
  }
  std::vector<hll::Command> all(counts.begin(), counts.end());
  const std::size_t first_write = all.size();
  extend(all, writes);
  for (const std::string& key : written) {
    counts.insert({"PFCOUNT", key});
  }
  extend(all, counts);
  const std::vector<hll::Reply> replies = ask_serially(serial, kSerialSide, all);
  SerialRun run;
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (replies[at].is_error()) {
      throw Untestable(
          fmt::format("the server replies to {} with {} even without concurrent clients",
                      all[at][0], show(replies[at])));
    }
    ReplySums& kind =
        is_pf_write(all[at]) ? run.raised : (at < first_write ? run.before : run.after);
    kind[all[at]] += replies[at].number;
  }
  return run;
}

void check_replies(const Round& round, const std::vector<std::vector<hll::Reply>>& replies,
                   const SerialRun& serial) {
  ReplySums raised;
  for (std::size_t client = 0; client < round.size(); ++client) {
    ReplySums least = serial.before;
    for (std::size_t at = 0; at < round[client].size(); ++at) {
      const hll::Command& command = round[client][at];
      const hll::Reply& reply = replies[client][at];
      require_service(reply);
      if (reply.is_error()) {
        fail_with(Kind::reply, command, "no error from " + short_form(command), show(reply));
      }
      if (is_pf_write(command)) {
        raised[command] += reply.number;
      } else if (const std::int64_t floor = std::exchange(least[command], reply.number);
                 reply.number < floor || reply.number > serial.after.at(command)) {
        fail_with(Kind::estimate, command,
                  fmt::format("{} returns a count from {} to {}", short_form(command), floor,
                              serial.after.at(command)),
                  show(reply));
      }
    }
  }
  // The replies of PFADD depend on the order of the elements of a register. That order is known
  // only if all clients send the same list.
  if (std::count(round.begin(), round.end(), round.front()) == std::ssize(round)) {
    for (const auto& [command, times] : raised) {
      if (const std::int64_t due = serial.raised.at(command); times != due) {
        fail_with(Kind::reply, command,
                  fmt::format("{} replies 1 to {} of the clients", short_form(command), due),
                  fmt::format("replies 1 to {} of the clients", times));
      }
    }
  }
}

void check_final_state(Client& serial, const std::string& key, std::int64_t count) {
  const hll::Command counting{"PFCOUNT", key};
  if (const hll::Reply got = ask_serially(serial, kParallelSide, {counting}).front();
      got != hll::Reply::integer(count)) {
    fail_with(Kind::estimate, counting,
              fmt::format("the final count of {} is {}, as when one client sends all the commands",
                          key, count),
              show(got));
  }
  serial.fixture().count_comparison();
  if (serial.target().facts().features.has(Feature::dump)) {
    const std::vector<hll::Reply> both =
        serial.ask_all({with_side_prefix(serial, kSerialSide, {"GET", key}),
                        with_side_prefix(serial, kParallelSide, {"GET", key})});
    // The order of the adds decides a sparse value's opcodes, and when it converts to dense.
    if (const auto odd = contrast_stored(key, both[0], both[1]); odd && odd->kind != Kind::bytes) {
      fail_with(Kind::registers, counting, odd->expected, odd->actual);
    }
  }
}

void record_round(Fixture& fixture, const Round& round) {
  for (std::size_t client = 0; client < round.size(); ++client) {
    const std::size_t more = round[client].size() - 1;
    fixture.record(fmt::format("client {}, at the same time> {}{}", client + 1,
                               short_form(round[client].front()),
                               more == 0 ? "" : " (and " + counted(more, "more command") + ")"));
  }
}

}  // namespace

void play_round(Client& serial, std::span<Client* const> clients, const Round& round) {
  throw_if_interrupted();
  std::set<std::string> written;
  Round sent = round;
  for (std::vector<hll::Command>& commands : sent) {
    for (hll::Command& command : commands) {
      if (is_pf_write(command)) {
        written.insert(command[1]);
      }
      command = with_side_prefix(serial, kParallelSide, command);
    }
  }
  const SerialRun expected = run_serially(serial, round, written);
  try {
    for (std::size_t client = 0; client < sent.size(); ++client) {
      clients[client]->send_all(sent[client]);
    }
    std::vector<std::vector<hll::Reply>> replies;
    for (std::size_t client = 0; client < sent.size(); ++client) {
      replies.push_back(clients[client]->take_replies(sent[client].size()));
    }
    check_replies(round, replies, expected);
    for (const std::string& key : written) {
      check_final_state(serial, key, expected.after.at({"PFCOUNT", key}));
    }
  } catch (const Mismatch&) {
    record_round(serial.fixture(), round);
    throw;
  }
}

}  // namespace hllcheck::conformance
