#include <charconv>

#include "conformance/audit/workload/traffic.hpp"
#include "conformance/data/backup/aof_commands.hpp"
#include "conformance/data/backup/backup.hpp"
#include "conformance/data/backup/rdb.hpp"
#include "conformance/data/source/totals.hpp"
#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLargestScript = std::size_t{16} << 20;
constexpr std::size_t kStartOfCapture = 4096;

// Adds the HyperLogLogs of the RDB data that an append-only file may start with.
void read_logged_keys(Input& input, Traffic& traffic) {
  while (rdb_dialect_of(input.peek(16))) {
    RdbReader reader(input, [](const RdbReader&, const std::string&) {
      return BytesWanted{.of_value = kLongestString};
    });
    for (StoredValue stored; reader.next(stored);) {
      if (stored.kind == KeyKind::value) {
        TrafficCall set{stored.database, {"SET", stored.key, stored.bytes}};
        traffic.add(set);
      }
    }
  }
}

// A server does not load an unfinished transaction, so one at the end is left out.
void read_logged_commands(Input& input, Traffic& traffic) {
  std::optional<std::vector<TrafficCall>> transaction;
  for (TrafficCall call; read_command(input, call.command);) {
    const hll::Command& command = call.command;
    if (command[0] == "SELECT" && command.size() == 2) {
      std::from_chars(command[1].data(), command[1].data() + command[1].size(), call.database);
    } else if (command[0] == "MULTI") {
      transaction.emplace();
    } else if (!transaction) {
      traffic.add(call);
    } else if (command[0] == "EXEC") {
      traffic.add_transaction(*transaction);
      transaction.reset();
    } else {
      transaction->push_back(call);
    }
  }
}

void read_log(Input& input, Traffic& traffic) {
  try {
    read_logged_keys(input, traffic);
  } catch (const UnknownFormat& unknown) {
    return traffic.remarks.add_gap(
        {"The rest of " + input.name(),
         std::string("the RDB data has a format that hllcheck cannot read: ") + unknown.what()});
  }
  try {
    read_logged_commands(input, traffic);
  } catch (const BadBackup& error) {
    traffic.remarks.add_gap({"The last commands of " + input.name(), error.what()});
  }
}

bool is_script_name(const fs::path& name) { return lower_case(name.string()).ends_with(".lua"); }

// Returns whether the input is a capture. If it is not, none of it is consumed.
bool read_if_capture(Input& input, Traffic& traffic) {
  const std::string_view start =
      peek_allowing_truncation(input, kStartOfCapture).substr(0, kStartOfCapture);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {  // as PowerShell saves it
    std::string bytes;
    for (std::string_view piece; !(piece = peek_allowing_truncation(input, 1)).empty();
         input.advance(piece.size())) {
      if ((bytes += piece).size() > kLongestString) {
        throw InputError(
            input.name() +
            " is larger than the limit of 512 MiB for UTF-16 text. Convert the file to UTF-8");
      }
    }
    bytes.resize(bytes.size() / 2 * 2);  // it may be truncated within a character
    const std::string text = decoded_text(std::move(bytes));
    MemoryInput decoded(input.name(), text);
    return read_if_capture(decoded, traffic);
  }
  const std::size_t mark = start.starts_with("\xef\xbb\xbf") ? 3 : 0;
  if (starts_as_commands(start) || start.find('\0') != std::string_view::npos ||
      !starts_as_capture(start.substr(mark))) {
    return false;
  }
  input.advance(mark);
  read_capture(input, traffic);
  return true;
}

// macOS puts its metadata in a file that is named after the script.
bool read_if_script(Input& input, const fs::path& name, Traffic& traffic) {
  if (!is_script_name(name) || name.string().starts_with("._")) {
    return false;
  }
  const std::string_view bytes = input.peek(kLargestScript + 1);
  if (bytes.size() > kLargestScript) {
    throw InputError(input.name() + " is larger than the limit of 16 MiB for a script");
  }
  traffic.scripts.add_file(name, std::string(bytes));
  return true;
}

void read_source(const std::string& path, Traffic& traffic) {
  const auto read_logs = [&](const Backup& backup) {
    read_log(backup.start, traffic);
    for (const Backup::Increment& increment : backup.increments) {
      FileInput input(increment.path, increment.name);
      read_log(input, traffic);
    }
  };
  Reading reading;
  find_backups(path, read_logs, reading, {}, [&](Input& input, const fs::path& name) {
    return read_if_script(input, name, traffic) || read_if_capture(input, traffic);
  });
  add_reading(traffic.remarks, reading);
}

}  // namespace

std::unique_ptr<Traffic> read_traffic(std::span<const std::string> files, Progress& progress) {
  auto traffic = std::make_unique<Traffic>();
  if (std::ranges::count(files, "-") > 1) {
    throw InputError(
        "\"-\" is given to --workload more than once, but standard input can be read only once");
  }
  // A script's body shows which of its calls use HyperLogLogs, so scripts are read first.
  std::vector<std::string> in_order(files.begin(), files.end());
  std::stable_partition(in_order.begin(), in_order.end(), is_script_name);
  for (std::size_t i = 0; i < in_order.size(); ++i) {
    progress.show("Reading the workload", i, in_order.size());
    try {
      read_source(in_order[i], *traffic);
    } catch (const InputError& error) {
      throw InputError(
          std::string(
              "--workload requires the output of MONITOR, an append-only file or a .lua file: ") +
          error.what());
    }
  }
  if (traffic->commands() == 0) {
    const std::vector<Gap>& gaps = traffic->remarks.gaps;
    throw InputError(
        "the workload contains no commands to run. Give --workload the output of MONITOR or an "
        "append-only file" +
        (gaps.empty() ? "" : ". " + gaps.front().what + " could not be read: " + gaps.front().why));
  }
  return traffic;
}

}  // namespace hllcheck::conformance
