#include <charconv>

#include "conformance/audit/workload/monitor.hpp"
#include "conformance/audit/workload/workload.hpp"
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

class LogFollower {
 public:
  explicit LogFollower(Traffic& traffic) : traffic_(traffic) {}

  template <typename Source>
  void read(Source& source) {
    Reading reading;
    read_log(source,
             {[&] { start(); }, [&](const StoredValue& value) { store(value); },
              [&](hll::Command& command) { take(command); }},
             reading);
    add_reading(traffic_.remarks, reading);
  }

 private:
  // A server does not load a transaction that was cut.
  void start() {
    call_.database = 0;
    transaction_.reset();
  }

  void store(const StoredValue& value) {
    TrafficCall call{value.database, {"SET", value.key, value.bytes}};
    traffic_.add(call);
  }

  void take(hll::Command& command) {
    if (command[0] == "SELECT" && command.size() == 2) {
      std::from_chars(command[1].data(), command[1].data() + command[1].size(), call_.database);
    } else if (command[0] == "MULTI") {
      transaction_.emplace();
    } else if (!transaction_) {
      call_.command.swap(command);
      traffic_.add(call_);
    } else if (command[0] == "EXEC") {
      traffic_.add_transaction(*transaction_);
      transaction_.reset();
    } else {
      transaction_->push_back({call_.database, command});
    }
  }

  Traffic& traffic_;
  TrafficCall call_;
  std::optional<std::vector<TrafficCall>> transaction_;
};

// Says whether it is a capture. If not, none of it is taken.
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
      return LogFollower(traffic).read(input);
    }
    if (!input.peek().empty() && read_if_packed_capture(input, traffic)) {
      return;
    }
  }
  LogFollower(traffic).read(file);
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
