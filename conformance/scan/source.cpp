#include "conformance/scan/source.hpp"

#include <fmt/format.h>

#include <fstream>

#include "conformance/scan/cluster.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/digest.hpp"
#include "harness/target/conda.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/open_target.hpp"
#include "harness/triage/advisories.hpp"

namespace hllcheck {
namespace {

Ask asking(Connection& connection, Duration timeout) {
  return [&connection, timeout](const hll::Command& command) {
    return connection.ask(command, timeout);
  };
}

std::string info_of(const Ask& ask, const char* section) {
  return ask({"INFO", section}).value_or(hll::Reply{}).text;
}

DataSource open_running_source(const SourceOptions& options) {
  if (!options.loader.empty()) {
    throw InputError("--with names the server that loads an RDB file, and this is an address");
  }
  const Address address = parse_address(options.name, options.access);
  const std::unique_ptr<Connection> connection = open_session(address, options.timeout);
  const Ask ask = asking(*connection, options.timeout);
  const std::string version = version_in(info_of(ask, "server"));
  DataSource source{{address.name(), version, "", hinted_advisories(version)},
                    {},
                    sparse_limit_of(ask).value_or(hll::kDefaultSparseLimit)};

  const std::optional<Cluster> cluster = find_cluster(*connection, address, options.timeout);
  for (const Address& node : cluster ? cluster->primaries : std::vector{address}) {
    source.nodes.push_back(
        {node.name(), [node, timeout = options.timeout] { return open_session(node, timeout); },
         cluster ? std::optional(0U) : node.database});
  }
  if (cluster) {
    source.notes.push_back(fmt::format("It is part of a cluster, whose slots are served by {}.",
                                       counted(source.nodes.size(), "node")));
    if (cluster->unserved_slots > 0) {
      source.gaps.push_back(
          {counted(cluster->unserved_slots, "slot"), "no node is known to serve them"});
    }
  }
  return source;
}

std::string loader_for(const std::string& file) {
  std::error_code error;
  std::ifstream stream(file, std::ios::binary);
  if (!stream || !fs::is_regular_file(file, error)) {
    throw InputError(fmt::format(
        "cannot read {}: {}. Give an RDB file, or a redis://, rediss:// or unix:// address.",
        without_password(file), stream ? "it is not a regular file" : system_reason()));
  }
  std::string start(6, '\0');
  stream.read(start.data(), std::ssize(start));
  if (!start.starts_with("REDIS") && start != "VALKEY") {
    throw InputError(file + " is not an RDB file: " +
                     (start.starts_with("\x1f\x8b") ? "it is compressed, so unpack it first"
                                                    : "it does not start with REDIS or VALKEY"));
  }
  const std::string product = start == "VALKEY" ? "valkey" : "redis";
  if (!can_install_packages() && find_program(product + "-server")) {
    return product + "-server";
  }
  return product == "valkey" ? "valkey@9.1.0" : "redis@8.8.0";
}

[[noreturn]] void explain_load_failure(const std::string& file, const std::string& loader,
                                       std::string_view log) {
  const auto says = [&](const char* words) { return log.find(words) != std::string_view::npos; };
  const std::string complaint = complaint_in(log);
  if (says("Can't handle RDB format") || says("Wrong signature")) {
    throw InputError(fmt::format(
        "{} is in a format that {} cannot read; name another server with --with. It says: {}", file,
        loader, complaint));
  }
  if (says("Short read") || says("Unexpected EOF") || says("checksum") || says("RDB ERROR")) {
    throw InputError(
        fmt::format("{} is truncated or damaged. {} says: {}", file, loader, complaint));
  }
  throw CheckError(fmt::format("{} cannot load {}: {}", loader, file, complaint));
}

DataSource open_file_source(const SourceOptions& options, Progress& progress) {
  const std::string usual = loader_for(options.name);
  const std::vector loader{options.loader.empty() ? usual : options.loader};
  if (is_address(loader[0])) {
    throw InputError("--with must name a server that hllcheck starts");
  }
  const std::unique_ptr<Target> target = std::move(open_targets(loader, progress)[0]);
  DataSource source{
      {options.name, "", "", {}, sha256_of_file(options.name)}, {}, hll::kDefaultSparseLimit};
  progress.say(fmt::format("Loading a copy of {} into {}", options.name, loader[0]));
  try {
    source.loaded = target->host(
        {.flags = {"--databases", "1024"}, .files = {{fs::canonical(options.name), "dump.rdb"}}});
  } catch (const Untestable&) {
    throw InputError("--with must name a server that takes redis-server's flags");
  } catch (const CheckError& error) {
    explain_load_failure(options.name, loader[0], error.what());
  }
  Host& host = *source.loaded;
  const std::unique_ptr<Connection> connection = host.connect();
  const Ask ask = asking(*connection, options.timeout);
  if (keeps_data_elsewhere(ask, host.folder())) {
    throw CheckError(loader[0] +
                     " did not load the file: it does not use the folder that it is given");
  }
  source.nodes.push_back({options.name, [&host] { return host.connect(); }});
  source.notes.push_back(fmt::format("A copy of the file was loaded into {}.", loader[0]));
  const std::string expired = info_field(info_of(ask, "persistence"), "rdb_last_load_keys_expired");
  if (!expired.empty() && expired != "0") {
    source.notes.push_back("Keys that have expired since it was saved were not loaded: " + expired +
                           ".");
  }
  return source;
}

}  // namespace

DataSource open_source(const SourceOptions& options, Progress& progress) {
  return is_address(options.name) ? open_running_source(options)
                                  : open_file_source(options, progress);
}

}  // namespace hllcheck
