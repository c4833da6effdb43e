#include "conformance/data/compare/tally.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

constexpr KeyFindingKind kMissingKey{
    "compare.missing", Severity::high, "A HyperLogLog is missing from NEW",
    "Copy each missing key from OLD. The repair script (from --repair) does this, and "
    "restores the expiry. It skips a key whose value in OLD is damaged and cannot be repaired."};
constexpr KeyFindingKind kRegistersLost{
    "compare.registers-lost", Severity::high,
    "A HyperLogLog has lost elements (some registers are lower in NEW than in OLD)",
    "Merge the value from OLD into the key in NEW. The repair script (from --repair) does "
    "this, and keeps the elements that were added in NEW."};
constexpr KeyFindingKind kArrivedDamaged{
    "compare.damaged", Severity::high, "A value is damaged in NEW",
    "Make sure that the migration tool copies values as bytes. The repair script (from --repair) "
    "replaces each damaged value with the value from OLD, if OLD has a valid value."};
constexpr KeyFindingKind kNotCounted{
    "compare.not-counted", Severity::high,
    "A value was copied to NEW, but PFCOUNT on NEW rejects or miscounts it",
    "Do not delete the old data. Check whether the new server stores HyperLogLogs in its own "
    "format. If so, it treats a copied value as a plain string, and you must add the elements "
    "again with PFADD.",
    kNoRepair};
constexpr KeyFindingKind kExpiryLost{
    "compare.expiry-lost", Severity::medium, "A key has an expiry in OLD, but not in NEW",
    "Set the expiry from OLD on the key in NEW. The repair script (from --repair) does this, "
    "unless the key could be compared only by its count."};
constexpr KeyFindingKind kExpiryChanged{
    "compare.expiry-changed", Severity::medium, "A key expires sooner in NEW than in OLD",
    "Check whether your application changed the expiry on purpose. If not, restore the expiry from "
    "OLD. The repair script (from --repair) does this, unless the key could be compared only "
    "by its count."};
constexpr KeyFindingKind kWrongCache{"compare.wrong-cached-count", Severity::high,
                                     "PFCOUNT on NEW returns a wrong cached count",
                                     "Make the new server recompute each wrong cached count. The "
                                     "repair script (from --repair) does this."};
constexpr KeyFindingKind kCountFell{
    "compare.count-fell", Severity::high, "A HyperLogLog has a lower count in NEW than in OLD",
    "Do not delete the old data. Add the elements to the key in NEW again with PFADD.", kNoRepair};
constexpr const char* kFindTheWriter =
    "Find out which client wrote to NEW. If clients are still expected to write to NEW, run the "
    "comparison without --exact.";
constexpr KeyFindingKind kGrew{"compare.grew", Severity::high,
                               "A HyperLogLog has more elements in NEW than in OLD, possibly from "
                               "a merge with a different key",
                               kFindTheWriter, kNoRepair};
constexpr KeyFindingKind kOnlyInNew{"compare.only-in-new", Severity::medium,
                                    "A HyperLogLog exists only in NEW", kFindTheWriter, kNoRepair};
constexpr KeyFindingKind kExpiryLater{
    "compare.expiry-later", Severity::medium, "A key expires later in NEW than in OLD",
    "Check that the migration tool does not treat an expiry in milliseconds as seconds.",
    kNoRepair};

struct KeyStatusText {
  /// The name of the count in JSON.
  const char* count;
  const char* row;
};

// In the order of KeyStatus.
constexpr auto kKeyStatusTexts = std::to_array<KeyStatusText>(
    {{"identical", "identical"},
     {"respelled", "the same registers in different bytes (encoding, opcodes or cached count)"},
     {"same_count", "about the same count (NEW does not expose the registers)"},
     {"grew", "gained elements in NEW, and lost none"},
     {"new", "only in NEW"},
     {"expired", "expired"},
     {"deleted", "deleted from OLD during the comparison"},
     {"damaged_before", "already damaged in OLD"},
     {"missing", "missing from NEW"},
     {"registers_lost", "lost elements (some registers are lower in NEW)"},
     {"count_fell", "a lower count in NEW (NEW does not expose the registers)"},
     {"damaged", "damaged in NEW"},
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
             ? fmt::format("{} does not expose the bytes of a HyperLogLog, which it stores as {}",
                           name, side.detail)
             : fmt::format("reading from {} failed: {}", name, side.detail);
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
    add_finding(pair,
                is_later ? kExpiryLater
                         : (difference.expiry == ExpiryChange::lost ? kExpiryLost : kExpiryChanged),
                before,
                fmt::format("OLD has {}, but NEW has {}", before,
                            expiry_text(pair.new_side.stored.expiry)));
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
  // A script may copy only a valid value.
  const std::optional<std::string> sent =
      pair.old_side.held == Held::value ? valid_form_of(before) : std::nullopt;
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
    if (const std::optional<std::string> rescued = valid_form_of(after)) {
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
        pair.elsewhere
            ? fmt::format(" (database {} of NEW has a key with this name)", *pair.elsewhere)
            : "";
    add_finding(pair, kMissingKey, before, "not in NEW, but OLD has " + before + hint, counts);
  } else if (difference.status == KeyStatus::is_new) {
    add_finding(pair, kOnlyInNew, before, "NEW has " + count_text(difference.new_count), counts);
  } else if (difference.status == KeyStatus::damaged) {
    add_finding(pair, kArrivedDamaged, before,
                difference.damage ? difference.damage->found : "NEW has " + pair.new_side.detail,
                counts);
  } else {
    const auto from = static_cast<std::uint64_t>(difference.old_count.value_or(0));
    const auto to = static_cast<std::uint64_t>(difference.new_count.value_or(0));
    const std::string change =
        fmt::format("the count is {} in OLD and {} in NEW ({}{})", grouped(from), grouped(to),
                    to < from ? '-' : '+', grouped(to < from ? from - to : to - from));
    if (difference.status != KeyStatus::registers_lost) {
      return add_finding(pair, difference.has_more() ? kGrew : kCountFell, before, change, counts);
    }
    counts.push_back({"registers_lost", difference.registers_lost});
    add_finding(pair, kRegistersLost, before,
                change + ", with " + counted(difference.registers_lost, "lower register"), counts);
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
        {"old_key", key_text(old_key), "named " + abridged(key_text(old_key), 200) + " in OLD"});
  }
  if (const std::uint64_t from = pair.old_side.stored.database;
      from != pair.new_side.stored.database) {
    finding.remarks.push_back({"old_database", from, fmt::format("in database {} of OLD", from)});
  }
  record(std::move(finding), pair.new_side.stored);
}

void ComparisonTally::record(Finding finding, const StoredValue& stored) {
  finding.targets = {finding.actual.who};
  place_finding(finding, stored, finding.actual.who);
  findings_.add(std::move(finding));
}

void ComparisonTally::add_table(Report& report) const {
  Table table{"What happened to the keys", {"keys", "outcome"}};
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
  add_row("not_counted", uncounted_, "of the keys above: rejected or miscounted by PFCOUNT on NEW",
          true);
  add_row("expiry_renewed", with(ExpiryChange::renewed), "of the keys above: a later expiry in NEW",
          false);
  add_row("expiry_lost", with(ExpiryChange::lost), "of the keys above: expiry missing in NEW",
          true);
  add_row("expiry_changed", with(ExpiryChange::earlier),
          "of the keys above: an earlier expiry in NEW", true);
  if (!table.rows.empty()) {
    report.tables.push_back(std::move(table));
  }
  if (with(ExpiryChange::unknown) > 0) {
    report.add_gap(
        {"The expiry of " + counted(with(ExpiryChange::unknown), "key"),
         "the TTL command failed on OLD or NEW. Allow TTL for the user that hllcheck connects as"});
  }
  report.counts.insert(
      {{"arrived", arrived_}, {"old_bytes", old_bytes_}, {"new_bytes", new_bytes_}});
  if (old_bytes_ > 0) {
    report.tables.push_back({"Total size of the HyperLogLogs that are in both OLD and NEW",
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
       .title = fmt::format("The HyperLogLogs are {:.1f} times as large in NEW as in OLD",
                            static_cast<double>(new_bytes_) / static_cast<double>(old_bytes_)),
       .severity = Severity::low,
       .expected = {"OLD", counted(old_bytes_, "byte")},
       .actual = {"NEW", counted(new_bytes_, "byte")},
       .remedies = {
           {"Check hll-sparse-max-bytes on NEW, and migrate by copying values instead of merging "
            "them. Unless the keys gained many elements, the migration probably converted them to "
            "dense. A dense value takes 12 KB and never converts back to sparse."}}});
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
    report.add_note(
        fmt::format("{} already had {} before the migration. Do not copy damaged values. Use the "
                    "scan command on OLD to list them.",
                    old_name_, counted(of(KeyStatus::damaged_before), "damaged value")));
  }
  if (script_) {
    script_->finish(report);
  }
  if (script_for_missing_) {
    script_for_missing_->finish(report);
    report.add_note(
        "hllcheck cannot tell which shard a missing key belongs to, so the missing keys have their "
        "own script, " +
        options_.repair +
        ".missing. Do not run that script on every shard, because every shard would get all of the "
        "keys. Run it through the proxy that routes your keys, or split its lines between the "
        "shards yourself.");
  }
  return totals;
}

}  // namespace hllcheck::conformance
