#include "conformance/scan/reader.hpp"

#include <fmt/format.h>

#include <utility>

#include "conformance/scan/diagnosis.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/pipeline.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

constexpr std::uint64_t kKeysAtOnce = 1000;
constexpr std::size_t kValuesAtOnce = 100;
constexpr std::size_t kChunkOfAValue = 1 << 20;
// Beyond one for each key. A table that has been emptied takes pages to walk, too.
constexpr std::uint64_t kSparePages = 2'000'000;

// Adds up runs across chunks, which may end inside an XZERO.
class RunTotal {
 public:
  void add(std::string_view chunk) {
    for (const char& byte : chunk) {
      if (std::exchange(in_xzero_, false)) {
        total_ += static_cast<std::uint8_t>(byte);
        continue;
      }
      const hll::sparse::Opcode opcode = hll::sparse::opcode_at({&byte, 1}, 0);
      total_ += opcode.run;
      in_xzero_ = opcode.kind == hll::sparse::Kind::xzero;
    }
  }
  [[nodiscard]] std::uint64_t get() const { return total_; }

 private:
  std::uint64_t total_ = 0;
  bool in_xzero_ = false;
};

class NodeReader {
 public:
  struct Setup {
    const SourceOptions& options;
    std::size_t most_bytes;
    Progress& progress;
    const std::function<void(const StoredValue&)>& visit;
    Reading& reading;
  };

  NodeReader(const DataNode& node, Setup setup)
      : node_(node), setup_(setup), connection_(node.connect()) {}

  void read() {
    for (const std::uint32_t database : databases()) {
      if (database != database_ && !node_.database && !select(database)) {
        setup_.reading.gaps.push_back({fmt::format("Database {} of {}", database, node_.name),
                                       "the user may not run SELECT (NOPERM)"});
        continue;
      }
      database_ = database;
      read_database();
    }
    if (denied_ > 0) {
      setup_.reading.gaps.push_back(
          {fmt::format("{} of {} could not be read", counted(denied_, "key"), node_.name),
           denial_});
    }
  }

 private:
  std::vector<hll::Reply> ask_all(std::size_t commands) {
    std::vector<hll::Reply> replies;
    const Duration timeout = setup_.options.timeout;
    const Connection::Outcome outcome =
        commands == 0
            ? Connection::Outcome::done
            : connection_->exchange(std::exchange(wire_, {}), {commands, {}, timeout}, replies);
    if (outcome != Connection::Outcome::done) {
      throw CheckError(fmt::format("the connection to {} was lost: it {}", node_.name,
                                   failure_of(*connection_, outcome, timeout).detail));
    }
    return replies;
  }

  hll::Reply ask(const hll::Command& command) {
    append_command(wire_, command);
    return std::move(ask_all(1).front());
  }

  bool select(std::uint32_t database) {
    return !ask({"SELECT", std::to_string(database)}).is_error();
  }

  std::vector<std::uint32_t> databases() {
    if (node_.database) {
      return {*node_.database};
    }
    std::vector<std::uint32_t> numbers{0};
    if (const hll::Reply info = ask({"INFO", "keyspace"}); !info.is_error()) {
      for (const std::string_view line : lines_of(info.text)) {
        if (line.starts_with("db") && !line.starts_with("db0:")) {
          numbers.push_back(static_cast<std::uint32_t>(std::strtoul(line.data() + 2, nullptr, 10)));
        }
      }
      return numbers;
    }
    if (!select(0)) {
      setup_.reading.doubts.push_back(fmt::format(
          "Databases of {} other than 0, since the user may run neither INFO nor SELECT.",
          node_.name));
    }
    while (numbers.size() < 65536 && select(static_cast<std::uint32_t>(numbers.size()))) {
      numbers.push_back(static_cast<std::uint32_t>(numbers.size()));
    }
    select(0);
    return numbers;
  }

  hll::Reply scan_from(const std::string& cursor, std::uint64_t count) {
    hll::Command command{"SCAN", cursor, "COUNT", std::to_string(count)};
    if (!setup_.options.match.empty()) {
      command.insert(command.end(), {"MATCH", setup_.options.match});
    }
    if (filters_by_type_) {
      command.insert(command.end(), {"TYPE", "string"});
    }
    hll::Reply page = ask(command);
    if (page.is_error() && page.error_code() == "ERR" && std::exchange(filters_by_type_, false)) {
      return scan_from(cursor, count);  // before 6.0
    }
    if (page.elements.size() != 2) {
      throw CheckError(fmt::format("{} {}: {}", node_.name,
                                   page.error_code() == "NOPERM"
                                       ? "gives the user no permission to run SCAN"
                                       : "refuses SCAN",
                                   show(page)));
    }
    return page;
  }

  // SCAN looks at about as many keys as it is asked to, whatever it returns of them.
  void read_database() {
    const std::uint64_t rate = setup_.options.rate;
    const std::uint64_t count =
        rate == 0 ? kKeysAtOnce : std::clamp<std::uint64_t>(rate / 10, 1, kKeysAtOnce);
    const auto total = static_cast<std::uint64_t>(ask({"DBSIZE"}).number);
    setup_.reading.keys += total;
    const std::string label = fmt::format("Scanning database {} of {}", database_, node_.name);
    std::string cursor = "0";
    std::uint64_t done = 0;
    int idle_pages = 0;
    do {
      const Deadline start = Clock::now();
      setup_.progress.show(label, std::min(done, total), total, " keys");
      const hll::Reply page = scan_from(cursor, count);
      const std::vector<hll::Reply>& keys = page.elements[1].elements;
      read_keys(keys);
      idle_pages = page.elements[0].text == cursor ? idle_pages + 1 : 0;
      if (idle_pages > 100 || done / count > kSparePages + total) {
        throw CheckError(node_.name + " gives a SCAN cursor that does not come to an end");
      }
      cursor = page.elements[0].text;
      const std::uint64_t looked_at =
          cursor == "0" ? keys.size() : std::max<std::uint64_t>(count, keys.size());
      done += looked_at;
      if (rate != 0) {
        wait_for(-1, 0, start + std::chrono::microseconds(looked_at * 1'000'000 / rate));
      }
    } while (cursor != "0");
  }

  // A key that has gone, moved or changed its type since SCAN named it is normal.
  bool is_readable(const hll::Reply& reply) {
    const std::string_view code = reply.error_code();
    if (reply.is_error() && code != "WRONGTYPE" && code != "MOVED" && code != "ASK") {
      ++denied_;
      denial_ = (code == "NOPERM" ? "the user has no permission: " : "") + show(reply);
    }
    return !reply.is_error() && !reply.text.empty();
  }

  void read_keys(const std::vector<hll::Reply>& keys) {
    hll::Command peek{"GETRANGE", "", "0", std::to_string(hll::kHeaderSize - 1)};
    for (const hll::Reply& key : keys) {
      peek[1] = key.text;
      append_command(wire_, peek);
    }
    const std::vector<hll::Reply> starts = ask_all(keys.size());
    std::vector<const std::string*> candidates;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      setup_.reading.strings += starts[i].is_error() ? 0U : 1U;
      if (is_readable(starts[i]) && starts_like_a_value(starts[i].text)) {
        candidates.push_back(&keys[i].text);
      }
    }
    for (std::size_t first = 0; first < candidates.size(); first += kValuesAtOnce) {
      read_candidates(
          std::span(candidates).subspan(first, std::min(kValuesAtOnce, candidates.size() - first)));
    }
  }

  // One GETRANGE has any valid value whole, so a write meanwhile cannot make it look damaged.
  void read_candidates(std::span<const std::string* const> keys) {
    for (const std::string* key : keys) {
      append_command(wire_, {"GETRANGE", *key, "0", std::to_string(kEnoughOfAValue - 1)});
      append_command(wire_, {"TTL", *key});
    }
    std::vector<hll::Reply> replies = ask_all(2 * keys.size());
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (is_readable(replies[2 * i]) && starts_like_a_value(replies[2 * i].text)) {
        const hll::Reply& ttl = replies[2 * i + 1];
        StoredValue value{database_,
                          *keys[i],
                          replies[2 * i].text.size(),
                          std::move(replies[2 * i].text),
                          0,
                          ttl.is_error() ? std::nullopt : std::optional(ttl.number != -1)};
        if (value.size == kEnoughOfAValue) {
          read_the_rest(value);
        }
        setup_.visit(value);
      }
    }
  }

  void read_the_rest(StoredValue& value) {
    const hll::Result<hll::Header> header = hll::read_header(value.bytes);
    const bool is_sparse = header && header->encoding == hll::Encoding::sparse;
    const auto length = static_cast<std::uint64_t>(ask({"STRLEN", value.key}).number);
    RunTotal total;
    total.add(hll::body_of(value.bytes));
    while ((is_sparse && total.get() < hll::kWrappingTotal) ||
           (value.size < setup_.most_bytes && length <= setup_.most_bytes)) {
      const hll::Reply chunk = ask({"GETRANGE", value.key, std::to_string(value.size),
                                    std::to_string(value.size + kChunkOfAValue - 1)});
      if (chunk.is_error() || chunk.text.empty()) {
        break;
      }
      total.add(chunk.text);
      value.size += chunk.text.size();
      if (value.size <= setup_.most_bytes) {
        value.bytes += chunk.text;
      }
      if (chunk.text.size() < kChunkOfAValue) {
        break;
      }
    }
    value.size = std::max(value.size, length);
    value.run_total = is_sparse ? total.get() : 0;
  }

  const DataNode& node_;
  Setup setup_;
  std::unique_ptr<Connection> connection_;
  std::string wire_;
  std::uint32_t database_ = 0;
  bool filters_by_type_ = true;
  std::uint64_t denied_ = 0;
  std::string denial_;
};

}  // namespace

Reading read_values(const DataSource& source, const SourceOptions& options, std::size_t most_bytes,
                    Progress& progress, const std::function<void(const StoredValue&)>& visit) {
  Reading reading{.gaps = source.gaps};
  for (const DataNode& node : source.nodes) {
    try {
      NodeReader(node, {options, most_bytes, progress, visit, reading}).read();
    } catch (const CheckError& error) {
      reading.gaps.push_back({"The rest of " + node.name, error.what()});
    } catch (const Interrupted& interrupt) {
      reading.gaps.push_back({"The rest of " + node.name, interrupt.what()});
    }
  }
  return reading;
}

}  // namespace hllcheck
