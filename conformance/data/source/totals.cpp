#include "conformance/data/source/totals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// On a busy server, the number of writes could excuse any difference. But new keys roughly replace
// deleted ones, so the tolerance is capped at a tenth.
std::uint64_t tolerance_of(const KeyCount& count, std::uint64_t stated) {
  const std::uint64_t most = stated / 10 + 5;
  return std::min(count.changes.value_or(most), most);
}

std::optional<std::string> mismatch_in(const Holder& holder, const KeyCount& count) {
  if (!count.stated && holder.is_file()) {
    return std::nullopt;  // a file without a count was still read to its end marker
  }
  if (!count.stated) {
    return "could not confirm that SCAN listed every key, because neither DBSIZE nor INFO returned "
           "the number of keys. Allow one of these commands";
  }
  const std::uint64_t before = *count.stated;
  const std::uint64_t after = count.stated_after.value_or(before);
  const std::uint64_t tolerance = tolerance_of(count, std::max(before, after));
  const bool has_too_few = count.seen + count.may_have_expired + tolerance <
                           (holder.gave_slots_away ? std::min(before, after) : before);
  const bool has_too_many = !count.may_exceed && count.seen > std::max(before, after) + tolerance;
  if (!has_too_few && !has_too_many) {
    return std::nullopt;
  }
  return fmt::format(
      "hllcheck found {}, but the {} reports {}{}", counted(count.seen, "key"),
      holder.is_file() ? "file" : "server", grouped(before),
      after == before ? ""
                      : fmt::format(" at the start of the scan and {} at the end", grouped(after)));
}

void check_holders(const Reading& reading, std::vector<Gap>& gaps) {
  std::map<std::pair<std::string, std::uint32_t>, const Holder*> readers;
  for (const Holder& holder : reading.holders) {
    if (holder.was_flushed) {
      gaps.push_back({"The keys of " + holder.name,
                      "FLUSHALL, FLUSHDB or SWAPDB ran on the server while hllcheck was reading "
                      "it. Run hllcheck again"});
    }
    for (const KeyCount& count : holder.databases) {
      const std::string what =
          fmt::format("The keys in database {} of {}", count.database, holder.name);
      if (const std::optional<std::string> mismatch = mismatch_in(holder, count)) {
        gaps.push_back({what, *mismatch});
      }
      const auto [first, is_new] = readers.try_emplace({holder.run_id, count.database}, &holder);
      if (!is_new && !holder.run_id.empty()) {
        gaps.push_back(
            {what, "this address reaches the same server process as " + first->second->name});
      }
    }
  }
}

std::optional<std::uint64_t> stated_keys(const Holder& holder) {
  std::uint64_t sum = 0;
  for (const KeyCount& count : holder.databases) {
    if (!count.stated) {
      return std::nullopt;
    }
    sum += *count.stated;
  }
  const bool has_count = !holder.databases.empty() || (holder.is_file() && holder.keys == 0);
  return has_count && holder.kind != Holder::Kind::log ? std::optional(sum) : std::nullopt;
}

std::string_view name_of(Holder::Kind kind) {
  constexpr std::array<std::string_view, 4> kNames{"primary", "replica", "snapshot", "log"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Row holder_row(const Holder& holder) {
  const std::optional<std::uint64_t> stated = stated_keys(holder);
  const char* file_type = holder.kind == Holder::Kind::log ? "AOF" : "RDB";
  std::string role(holder.is_file() ? file_type : name_of(holder.kind));
  role += holder.id.empty() ? "" : " " + holder.id.substr(0, 8);
  role += holder.slots ? ", " + counted(*holder.slots, "slot") : "";
  if (holder.saved_at) {
    role += ", " + time_text(*holder.saved_at) + (holder.has_later_writes ? " or later" : "");
  }
  return {holder.name,          role,
          holder.version,       stated ? grouped(*stated) : "-",
          grouped(holder.keys), grouped(holder.values)};
}

}  // namespace

std::vector<Gap> gaps_in(const Reading& reading) {
  std::vector<Gap> gaps = reading.gaps;
  extend(gaps, reading.unlisted);
  for (const ClusterCount& cluster : reading.clusters) {
    if (cluster.slots_with_a_node < cluster.slots) {
      gaps.push_back(
          {fmt::format("{} of the cluster at {}",
                       counted(cluster.slots - cluster.slots_with_a_node, "slot"), cluster.name),
           "hllcheck found no node that serves this part of the cluster. Check the slot "
           "assignments with CLUSTER NODES"});
    }
  }
  check_holders(reading, gaps);
  if (!reading.pattern.empty() && reading.selected == 0 && gaps.empty()) {
    gaps.push_back(
        {"Keys that match " + quote(reading.pattern),
         fmt::format(
             "hllcheck found {}, but no key matches this pattern. Check the value of --match",
             counted(reading.keys(), "key"))});
  }
  return gaps;
}

void add_reading(Results& results, const Reading& reading) {
  // A folder may have any number of files.
  constexpr std::size_t kMostLines = 100;
  const std::vector<Gap> gaps = gaps_in(reading);
  for (const Gap& gap : std::span(gaps).first(std::min(kMostLines, gaps.size()))) {
    results.add_gap(gap);
  }
  if (gaps.size() > kMostLines) {
    results.add_gap({counted(gaps.size() - kMostLines, "more part") + " of the data",
                     fmt::format("only the first {} gaps in the data are listed", kMostLines)});
  }
  for (std::size_t i = 0; i < std::min(kMostLines, reading.notes.size()); ++i) {
    results.add_note(reading.notes[i]);
  }
  if (!std::ranges::all_of(reading.holders, &Holder::reports_maxmemory)) {
    results.add_note(
        "At least one server does not report its maxmemory in INFO, so hllcheck read it in small "
        "batches to avoid evictions.");
  }
}

Table totals_table(std::string title, const Reading& reading) {
  constexpr std::size_t kMostFileRows = 20;
  std::vector<std::string> sums;
  for (const ClusterCount& cluster : reading.clusters) {
    sums.push_back(fmt::format("{} of {}", grouped(cluster.slots_with_a_node),
                               counted(cluster.slots, "slot")));
  }
  if (const std::uint64_t files =
          reading.files_read + reading.files_left_out + reading.files_unread) {
    sums.push_back(fmt::format("{} of {}", grouped(reading.files_read), counted(files, "file")));
  }
  if (reading.files_left_out > 0) {
    sums.push_back(counted(reading.files_left_out, "non-backup file") + " skipped");
  }
  sums.push_back(counted(reading.keys(), "key"));
  Table table{
      std::move(title) + ": " + joined(sums, ", "),
      {"source", "role or time saved", "version", "total keys", "keys read", "HyperLogLogs"}};
  std::size_t files = 0;
  for (const Holder& holder : reading.holders) {
    if (!holder.is_file() || ++files <= kMostFileRows) {
      table.rows.push_back(holder_row(holder));
    }
  }
  if (files > kMostFileRows) {
    table.rows.push_back(
        {fmt::format("{} more (see --json)", grouped(files - kMostFileRows)), "", "", "", "", ""});
  }
  return table;
}

Json totals_json(const Reading& reading) {
  Json json{{"keys", reading.keys()},
            {"files_read", reading.files_read},
            {"files_left_out", reading.files_left_out},
            {"files_unread", reading.files_unread},
            {"clusters", Json::array()},
            {"nodes", Json::array()}};
  for (const ClusterCount& cluster : reading.clusters) {
    json["clusters"].push_back({{"name", cluster.name}, {"slots", cluster.slots_with_a_node}});
  }
  for (const Holder& holder : reading.holders) {
    Json node{{"name", holder.name}, {"role", name_of(holder.kind)}, {"version", holder.version},
              {"keys", holder.keys}, {"hll_keys", holder.values},    {"databases", Json::array()}};
    if (!holder.id.empty()) {
      node["id"] = holder.id;
    }
    if (holder.saved_at && !holder.has_later_writes) {
      node["saved"] = time_text(*holder.saved_at);
    }
    if (holder.slots) {
      node["slots"] = *holder.slots;
    }
    for (const KeyCount& count : holder.databases) {
      node["databases"].push_back({{"database", count.database},
                                   {"stated", count.stated ? Json(*count.stated) : Json()},
                                   {"met", count.seen}});
    }
    json["nodes"].push_back(std::move(node));
  }
  return json;
}

}  // namespace hllcheck::conformance
