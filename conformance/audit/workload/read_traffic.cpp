#include <charconv>

#include "conformance/audit/workload/traffic.hpp"
#include "conformance/data/backup/aof_commands.hpp"
#include "conformance/data/backup/archive.hpp"
#include "conformance/data/backup/log.hpp"
#include "conformance/data/source/totals.hpp"
#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kLargestScript = std::size_t{16} << 20;
constexpr std::size_t kStartOfCapture = 4096;

// Adds the keys and commands of an append-only file.
template <typename Source>
void read_logged_traffic(Source& source, Traffic& traffic) {
  TrafficCall call;
  std::optional<std::vector<TrafficCall>> transaction;
  const auto start_file = [&] {
    call.database = 0;
    transaction.reset();  // a server does not load an unfinished transaction
  };
  const auto take_value = [&](const StoredValue& value) {
    TrafficCall set{value.database, {"SET", value.key, value.bytes}};
    traffic.add(set);
  };
  const auto take_command = [&](hll::Command& command) {
    if (command[0] == "SELECT" && command.size() == 2) {
      std::from_chars(command[1].data(), command[1].data() + command[1].size(), call.database);
    } else if (command[0] == "MULTI") {
      transaction.emplace();
    } else if (!transaction) {
      call.command.swap(command);
      traffic.add(call);
    } else if (command[0] == "EXEC") {
      traffic.add_transaction(*transaction);
      transaction.reset();
    } else {
      transaction->push_back({call.database, command});
    }
  };
  Reading reading;
  read_log(source, {start_file, take_value, take_command}, reading);
  add_reading(traffic.remarks, reading);
}

// Returns whether the input is a capture. If it is not, none of it is consumed.
bool read_if_capture(Input& input, Traffic& traffic) {
  const std::string_view start = input.peek(kStartOfCapture).substr(0, kStartOfCapture);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {  // as PowerShell saves it
    std::string bytes;
    for (std::string_view piece; !(piece = input.peek()).empty(); input.advance(piece.size())) {
      if ((bytes += piece).size() > kLongestString) {
        throw InputError(input.name() + " is UTF-16 of more than 512 MiB; save it as UTF-8");
      }
    }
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

bool read_if_packed_capture(Input& input, Traffic& traffic) {
  ExpansionLimit limit(input);
  const std::unique_ptr<Archive> archive = Archive::open(input, limit, 0);
  bool has_capture = false;
  while (archive && archive->next()) {
    has_capture = read_if_capture(*archive->content(input.name()), traffic) || has_capture;
  }
  return has_capture;
}

void read_commands(const std::string& file, Traffic& traffic) {
  std::error_code ignored;
  if (!fs::is_directory(file, ignored)) {
    FileInput input(file, file == "-" ? "standard input" : file);
    if (read_if_capture(input, traffic)) {
      return;
    }
    if (!fs::is_regular_file(file, ignored)) {  // a pipe cannot be opened again
      return read_logged_traffic(input, traffic);
    }
    if (!input.peek().empty() && read_if_packed_capture(input, traffic)) {
      return;
    }
  }
  read_logged_traffic(file, traffic);
}

}  // namespace

std::unique_ptr<Traffic> read_traffic(std::span<const std::string> files, Progress& progress) {
  auto traffic = std::make_unique<Traffic>();
  const auto is_script = [](const std::string& file) { return lower_case(file).ends_with(".lua"); };
  for (const std::string& file : files) {
    if (is_script(file)) {
      traffic->scripts.add_file(fs::path(file).filename(), read_file(file, kLargestScript));
    }
  }
  for (std::size_t i = 0; i < files.size(); ++i) {
    progress.show("Reading the workload", i, files.size());
    try {
      if (!is_script(files[i])) {
        read_commands(files[i], *traffic);
      }
    } catch (const InputError& error) {
      throw InputError(
          std::string("--workload takes the output of MONITOR, an append-only file or a "
                      ".lua file: ") +
          error.what());
    }
  }
  if (traffic->commands() == 0) {
    throw InputError(
        "--workload holds no command to run; it needs a capture or an append-only file");
  }
  return traffic;
}

}  // namespace hllcheck::conformance
