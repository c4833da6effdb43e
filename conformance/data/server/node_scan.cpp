// Lists the keys of one node with SCAN, and reads those that look like HyperLogLogs.
#include <fmt/format.h>

#include "conformance/data/server/lookup.hpp"
#include "conformance/data/server/node_state.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/text.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {
namespace {

// The SCAN pages allowed beyond one for each key. Even an emptied hash table takes pages to scan.
constexpr std::uint64_t kSparePages = 2'000'000;

// Counts distinct keys, so that a key that SCAN returns twice cannot hide one that it skips.
class SeenKeys {
 public:
  void add(const std::string& key) {
    if (++listed_ <= kMostHashes) {
      hashes_.push_back(std::hash<std::string>()(key));
    }
  }

  [[nodiscard]] std::uint64_t listed() const { return listed_; }
  [[nodiscard]] bool is_exact() const { return listed_ <= kMostHashes; }

  std::uint64_t distinct() {
    std::sort(hashes_.begin(), hashes_.end());
    const auto repeats = hashes_.end() - std::unique(hashes_.begin(), hashes_.end());
    return listed_ - static_cast<std::uint64_t>(repeats);
  }

 private:
  static constexpr std::uint64_t kMostHashes = 1 << 18;
  std::vector<std::size_t> hashes_;
  std::uint64_t listed_ = 0;
};

struct KeyPage {
  std::string next_cursor;
  std::vector<hll::Reply> keys;
  /// The server's own list of the strings among them, in the same order, if it gave one.
  std::optional<std::vector<hll::Reply>> strings;
  /// Why there is no page.
  std::optional<hll::Reply> refusal;
};

class NodeScanner {
 public:
  NodeScanner(Session& session, const Node& node, KeyLookup& lookup, const ReadContext& scan,
              Holder& holder)
      : session_(session), node_(node), lookup_(lookup), scan_(scan), holder_(holder) {}

  void read() {
    std::optional<Gap> lag = replication_gap(session_);
    std::vector<Gap> unknown_databases;
    for (const std::uint32_t database : scan_.selection.database
                                            ? std::vector{*scan_.selection.database}
                                            : databases_of(session_, unknown_databases)) {
      database_ = database;
      const std::string what = fmt::format("Database {} of {}", database, session_.name());
      if (const std::optional<hll::Reply> refusal = session_.select(database)) {
        found_.gaps.push_back({what, "SELECT failed: " + refusal_text(*refusal)});
      } else if (const std::optional<hll::Reply> no_scan = read_database()) {
        found_.unlisted.push_back({what, "SCAN failed: " + refusal_text(*no_scan)});
      }
    }
    extend(found_.unlisted.empty() ? found_.gaps : found_.unlisted, unknown_databases);
    if (lag || (lag = replication_gap(session_))) {
      found_.gaps.push_back(*lag);
    }
    if (unreadable_ > 0) {
      found_.gaps.push_back(
          {fmt::format("{} on {}", counted(unreadable_, "key"), session_.name()), reason_});
    }
    if (hidden_ > 0) {
      found_.unlisted.push_back(
          {fmt::format("{} on {} that may contain HyperLogLog data", counted(hidden_, "key"),
                       session_.name()),
           "this server does not let clients read the bytes of a HyperLogLog"});
    }
  }

 private:
  // The first SCAN lists every key, so that they can be counted. The second, with TYPE, only saves
  // reading keys of other types. It is not used on other products, which may have a HyperLogLog
  // type.
  KeyPage page_at(const std::string& cursor, std::uint64_t count) {
    const ReadCommand scan{"SCAN", cursor, "COUNT", std::to_string(count)};
    std::vector<hll::Reply> pages;
    if (lists_strings_) {
      session_.queue(scan, count * longest_key_);
      session_.queue({"SCAN", cursor, "COUNT", std::to_string(count), "TYPE", "string"},
                     count * longest_key_);
      pages = session_.replies();
      lists_strings_ = !pages[1].is_error();  // TYPE is refused before Redis 6.0
    } else {
      pages.push_back(session_.ask(scan, count * longest_key_));
    }
    if (pages[0].elements.size() != 2) {
      return {.refusal = std::move(pages[0])};
    }
    KeyPage page{std::move(pages[0].elements[0].text), std::move(pages[0].elements[1].elements)};
    if (lists_strings_ && pages[1].elements.size() == 2 &&
        pages[1].elements[0].text == page.next_cursor) {
      page.strings = std::move(pages[1].elements[1].elements);
    }
    return page;
  }

  std::optional<std::uint64_t> stated_size(const Activity& activity) {
    const hll::Reply size = session_.ask({"DBSIZE"});
    return size.type == hll::Reply::Type::integer && size.number >= 0
               ? std::optional(static_cast<std::uint64_t>(size.number))
               : activity.keys_in(database_);
  }

  // Returns the error reply if the server refuses SCAN.
  std::optional<hll::Reply> read_database() {
    const Activity before(session_);
    KeyCount count{database_, stated_size(before)};
    SeenKeys seen;
    if (std::optional<hll::Reply> refusal = scan_keys(count.stated.value_or(0), seen)) {
      return refusal;
    }
    count.stated_after = stated_size(before);
    const Activity now(session_);
    now.add_changes_since(before, count);
    count.seen = seen.distinct();
    count.may_exceed = !seen.is_exact() || !session_.facts().is_redis_or_valkey();
    holder_.keys -= seen.listed() - count.seen;
    holder_.databases.push_back(count);
    holder_.was_flushed = holder_.was_flushed || now.has_flushed_since(before);
    return std::nullopt;
  }

  std::optional<hll::Reply> scan_keys(std::uint64_t total, SeenKeys& seen) {
    const std::uint64_t rate = scan_.selection.rate;
    const std::string label = fmt::format("Scanning database {} of {}", database_, session_.name());
    std::string cursor = "0";
    std::uint64_t pages = 0;
    int idle_pages = 0;
    do {
      const Deadline start = Clock::now();
      scan_.progress.show(label, std::min(seen.listed(), total), total, " keys");
      const std::uint64_t most = keys_in_a_page(session_, longest_key_);
      KeyPage page =
          page_at(cursor, rate == 0 ? most : std::clamp<std::uint64_t>(rate / 10, 1, most));
      if (page.refusal) {
        return page.refusal;
      }
      idle_pages = page.next_cursor == cursor ? idle_pages + 1 : 0;
      if (idle_pages > 100 || ++pages > kSparePages + total) {
        throw NodeLost("SCAN on " + session_.name() +
                       " does not finish: the cursor never returns to 0");
      }
      cursor = page.next_cursor;
      for (const hll::Reply& key : page.keys) {
        seen.add(key.text);
        longest_key_ = std::max(longest_key_, key.text.size());
      }
      holder_.keys += page.keys.size();
      read_page(page);
      if (rate != 0) {
        wait_for(-1, 0, start + std::chrono::microseconds(page.keys.size() * 1'000'000 / rate));
      }
    } while (cursor != "0");
    return std::nullopt;
  }

  void read_page(const KeyPage& page) {
    // If the two lists disagree, keys changed between the two SCANs, and every key is read.
    std::vector<bool> may_be_string(page.keys.size(), false);
    auto strings = page.strings ? std::span(*page.strings) : std::span<const hll::Reply>();
    for (std::size_t i = 0; i < page.keys.size() && !strings.empty(); ++i) {
      may_be_string[i] = strings[0].text == page.keys[i].text;
      strings = strings.subspan(may_be_string[i] ? 1 : 0);
    }
    if (!page.strings || !strings.empty()) {
      may_be_string.assign(page.keys.size(), true);
    }
    const std::optional<SlotSet>& slots = scan_.selection.slots;
    std::vector<const std::string*> peeked;
    std::vector<std::string> expected;
    for (std::size_t i = 0; i < page.keys.size(); ++i) {
      const std::string& key = page.keys[i].text;
      if (!is_selected(scan_.selection.match, key) || (slots && !(*slots)[slot_of(key)])) {
        continue;
      }
      ++found_.selected;
      if (scan_.visitor.is_expected(key)) {
        expected.push_back(key);
      } else if (may_be_string[i]) {
        peeked.push_back(&key);
      }
    }
    read_values(expected, false);
    peek_at(peeked);
  }

  void peek_at(const std::vector<const std::string*>& keys) {
    ReadCommand peek{"GETRANGE", "", "0", std::to_string(hll::kHeaderSize - 1)};
    for (const std::string* key : keys) {
      peek.set_key(*key);
      session_.queue(peek);
    }
    const std::vector<hll::Reply> starts = session_.replies();
    std::vector<std::string> candidates;
    std::vector<std::string> redirected;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const hll::Reply& start = starts[i];
      if (start.type == hll::Reply::Type::bulk && !starts_like_a_value(start.text)) {
        ++found_.strings;
      } else if (redirection_in(start)) {
        redirected.push_back(*keys[i]);
      } else if (start.is_error() && !is_wrong_type(start)) {
        count_unreadable(refusal_text(start));
      } else {
        candidates.push_back(*keys[i]);
      }
    }
    read_values(candidates, false);
    read_values(redirected, true);
  }

  // It is normal for a key to have been deleted, or to have changed its type, since SCAN listed it.
  void read_values(std::span<const std::string> keys, bool were_redirected) {
    while (!keys.empty()) {
      const auto batch = keys.first(std::min(kValuesAtOnce, keys.size()));
      keys = keys.subspan(batch.size());
      for (const Lookup& lookup : lookup_.find_on(node_, were_redirected, database_, batch)) {
        const bool is_there = lookup.held == Held::value || lookup.held == Held::something_else;
        found_.strings += is_there && lookup.stored.kind != KeyKind::other_type ? 1U : 0U;
        if (lookup.held == Held::value ||
            (is_there && scan_.visitor.is_expected(lookup.stored.key))) {
          scan_.visitor.on_value(lookup.stored);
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

  Session& session_;
  const Node& node_;
  KeyLookup& lookup_;
  const ReadContext& scan_;
  Holder& holder_;
  Reading& found_ = scan_.reading;
  std::uint32_t database_ = 0;
  bool lists_strings_ = session_.facts().is_redis_or_valkey();
  std::size_t longest_key_ = kUsualKeySize;
  std::uint64_t hidden_ = 0;
  std::uint64_t unreadable_ = 0;
  std::string reason_;
};

}  // namespace

void scan_node(Session& session, const Node& node, KeyLookup& lookup, const ReadContext& scan,
               Holder& holder) {
  NodeScanner(session, node, lookup, scan, holder).read();
}

}  // namespace hllcheck::conformance
