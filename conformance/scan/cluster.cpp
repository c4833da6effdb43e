#include "conformance/scan/cluster.hpp"

#include <bitset>
#include <set>

#include "harness/base/errors.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kSlots = 16384;
using Owners = std::set<std::pair<std::string, std::int64_t>>;

// CRC-16 (XMODEM), as a cluster has it.
std::size_t slot_of(std::string_view key) {
  unsigned sum = 0;
  for (const char byte : key) {
    sum ^= static_cast<unsigned>(static_cast<std::uint8_t>(byte)) << 8U;
    for (int bit = 0; bit < 8; ++bit) {
      sum = (sum << 1U ^ ((sum & 0x8000U) != 0 ? 0x1021U : 0)) & 0xffffU;
    }
  }
  return sum % kSlots;
}

std::size_t read_slot_map(const hll::Reply& ranges, Owners& owners) {
  std::size_t served = 0;
  for (const hll::Reply& range : ranges.elements) {
    if (range.elements.size() >= 3 && range.elements[2].elements.size() >= 2) {
      owners.emplace(range.elements[2].elements[0].text, range.elements[2].elements[1].number);
      served += static_cast<std::size_t>(range.elements[1].number) -
                static_cast<std::size_t>(range.elements[0].number) + 1;
    }
  }
  return served;
}

std::string a_question_for_each_slot() {
  std::string wire;
  std::bitset<kSlots> asked;
  for (std::size_t number = 0; !asked.all(); ++number) {
    if (const std::string key = "hllcheck:" + std::to_string(number); !asked[slot_of(key)]) {
      asked.set(slot_of(key));
      append_command(wire, {"EXISTS", key});
    }
  }
  return wire;
}

// Notes where each question is sent. Port 0 stands for this server.
std::size_t follow_redirections(Connection& connection, Owners& owners, Duration timeout) {
  static const std::string kQuestions = a_question_for_each_slot();
  std::vector<hll::Reply> replies;
  connection.exchange(kQuestions, {kSlots, {}, timeout}, replies);
  std::size_t served = 0;
  for (const hll::Reply& reply : replies) {
    const std::string place = reply.text.substr(reply.text.rfind(' ') + 1);
    if (reply.error_code() == "MOVED" && place.find(':') != std::string::npos) {
      owners.emplace(place.substr(0, place.rfind(':')),
                     std::strtol(place.c_str() + place.rfind(':') + 1, nullptr, 10));
    } else if (reply.is_error()) {
      continue;
    } else {
      owners.emplace("", 0);
    }
    ++served;
  }
  return served;
}

}  // namespace

std::optional<Cluster> find_cluster(Connection& connection, const Address& entry,
                                    Duration timeout) {
  const auto ask = [&](const hll::Command& command) {
    return connection.ask(command, timeout).value_or(hll::Reply::error(""));
  };
  Owners owners;
  const hll::Reply ranges = ask({"CLUSTER", "SLOTS"});
  std::size_t served = read_slot_map(ranges, owners);
  if (ranges.error_code() == "NOPERM" &&
      ask({"EXISTS", "{a}", "{b}"}).error_code() == "CROSSSLOT") {
    served = follow_redirections(connection, owners, timeout);
  } else if (ranges.type != hll::Reply::Type::array) {
    return std::nullopt;
  }
  Cluster cluster{{}, kSlots - std::min(served, kSlots)};
  for (const auto& [host, port] : owners) {
    Address& node = cluster.primaries.emplace_back(entry);
    if (port != 0 && !(entry.host.empty() && host.empty())) {
      node.host = host.empty() || host == "?" ? entry.host : host;
      node.port = static_cast<std::uint16_t>(port);
      // Nodes are named by number, and their certificates by the name that the user gave.
      if (node.tls && node.tls->server_name.empty() &&
          entry.host.find_first_not_of("0123456789.:") != std::string::npos) {
        node.tls->server_name = entry.host;
      }
    }
  }
  return cluster;
}

}  // namespace hllcheck
