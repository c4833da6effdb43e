#include "harness/circumstances/record.hpp"

#include "harness/base/text.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::harness {
namespace {

// In the order of their set-up. Before Redis 6.0, a new password would lock a replica out.
CircumstanceRecords gather_records() {
  CircumstanceRecords all;
  std::vector<CircumstanceFacts> facts;
  for (const auto family :
       {user_circumstances, cluster_circumstances, replica_circumstances, setting_circumstances,
        connection_circumstances, script_circumstances, key_circumstances,
        other_client_circumstances, background_circumstances}) {
    for (CircumstanceRecord& record : family()) {
      facts.push_back(all.emplace_back(std::move(record)).facts);
    }
  }
  list_circumstances(std::move(facts));
  return all;
}

const CircumstanceRecords kRecords = gather_records();

std::uint64_t calls_in(const std::string& info, const std::string& command) {
  if (info.find("cmdstat_") == std::string::npos) {
    throw Unsupported("the server's INFO has no command statistics");
  }
  const std::string counts = info_field(info, "cmdstat_" + command);
  if (const std::size_t bar = command.find('|'); counts.empty() && bar != std::string::npos) {
    return calls_in(info, command.substr(0, bar));  // before Redis 7.0, subcommands count as one
  }
  return info_figure(info, "cmdstat_" + command, "calls");
}

}  // namespace

const CircumstanceRecord& record_of(Circumstance one) {
  return kRecords.at(static_cast<std::size_t>(one));
}

HostOptions start_options_for(Circumstances circumstances) {
  HostOptions all;
  for (const Circumstance one : circumstances.list()) {
    const HostOptions& its = record_of(one).start;
    extend(all.flags, its.flags);
    all.on_port |= its.on_port;
    all.in_cluster |= its.in_cluster;
    all.with_debug |= its.with_debug;
  }
  return all;
}

Witness reports(const char* field, const char* value) {
  return [=](Stage& stage) { return stage.reported(field) == value; };
}

Witness reports_at_least(const char* field, std::uint64_t least) {
  return [=](Stage& stage) { return stage.number_reported(field) >= least; };
}

Witness has_grown(const char* field) {
  const auto test = [=](Stage& stage) {
    return stage.number_reported(field) >
           info_number(stage.info_at_start.value(), field).value_or(0);
  };
  return {test, true};
}

Witness was_called(const char* command) {
  const auto test = [=](Stage& stage) {
    return calls_in(stage.info(), command) > calls_in(stage.info_at_start.value(), command);
  };
  return {test, true};
}

Witness has_setting(const char* name, const char* value) {
  return [=](Stage& stage) {
    return setting_of([&](const hll::Command& command) { return stage.admin->need(command); },
                      name) == value;
  };
}

Witness client_has(const char* field, const char* text) {
  return [=](Stage& stage) {
    const std::string start =
        "id=" + std::to_string(stage.client->need({"CLIENT", "ID"}).number) + " ";
    const std::string list = stage.admin->need({"CLIENT", "LIST"}).text;
    const std::string name = " " + std::string(field) + "=";
    for (std::string_view line : lines_of(list)) {
      if (const std::size_t at = line.find(name);
          line.starts_with(start) && at != std::string_view::npos) {
        line.remove_prefix(at + name.size());
        return line.substr(0, line.find(' ')).find(text) != std::string_view::npos;
      }
    }
    throw Unsupported(std::string("the server's CLIENT LIST does not report the field ") + field +
                      " for this client");
  };
}

}  // namespace hllcheck::harness
