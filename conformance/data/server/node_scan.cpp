#include "conformance/data/server/node_scan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/data/server/databases.hpp"
#include "conformance/data/value/text_damage.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck {
namespace {

constexpr std::size_t kValuesHeld = 100;
// Beyond one for each key. A table that has been emptied takes pages to walk, too.
constexpr std::uint64_t kSparePages = 2'000'000;

class NodeScanner {
 public:
  NodeScanner(const Node& node, const NodeScan& scan, Reading& reading, std::vector<Gap>& gaps)
      : node_(node), scan_(scan), reading_(reading), gaps_(gaps), session_(scan.sessions.of(node)) {
    // Another kind of server may give its HyperLogLogs a type of their own.
    const std::string& product = session_.facts().product;
    has_only_string_values_ = filters_by_type_ = product == "redis" || product == "valkey";
  }

  void read() {
    std::optional<Gap> lag = replication_gap(session_);
    for (const std::uint32_t database : scan_.selection.database
                                            ? std::vector{*scan_.selection.database}
                                            : databases_of(session_, gaps_)) {
      database_ = database;
      std::optional<hll::Reply> refusal = session_.select(database);
      if (refusal || (refusal = read_database())) {
        gaps_.push_back(
            {fmt::format("Database {} of {}", database, session_.name()), refusal_text(*refusal)});
      }
    }
    if (lag || (lag = replication_gap(session_))) {
      gaps_.push_back(*lag);
    }
    if (unreadable_ > 0) {
      gaps_.push_back(
          {fmt::format("{} of {}", counted(unreadable_, "key"), session_.name()), reason_});
    }
    if (hidden_ > 0) {
      gaps_.push_back({fmt::format("{} of {} that may be HyperLogLogs", counted(hidden_, "key"),
                                   session_.name()),
                       "this server does not show a HyperLogLog's bytes"});
    }
  }

 private:
  hll::Reply page_at(const std::string& cursor, std::uint64_t count) {
    hll::Command command{"SCAN", cursor, "COUNT", std::to_string(count)};
    if (!scan_.selection.match.empty()) {
      command.insert(command.end(), {"MATCH", scan_.selection.match});
    }
    if (filters_by_type_) {
      command.insert(command.end(), {"TYPE", "string"});
    }
    hll::Reply page = session_.ask(command);
    if (page.is_error() && page.error_code() == "ERR" && std::exchange(filters_by_type_, false)) {
      return page_at(cursor, count);  // before 6.0
    }
    return page;
  }

  // Gives the refusal of SCAN, if there is one. SCAN looks at about as many keys as it is asked to,
  // whatever it returns of them.
  std::optional<hll::Reply> read_database() {
    const std::uint64_t rate = scan_.selection.rate;
    const auto total = static_cast<std::uint64_t>(session_.ask({"DBSIZE"}).number);
    reading_.keys += total;
    const std::string label = fmt::format("Scanning database {} of {}", database_, session_.name());
    std::string cursor = "0";
    std::uint64_t done = 0;
    std::uint64_t pages = 0;
    int idle_pages = 0;
    do {
      const Deadline start = Clock::now();
      scan_.progress.show(label, std::min(done, total), total, " keys");
      const std::uint64_t most = keys_in_a_page(session_, longest_key_);
      const std::uint64_t count = rate == 0 ? most : std::clamp<std::uint64_t>(rate / 10, 1, most);
      hll::Reply page = page_at(cursor, count);
      if (page.elements.size() != 2) {
        return page;
      }
      std::vector<hll::Reply>& keys = page.elements[1].elements;
      idle_pages = page.elements[0].text == cursor ? idle_pages + 1 : 0;
      if (idle_pages > 100 || ++pages > kSparePages + total) {
        throw NodeLost(session_.name() + " gives a SCAN cursor that does not come to an end");
      }
      cursor = page.elements[0].text;
      const std::uint64_t looked_at =
          cursor == "0" ? keys.size() : std::max<std::uint64_t>(count, keys.size());
      done += looked_at;
      if (const std::optional<SlotSet>& slots = scan_.selection.slots) {
        std::erase_if(keys, [&](const hll::Reply& key) { return !(*slots)[slot_of(key.text)]; });
      }
      read_keys(keys);
      if (rate != 0) {
        wait_for(-1, 0, start + std::chrono::microseconds(looked_at * 1'000'000 / rate));
      }
    } while (cursor != "0");
    return std::nullopt;
  }

  void read_keys(const std::vector<hll::Reply>& keys) {
    hll::Command peek{"GETRANGE", "", "0", std::to_string(hll::kHeaderSize - 1)};
    for (const hll::Reply& key : keys) {
      peek[1] = key.text;
      longest_key_ = std::max(longest_key_, key.text.size());
      session_.queue(peek);
    }
    const std::vector<hll::Reply> starts = session_.replies();
    std::vector<std::string> candidates;
    std::vector<std::string> redirected;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const hll::Reply& start = starts[i];
      reading_.strings += start.is_error() ? 0U : 1U;
      if (!start.is_error() ? starts_like_a_value(start.text)
                            : is_wrong_type(start) && !has_only_string_values_) {
        candidates.push_back(keys[i].text);
      } else if (redirection_in(start)) {
        redirected.push_back(keys[i].text);
      } else if (start.is_error() && !is_wrong_type(start)) {
        count_unreadable(refusal_text(start));
      }
    }
    read_whole(candidates, false);
    read_whole(redirected, true);
  }

  // A key that has gone or changed its type since SCAN named it is normal.
  void read_whole(std::span<const std::string> keys, bool were_redirected) {
    while (!keys.empty()) {
      const auto batch = keys.first(std::min(kValuesHeld, keys.size()));
      keys = keys.subspan(batch.size());
      for (const Lookup& lookup : scan_.lookup.find_on(node_, were_redirected, database_, batch)) {
        if (lookup.held == Held::value) {
          reading_.strings += were_redirected ? 1 : 0;
          scan_.visit(lookup.stored);
        } else if (lookup.held == Held::unreadable) {
          count_unreadable(lookup.detail);
        }
        hidden_ += lookup.held == Held::hidden ? 1 : 0;
      }
      session_.throw_if_lost();
    }
  }

  void count_unreadable(const std::string& reason) {
    ++unreadable_;
    reason_ = reason;
  }

  const Node& node_;
  const NodeScan& scan_;
  Reading& reading_;
  std::vector<Gap>& gaps_;
  Session& session_;
  std::uint32_t database_ = 0;
  bool has_only_string_values_ = true;
  bool filters_by_type_ = true;
  std::size_t longest_key_ = kUsualKeySize;
  std::uint64_t hidden_ = 0;
  std::uint64_t unreadable_ = 0;
  std::string reason_;
};

}  // namespace

void scan_node(const Node& node, const NodeScan& scan, Reading& reading, std::vector<Gap>& gaps) {
  NodeScanner(node, scan, reading, gaps).read();
}

}  // namespace hllcheck
