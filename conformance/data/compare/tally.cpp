#include "conformance/data/compare/tally.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

constexpr KeyFindingKind kMissingKey{
    "compare.missing", Severity::high, "A HyperLogLog is missing",
    "compare --repair writes a script that brings it back, with its expiry."};
constexpr KeyFindingKind kRegistersLost{
    "compare.registers-lost", Severity::high,
    "A HyperLogLog has lost registers, and so some of its elements",
    "compare --repair writes a script that merges the old registers in, and keeps what was added "
    "since."};
constexpr KeyFindingKind kArrivedDamaged{
    "compare.damaged", Severity::high, "A value arrived damaged",
    "compare --repair writes a script that replaces it. Make the tool that moved it treat values "
    "as bytes."};
constexpr KeyFindingKind kNotCounted{
    "compare.not-counted", Severity::high, "A value arrived, but the new server does not count it",
    "Keep the old data. This server may keep HyperLogLogs in a form of its own: then a copied "
    "value is only a string there, and the elements must be added again."};
constexpr KeyFindingKind kExpiryLost{"compare.expiry-lost", Severity::medium,
                                     "A key has lost its expiry",
                                     "compare --repair writes a script that sets it again."};
constexpr KeyFindingKind kExpiryChanged{
    "compare.expiry-changed", Severity::medium, "A key expires sooner than it did",
    "Unless your application has changed it since, compare --repair writes a script that sets it "
    "again."};
constexpr KeyFindingKind kWrongCache{
    "compare.wrong-cached-count", Severity::high, "PFCOUNT gives a wrong cached count",
    "compare --repair writes a script that makes the server count again."};
constexpr KeyFindingKind kCountFell{"compare.count-fell", Severity::high,
                                    "A HyperLogLog has a lower count",
                                    "Keep the old data, and add the elements again."};
constexpr const char* kFindTheWriter =
    "Find out what wrote to the new side, or leave out --exact if writers are still running.";
constexpr KeyFindingKind kGrew{"compare.grew", Severity::high,
                               "A HyperLogLog has gained elements, as from a merge with another",
                               kFindTheWriter};
constexpr KeyFindingKind kOnlyInNew{"compare.only-in-new", Severity::medium,
                                    "A HyperLogLog is only on the new side", kFindTheWriter};
constexpr KeyFindingKind kExpiryLater{
    "compare.expiry-later", Severity::medium, "A key expires later than it did",
    "Check that the tool that moved it does not take milliseconds for seconds."};

struct KeyStatusText {
  /// The name of the count in JSON.
  const char* count;
  const char* row;
};

// In the order of KeyStatus.
constexpr auto kKeyStatusTexts = std::to_array<KeyStatusText>(
    {{"identical", "the same bytes"},
     {"respelled", "the same registers, in another spelling or with another cached count"},
     {"same_count", "about the same count; the registers are hidden"},
     {"grew", "grew, and lost nothing"},
     {"new", "new"},
     {"expired", "expired"},
     {"deleted", "deleted from the old side meanwhile"},
     {"damaged_before", "damaged before the move"},
     {"missing", "missing"},
     {"registers_lost", "lost registers"},
     {"count_fell", "a lower count; the registers are hidden"},
     {"damaged", "arrived damaged"},
     {"not_compared", "could not be compared"}});

std::string count_text(std::optional<std::int64_t> count) {
  return count ? "a count of " + grouped(static_cast<std::uint64_t>(*count)) : "a damaged value";
}

std::string expiry_text(const Expiry& expiry) {
  constexpr std::int64_t kEndOf9999 = 253'402'300'799;
  return expiry.at ? "an expiry at " +
                         time_text(std::clamp<std::int64_t>(*expiry.at / 1000, 0, kEndOf9999))
                   : "no expiry";
}

std::string why_unknown(const Lookup& side, const std::string& name) {
  return side.held == Held::hidden
             ? fmt::format("{} hides its bytes: it holds {}", name, side.detail)
             : fmt::format("{} could not be read: {}", name, side.detail);
}

}  // namespace

ComparisonTally::ComparisonTally(const ComparedSide& old_side, const ComparedSide& new_side,
                                 const CompareOptions& options, const Baseline& baseline)
    : old_name_(old_side.name()),
      new_(new_side),
      options_(options),
      findings_(options.most_keys, baseline) {
  if (Source& first = *new_.sources[0]; !options.repair.empty()) {
    script_.emplace(options.repair, first.live() != nullptr && first.about.version.empty());
  }
}

void ComparisonTally::count(const KeyDifference& difference) {
  ++statuses_.at(static_cast<std::size_t>(difference.status));
  ++expiries_.at(static_cast<std::size_t>(difference.expiry));
  arrived_ += difference.has_arrived() ? 1U : 0U;
  by_count_ += difference.is_by_count ? 1U : 0U;
  damaged_and_unmatched_ +=
      difference.status == KeyStatus::damaged_before && !difference.damage ? 1U : 0U;
  old_bytes_ += difference.old_size;
  new_bytes_ += difference.new_size;
}

void ComparisonTally::add(const KeyPair& pair) {
  const KeyDifference& difference = pair.difference;
  count(difference);
  if (difference.status == KeyStatus::not_compared) {
    why_not_compared_ = pair.old_side.is_unknown()
                            ? why_unknown(pair.old_side, old_name_)
                            : why_unknown(pair.new_side, pair.new_source->about.name);
    return;
  }
  if (difference.status >= KeyStatus::missing || (options_.is_exact && difference.has_more())) {
    add_value_finding(pair);
  }
  const bool is_later = options_.is_exact && difference.expiry == ExpiryChange::renewed;
  if (difference.has_wrong_expiry() || is_later) {
    const std::string before = expiry_text(pair.old_side.stored.expiry);
    add_finding(
        pair,
        is_later ? kExpiryLater
                 : (difference.expiry == ExpiryChange::lost ? kExpiryLost : kExpiryChanged),
        before,
        fmt::format("it has {}, and had {}", expiry_text(pair.new_side.stored.expiry), before));
  }
  if (difference.has_wrong_cache && difference.status < KeyStatus::missing) {
    const Diagnosis diagnosis = diagnose(pair.new_side.stored);
    add_finding(pair, kWrongCache, count_text(diagnosis.count), diagnosis.problems.back().found);
  }
  if (script_ && !difference.is_harmless(options_)) {
    add_to_script(pair);
  }
}

void ComparisonTally::add_uncounted(const std::string& new_name, const Lookup& lookup) {
  --arrived_;
  ++uncounted_;
  record(kNotCounted.finding({old_name_, "a count"}, {new_name, lookup.detail}), lookup.stored);
  if (script_) {
    script_->leave();
  }
}

void ComparisonTally::add_to_script(const KeyPair& pair) {
  const KeyDifference& difference = pair.difference;
  const StoredValue& before = pair.old_side.stored;
  const StoredValue& after = pair.new_side.stored;
  const bool has_value = pair.new_side.held == Held::value;
  Restoration restoration;
  if (difference.has_wrong_expiry() || (!has_value && before.expiry.is_known)) {
    restoration.expiry = before.expiry;
  }
  if (difference.is_by_count || difference.is_harmless({})) {  // undoing those could lose data
    return script_->leave();
  }
  if (difference.status < KeyStatus::missing) {
    if (difference.has_wrong_cache) {
      script_->repair(after, diagnose(after));
    }
    return difference.has_wrong_expiry() ? script_->restore(after, restoration) : void();
  }
  // A script may copy only bytes that are sound.
  const std::optional<std::string> sent =
      pair.old_side.held == Held::value ? sound_form_of(before) : std::nullopt;
  if (!sent) {
    has_value ? script_->repair(after, diagnose(after)) : script_->leave();
    return;
  }
  restoration.value = *sent;
  if (!has_value) {
    restoration.found =
        pair.new_side.held == Held::nothing ? Found::nothing : Found::something_else;
  } else if (difference.status == KeyStatus::damaged) {
    restoration.found = Found::damaged_value;
    if (const std::optional<std::string> rescued = sound_form_of(after)) {
      hll::Value both = *hll::parse(*sent);
      both.merge(*hll::parse(*rescued));
      restoration.value = hll::serialize(both);
    }
  }
  const bool needs_a_route = restoration.found == Found::nothing && new_.has_shards();
  if (needs_a_route && !script_for_missing_) {
    claim_output(options_.repair + ".missing");
    script_for_missing_.emplace(options_.repair + ".missing", true);
  }
  (needs_a_route ? script_for_missing_ : script_).value().restore(after, restoration);
}

void ComparisonTally::add_value_finding(const KeyPair& pair) {
  const KeyDifference& difference = pair.difference;
  const std::string before =
      pair.old_side.held == Held::value ? count_text(difference.old_count) : "no HyperLogLog";
  std::vector<Remark> counts;
  for (const auto& [field, count] :
       {std::pair("old_count", difference.old_count), {"new_count", difference.new_count}}) {
    if (count) {
      counts.push_back({field, static_cast<std::uint64_t>(*count)});
    }
  }
  if (difference.status == KeyStatus::missing) {
    const std::string hint =
        pair.elsewhere ? fmt::format("; database {} has a key of this name", *pair.elsewhere) : "";
    add_finding(pair, kMissingKey, before, "no such key, where there was " + before + hint, counts);
  } else if (difference.status == KeyStatus::is_new) {
    add_finding(pair, kOnlyInNew, before, "it has " + count_text(difference.new_count), counts);
  } else if (difference.status == KeyStatus::damaged) {
    add_finding(pair, kArrivedDamaged, before,
                difference.damage ? difference.damage->found : "it is " + pair.new_side.detail,
                counts);
  } else {
    const std::int64_t from = difference.old_count.value_or(0);
    const std::int64_t to = difference.new_count.value_or(0);
    const std::string change =
        fmt::format("the count goes from {} to {} ({:+})", from, to, to - from);
    if (difference.status != KeyStatus::registers_lost) {
      return add_finding(pair, difference.has_more() ? kGrew : kCountFell, before, change, counts);
    }
    counts.push_back({"registers_lost", difference.registers_lost});
    add_finding(pair, kRegistersLost, before,
                counted(difference.registers_lost, "register") + " fell; " + change, counts);
  }
}

void ComparisonTally::add_finding(const KeyPair& pair, const KeyFindingKind& kind,
                                  std::string before, std::string after,
                                  std::vector<Remark> remarks) {
  Finding finding =
      kind.finding({old_name_, std::move(before)}, {pair.new_source->about.name, std::move(after)});
  const std::optional<Problem>& damage = pair.difference.damage;
  if (&kind == &kArrivedDamaged && damage && damage->defect == Defect::can_crash) {
    finding.severity = Severity::critical;
  }
  finding.remarks = std::move(remarks);
  if (const std::string& old_key = pair.old_side.stored.key; old_key != pair.new_side.stored.key) {
    finding.remarks.push_back(
        {"old_key", key_text(old_key), "was " + abridged(key_text(old_key), 200)});
  }
  if (const std::uint64_t from = pair.old_side.stored.database;
      from != pair.new_side.stored.database) {
    finding.remarks.push_back({"old_database", from, fmt::format("from database {}", from)});
  }
  record(std::move(finding), pair.new_side.stored);
}

void ComparisonTally::record(Finding finding, const StoredValue& stored) {
  finding.targets = {finding.actual.who};
  place_finding(finding, stored, finding.actual.who);
  findings_.add(std::move(finding));
}

void ComparisonTally::add_table(Report& report) const {
  Table table{"What became of the keys", {"keys", "outcome"}};
  const auto add_row = [&](const char* field, std::uint64_t keys, const char* words, bool is_bad) {
    report.counts[field] = keys;
    if (keys > 0) {
      table.rows.push_back({grouped(keys), {words, is_bad ? Tone::bad : Tone::plain}});
    }
  };
  for (std::size_t status = 0; status < statuses_.size(); ++status) {
    add_row(kKeyStatusTexts.at(status).count, statuses_[status], kKeyStatusTexts.at(status).row,
            static_cast<KeyStatus>(status) >= KeyStatus::missing);
  }
  const auto with = [&](ExpiryChange status) {
    return expiries_.at(static_cast<std::size_t>(status));
  };
  add_row("not_counted", uncounted_, "of these, are refused or miscounted by the new server", true);
  add_row("expiry_renewed", with(ExpiryChange::renewed), "of these, had their expiry renewed",
          false);
  add_row("expiry_lost", with(ExpiryChange::lost), "of these, lost their expiry", true);
  add_row("expiry_changed", with(ExpiryChange::earlier), "of these, expire sooner", true);
  if (!table.rows.empty()) {
    report.tables.push_back(std::move(table));
  }
  if (with(ExpiryChange::unknown) > 0) {
    report.add_gap({"The expiry of " + counted(with(ExpiryChange::unknown), "key"),
                    "a side does not answer TTL"});
  }
  report.counts.insert(
      {{"arrived", arrived_}, {"old_bytes", old_bytes_}, {"new_bytes", new_bytes_}});
  if (old_bytes_ > 0) {
    report.tables.push_back({"The values that are on both sides",
                             {"side", "bytes"},
                             {{"OLD", grouped(old_bytes_)}, {"NEW", grouped(new_bytes_)}}});
  }
}

void ComparisonTally::warn_of_growth(Report& report) const {
  constexpr std::uint64_t kLeastGrowth = 64 << 10;
  if (new_bytes_ < 2 * old_bytes_ || new_bytes_ < old_bytes_ + kLeastGrowth) {
    return;
  }
  report.warnings.push_back(
      {.id = "compare.growth",
       .signature = {Kind::data},
       .title = fmt::format("The values have grown to {:.1f} times their size",
                            static_cast<double>(new_bytes_) / static_cast<double>(old_bytes_)),
       .severity = Severity::low,
       .expected = {"OLD", counted(old_bytes_, "byte")},
       .actual = {"NEW", counted(new_bytes_, "byte")},
       .remedies = {{"Unless they have gained that many elements, they were made dense, which "
                     "takes 12 KB each and is never undone. Check hll-sparse-max-bytes on the new "
                     "side, and copy values rather than merge them."}}});
}

KeyFindings::Totals ComparisonTally::move_to(Report& report) {
  add_table(report);
  warn_of_growth(report);
  const KeyFindings::Totals totals = findings_.move_to(report);
  report.counts.insert({{"problems", totals.unknown}, {"known", totals.known}});
  if (of(KeyStatus::not_compared) > 0) {
    report.add_gap(
        {"The registers of " + counted(of(KeyStatus::not_compared), "key"), why_not_compared_});
  }
  if (of(KeyStatus::damaged_before) > 0) {
    report.add_note(fmt::format("{} had {} before the move. Do not copy them; scan lists them.",
                                old_name_,
                                counted(of(KeyStatus::damaged_before), "damaged value")));
  }
  if (script_) {
    script_->finish(report);
  }
  if (script_for_missing_) {
    script_for_missing_->finish(report);
    report.add_note(
        "hllcheck cannot know on which shard a missing key belongs. So never run " +
        options_.repair +
        ".missing on each shard: give it to the proxy that routes your keys, or divide its "
        "lines yourself.");
  }
  return totals;
}

}  // namespace hllcheck::conformance
