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
    ++moved_;
    moves_.emplace(100 * std::abs(static_cast<double>(count - *before)) /
                       static_cast<double>(std::max<std::int64_t>(*before, 1)),
                   Move{stored.key, stored.database, *before, count});
    if (moves_.size() > most_moves_) {
      moves_.erase(std::prev(moves_.end()));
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
  Table spread{"By count", {"count", "keys"}};
  for (const auto& [digits, keys] : by_magnitude_) {
    spread.rows.push_back({magnitude_text(digits), grouped(keys)});
  }
  const Table watch{
      "To keep an eye on",
      {"what", "keys"},
      {{"no expiry",
        unknown_expiry_ > 0 ? "unknown (the user may not run TTL)" : grouped(without_expiry_)},
       {fmt::format("sparse, and within a tenth of turning dense{}{}",
                    sparse_limits_.size() == 1 ? " at " + counted(sparse_limit_, "byte") : "",
                    guesses_sparse_limit_ ? " (a guess)" : ""),
        grouped(near_promotion_)}}};
  report.tables = {table_of("By encoding", "encoding", encodings()),
                   table_of(by_prefix_.size() > kRowsShown ? "By prefix, the largest" : "By prefix",
                            "prefix", largest_prefixes(kRowsShown)),
                   spread, watch};
  if (expired_ > 0) {
    report.add_note(
        fmt::format("Of the HyperLogLogs, {} had expired by the time of this scan. They were read "
                    "all the same.",
                    grouped(expired_)));
  }
  if (guesses_sparse_limit_) {
    report.add_note(
        "The sparse limit is a guess, Redis's default of 3,000 bytes: a backup does not hold "
        "hll-sparse-max-bytes, and a server tells it only through CONFIG GET.");
  }
  if (older_counts_ > 0) {
    report.notes.push_back(
        counted(older_counts_, "key") +
        " had a count cached by the estimator of a Redis before 5.0. It moves at the next write.");
  }
  if (!older_) {
    return;
  }
  report.counts["counts_that_move"] = moved_;
  Table moves{fmt::format("From the {} estimator to today's, {} of {} move", name(*older_),
                          grouped(moved_), counted(keys_, "count")),
              {"key", "from", "to", "move"}};
  for (const auto& [percent, move] : moves_) {
    if (moves.rows.size() < kRowsShown) {
      moves.rows.push_back({abridged(key_text(move.key), 60), std::to_string(move.from),
                            std::to_string(move.to),
                            fmt::format("{}{:.3f}%", move.to > move.from ? '+' : '-', percent)});
    }
  }
  report.tables.push_back(std::move(moves));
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
  for (const auto& [percent, move] : moves_) {
    json["moves"].push_back({{"key", key_text(move.key)},
                             {"database", move.database},
                             {"from", move.from},
                             {"to", move.to}});
  }
}

}  // namespace hllcheck::conformance
