// Reads a backup by loading a copy of it into a test server.
#include <fmt/format.h>

#include "conformance/data/backup/rdb.hpp"
#include "conformance/data/source/open_source.hpp"
#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/conda.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::conformance {
namespace {

bool has_commands(const Backup& backup) {
  const std::string_view start = backup.start.peek(512).substr(0, 512);
  return backup.may_be_log || !backup.increments.empty() || !rdb_dialect_of(start) ||
         contains_any(start, {"aof-preamble\xc0\x01", "aof-base\xc0\x01"});
}

[[noreturn]] void explain_load_failure(const std::string& file, const std::string& loader,
                                       std::string_view log) {
  const std::string complaint = complaint_in(log);
  if (contains_any(log, {"Can't handle RDB format", "Wrong signature"})) {
    throw BadBackup(
        fmt::format("{} is in a format that {} cannot read. Use --with to name a different server. "
                    "The server's log says: {}",
                    file, loader, complaint));
  }
  if (!contains_any(log, {"Unknown RDB", "module"}) &&
      contains_any(log, {"Short read", "Unexpected EOF", "Unexpected end of file", "checksum",
                         "RDB ERROR"})) {
    throw damaged_file(file, "the log of " + loader + " says: " + complaint);
  }
  throw Untestable(fmt::format(
      "{} cannot load the file. Use --with to name a different server. The server's log says: {}",
      loader, complaint));
}

// The number of keys that the server has dropped as expired; nothing if it does not count them.
std::optional<std::uint64_t> expired_keys(Session& session) {
  const std::string info = session.ask({"INFO"}).text;
  const std::optional<std::uint64_t> on_loading = info_number(info, "rdb_last_load_keys_expired");
  const std::uint64_t count =
      on_loading.value_or(0) + info_number(info, "expired_keys").value_or(0);
  return count == 0 && !on_loading ? std::nullopt : std::optional(count);
}

}  // namespace

Loader::Loader(SourceOptions options, Progress& progress) : options_(std::move(options)) {
  if (is_address(options_.loader)) {
    throw InputError(
        "--with does not accept the address of a running server. Name a server that hllcheck can "
        "start, such as redis@8.8.0");
  }
  target_ = std::move(open_targets(std::vector{options_.loader}, progress, options_.access)[0]);
  options_.loader = target_->facts().name;  // messages must not quote a password
}

// Every server version can load the parts of an append-only file if they are joined in order.
std::unique_ptr<Host> Loader::load(const Backup& backup) {
  const ScratchFolder scratch;
  const fs::path copy = scratch.path() / "copy";
  HostOptions how{.flags = {"--databases", "1024"}, .files = {{copy, "dump.rdb"}}};
  if (has_commands(backup)) {
    how.files = {{copy, "appendonly.aof"}};
    how.flags.insert(how.flags.end(), {"--appendonly", "yes", "--aof-load-truncated", "no"});
    // No server logs these. In a file, they could reach outside the temporary folder.
    for (const char* command : {"CONFIG", "DEBUG", "MIGRATE", "MODULE", "REPLICAOF", "SLAVEOF"}) {
      how.flags.insert(how.flags.end(), {"--rename-command", command, ""});
    }
  }
  backup.start.append_to(copy);
  for (const Backup::Increment& increment : backup.increments) {
    FileInput(increment.path, increment.name).append_to(copy);
  }
  try {
    return target_->host(how);
  } catch (const Untestable&) {
    throw InputError(
        "--with must name a server that accepts the same command-line flags as redis-server, such "
        "as redis@8.8.0");
  } catch (const CheckError& error) {
    explain_load_failure(backup.name, options_.loader, error.what());
  }
}

void Loader::read(const Backup& backup, const ReadContext& scan) {
  Reading& reading = scan.reading;
  scan.progress.say(fmt::format("Loading a copy of {} into {}", backup.name, options_.loader));
  const bool is_log = has_commands(backup);
  const std::unique_ptr<Host> host = load(backup);
  Sessions sessions([&](const Address& /*any*/) { return host->connect(); }, options_.timeout,
                    backup.name);
  const auto deployment = std::move(open_deployments(std::move(sessions), {}, scan.selection)[0]);
  if (keeps_data_elsewhere(deployment->main_session().config_reader(), host->folder())) {
    throw CheckError(
        fmt::format("{} did not load {}, because the server does not use the data folder that "
                    "hllcheck gives it. Use --with to name a different server",
                    options_.loader, backup.name));
  }
  reading.notes.push_back(
      fmt::format("A copy of {} was loaded into {}.", backup.name, options_.loader));
  deployment->read(scan.visitor, reading, scan.progress);
  Holder& holder = reading.holders.back();
  holder.kind = is_log ? Holder::Kind::log : Holder::Kind::snapshot;
  holder.version.clear();  // This is the version of the test server, not of the backup.
  const std::optional<std::uint64_t> expired = expired_keys(deployment->main_session());
  if (!expired) {
    reading.notes.push_back(
        options_.loader +
        " drops expired keys when it loads a backup, and does not report how many it dropped.");
  } else if (*expired > 0) {
    reading.gaps.push_back({fmt::format("{} in {}", counted(*expired, "expired key"), backup.name),
                            "the test server drops expired keys when it loads the file"});
  }
}

bool read_with_usual_server(const Backup& backup, SourceOptions options, const ReadContext& scan) {
  if (backup.file.empty()) {
    return false;
  }
  FileInput again(backup.file, backup.name);
  const bool is_valkey = rdb_dialect_of(again.peek(16)) == Dialect::valkey;
  const std::string program = is_valkey ? "valkey-server" : "redis-server";
  const char* package = is_valkey ? "valkey@9.1.0" : "redis@8.8.0";
  options.loader = can_install_packages() ? package : program;
  if (!can_install_packages() && !find_program(program)) {
    return false;
  }
  const auto give_up = [&](const std::exception& error) {
    scan.reading.notes.push_back(
        fmt::format("hllcheck tried to load {} into a test server, but that failed: {}",
                    backup.name, error.what()));
    return false;
  };
  std::optional<Loader> loader;
  try {
    loader.emplace(std::move(options), scan.progress);
  } catch (const CheckError& error) {
    return give_up(error);
  }
  try {
    loader->read({backup.name, again, backup.increments, true}, scan);
  } catch (const Untestable& error) {
    return give_up(error);
  } catch (const BadBackup& error) {
    return give_up(error);
  }
  return true;
}

}  // namespace hllcheck::conformance
