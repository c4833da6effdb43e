#include "conformance/data/scan/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kMostPrefixes = 10000;
constexpr std::size_t kRowsShown = 10;

std::string magnitude_text(std::size_t digits) {
  if (digits == 0) {
    return "0";
  }
  const auto least = static_cast<std::uint64_t>(std::llround(std::pow(10, digits - 1)));
  return grouped(least) + " to " + grouped(least * 10 - 1);
}

}  // namespace

void Summary::start_source(std::optional<std::uint64_t> sparse_limit) {
  sparse_limit_ = sparse_limit.value_or(hll::kDefaultSparseLimit);
  sparse_limits_.insert(sparse_limit_);
  guesses_sparse_limit_ = guesses_sparse_limit_ || !sparse_limit;
}

void Summary::add(const StoredValue& stored, const Diagnosis& diagnosis) {
  ++keys_;
  const std::string prefix =
      stored.key.substr(0, std::string_view(stored.key).substr(0, 100).find(':') + 1);
  const bool fits = by_prefix_.size() < kMostPrefixes || by_prefix_.contains(prefix);
  for (Sum* sum :
       {fits ? &by_prefix_[prefix] : &other_prefixes_, &by_encoding_[diagnosis.encoding]}) {
    ++sum->keys;
    sum->bytes += stored.size;
  }
  without_expiry_ += stored.expiry.is_known && !stored.expiry.at ? 1U : 0U;
  unknown_expiry_ += stored.expiry.is_known ? 0U : 1U;
  expired_ += stored.has_expired ? 1U : 0U;
  older_counts_ += diagnosis.has_older_count ? 1U : 0U;
  near_promotion_ += diagnosis.encoding == hll::Encoding::sparse &&
                             stored.size >= sparse_limit_ - sparse_limit_ / 10
                         ? 1U
                         : 0U;
  if (const std::optional<std::int64_t> count = diagnosis.count) {
    ++by_magnitude_[*count == 0 ? 0 : std::to_string(*count).size()];
    track_estimate_change(stored, diagnosis.counts, *count);
  }
}

void Summary::track_estimate_change(const StoredValue& stored, const hll::Histogram& counts,
                                    std::int64_t count) {
  const std::optional<std::int64_t> before = older_ ? hll::estimate(counts, *older_) : std::nullopt;
  if (before && *before != count) {
    ++changed_;
    changes_.emplace(100 * std::abs(static_cast<double>(count - *before)) /
                         static_cast<double>(std::max<std::int64_t>(*before, 1)),
                     CountChange{stored.key, stored.database, *before, count});
    if (changes_.size() > most_changes_) {
      changes_.erase(std::prev(changes_.end()));
    }
  }
}

Summary::NamedSums Summary::encodings() const {
  return mapped(by_encoding_, [](const auto& one) {
    return std::pair(std::string(one.first ? name(*one.first) : "damaged"), one.second);
  });
}

Summary::NamedSums Summary::largest_prefixes(std::size_t most) const {
  NamedSums all;
  for (const auto& [prefix, sum] : by_prefix_) {
    all.emplace_back(prefix.empty() ? "(none)" : key_text(prefix), sum);
  }
  if (other_prefixes_.keys > 0) {
    all.emplace_back("(others)", other_prefixes_);
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return std::tie(b.second.bytes, a.first) < std::tie(a.second.bytes, b.first);
  });
  all.resize(std::min(all.size(), most));
  return all;
}

void Summary::describe(Report& report) const {
  report.counts.insert({{"hll_keys", keys_},
                        {"without_expiry", without_expiry_},
                        {"expired", expired_},
                        {"near_promotion", near_promotion_}});
  if (keys_ == 0) {
    return;
  }
  const auto table_of = [](const char* title, const char* column, const NamedSums& sums) {
    return Table{title, {column, "keys", "bytes"}, mapped(sums, [](const auto& one) {
                   return Row{one.first, grouped(one.second.keys), grouped(one.second.bytes)};
                 })};
  };
  Table spread{"HyperLogLogs by count", {"count", "keys"}};
  for (const auto& [digits, keys] : by_magnitude_) {
    spread.rows.push_back({magnitude_text(digits), grouped(keys)});
  }
  const Table watch{
      "Keys to watch",
      {"condition", "keys"},
      {{"no expiry",
        unknown_expiry_ > 0 ? "unknown (TTL is not allowed)" : grouped(without_expiry_)},
       {fmt::format("sparse, within 10% of converting to dense{}{}",
                    sparse_limits_.size() == 1 ? " at " + counted(sparse_limit_, "byte") : "",
                    guesses_sparse_limit_ ? " (assumed)" : ""),
        grouped(near_promotion_)}}};
  report.tables = {table_of("HyperLogLogs by encoding", "encoding", encodings()),
                   table_of(by_prefix_.size() > kRowsShown
                                ? "HyperLogLogs by key prefix (the largest prefixes only)"
                                : "HyperLogLogs by key prefix",
                            "prefix", largest_prefixes(kRowsShown)),
                   spread, watch};
  if (expired_ > 0) {
    report.add_note(
        fmt::format("The results include {} that had already expired when this scan ran.",
                    counted(expired_, "HyperLogLog")));
  }
  if (guesses_sparse_limit_) {
    report.add_note(
        "hllcheck assumed Redis's default of 3,000 bytes for hll-sparse-max-bytes, the size at "
        "which a sparse value converts to dense. A backup does not record this setting, and "
        "reading it from a server requires CONFIG GET.");
  }
  if (older_counts_ > 0) {
    report.notes.push_back(
        "In " + counted(older_counts_, "key") +
        ", the cached count comes from the estimator that Redis used before 5.0. The count will be "
        "recomputed, and will change, the next time that the key is modified.");
  }
  if (!older_) {
    return;
  }
  report.counts["counts_that_move"] = changed_;
  Table changes{
      fmt::format("Counts that change from the {} estimator to the current estimator: {} of {}",
                  name(*older_), grouped(changed_), grouped(keys_)),
      {"key", "old count", "new count", "change"}};
  for (const auto& [percent, change] : changes_) {
    if (changes.rows.size() < kRowsShown) {
      changes.rows.push_back(
          {abridged(key_text(change.key), 60), grouped(static_cast<std::uint64_t>(change.from)),
           grouped(static_cast<std::uint64_t>(change.to)),
           fmt::format("{}{:.3f}%", change.to > change.from ? '+' : '-', percent)});
    }
  }
  report.tables.push_back(std::move(changes));
}

void Summary::describe(Json& json) const {
  json["hll_keys"] = keys_;
  json["sparse_limit_is_a_guess"] = guesses_sparse_limit_;
  const auto json_of = [](const NamedSums& sums) {
    Json object = Json::object();
    for (const auto& [label, sum] : sums) {
      object[label] = {{"keys", sum.keys}, {"bytes", sum.bytes}};
    }
    return object;
  };
  json["prefixes"] = json_of(largest_prefixes(1000));
  json["encodings"] = json_of(encodings());
  if (older_) {
    json["moves"] = Json::array();
  }
  for (const auto& [percent, change] : changes_) {
    json["moves"].push_back({{"key", key_text(change.key)},
                             {"database", change.database},
                             {"from", change.from},
                             {"to", change.to}});
  }
}

}  // namespace hllcheck::conformance
