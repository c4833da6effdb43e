#include <fstream>
#include <sstream>

#include "conformance/audit/cost/costs.hpp"
#include "harness/base/text.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::conformance {
namespace {

// The server's clock ticks in microseconds, so a sum of short times can be 0.
constexpr double kShortestTime = 0.01;
// Releases differ by less than this in most plain commands.
constexpr double kAnotherMachine = 1.6;

double statistic_in(std::string_view stats, const std::string& command, const std::string& name) {
  return static_cast<double>(info_figure(stats, "cmdstat_" + command, name));
}

}  // namespace

double microseconds_in(std::string_view stats, const std::string& command) {
  return statistic_in(stats, command, "usec");
}

double time_of(Client& client, std::span<const hll::Command> commands, const std::string& timed) {
  Commands all{{"INFO", "commandstats"}};
  extend(all, commands);
  all.push_back(all.front());
  const std::vector<hll::Reply> replies = client.ask_all(all);
  const auto rise_of = [&](const char* name) {
    return statistic_in(replies.back().text, timed, name) -
           statistic_in(replies.front().text, timed, name);
  };
  if (rise_of("calls") < 1 || std::ranges::any_of(replies, std::mem_fn(&hll::Reply::is_error))) {
    throw Unsupported(client.target().facts().name +
                      " refuses a measured command, or does not report the time of " +
                      upper_case(timed) + " in INFO commandstats");
  }
  return std::max(rise_of("usec") / rise_of("calls"), kShortestTime);
}

// A server counts replicated bytes once it has had a replica, and goes on after that has left.
bool count_replicated_bytes(Client& client) {
  Client& replica = client.fixture().join(client, "replica");
  if (client.info("replication", "master_repl_offset").empty() ||
      replica.ask({"PSYNC", "?", "-1"}).is_error()) {
    return false;
  }
  client.ask({"CLIENT", "KILL", "TYPE", "slave"});
  const double before = replicated_bytes(client);
  client.ask_all({{"SET", "hllcheck:witness", "1"}, {"DEL", "hllcheck:witness"}});
  return replicated_bytes(client) > before;
}

double replicated_bytes(Client& client) {
  return std::strtod(client.info("replication", "master_repl_offset").c_str(), nullptr);
}

bool has_sanitizers(Client& client) {
  // Behind a wrapper, the program is not the one that hllcheck started.
  std::string program = client.target().facts().program;
  const hll::Reply info = client.ask_all({{"INFO", "server"}}).front();
  for (const std::string_view line : lines_of(info.text)) {
    constexpr std::string_view kField = "executable:";
    std::error_code ignored;
    if (line.starts_with(kField) && fs::is_regular_file(line.substr(kField.size()), ignored)) {
      program = line.substr(kField.size());
    }
  }
  std::ostringstream content;
  content << std::ifstream(program).rdbuf();
  const std::string code = std::move(content).str();
  constexpr std::array kMarks{"__asan_init", "__ubsan_handle_", "__msan_init", "__tsan_init"};
  return std::ranges::any_of(kMarks, [&](std::string_view mark) {
    return memmem(code.data(), code.size(), mark.data(), mark.size()) != nullptr;
  });
}

// An emulator slows calls, loops and floating point by different factors.
void PlainTimes::sample(Client& from, Client& to) {
  const std::array<hll::Command, 3> plain{
      hll::Command{"SETRANGE", "hllcheck:plain", "16000", {'\0'}},
      {"BITPOS", "hllcheck:plain", "1"},
      {"INCRBYFLOAT", "hllcheck:number", "0.1"}};
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const Commands commands(i == 0 ? 300 : 60, plain[i]);
    for (std::size_t side = 0; side < 2; ++side) {
      const double time = time_of(side == 0 ? from : to, commands, lower_case(plain[i][0]));
      double& least = least_.at(side).at(i);
      least = least == 0 ? time : std::min(least, time);
    }
  }
  for (Client* client : {&from, &to}) {
    client->ask_all({{"DEL", "hllcheck:plain", "hllcheck:number"}});
  }
}

std::array<double, 3> PlainTimes::ratios() const {
  std::array<double, 3> ratios{};
  for (std::size_t i = 0; i < ratios.size(); ++i) {
    ratios.at(i) = least_[0].at(i) > 0 ? least_[1].at(i) / least_[0].at(i) : 1;
  }
  std::sort(ratios.begin(), ratios.end());
  return ratios;
}

bool PlainTimes::machines_differ() const {
  return typical_ratio() > kAnotherMachine || typical_ratio() < 1 / kAnotherMachine;
}

// A server whose other commands became faster has not made its PF commands slower.
double without_machine_difference(double from, double to, double least, double most) {
  return to / std::clamp(to / from, std::min(least, 1.0), std::max(most, 1.0));
}

double PlainTimes::adjusted(double from, double to) const {
  return machines_differ() ? without_machine_difference(from, to, ratios().front(), ratios().back())
                           : to;
}

}  // namespace hllcheck::conformance
