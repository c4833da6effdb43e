#include "conformance/data/compare/tally.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "conformance/data/value/findings.hpp"
#include "harness/base/text.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kMissingId = "compare.missing";
constexpr const char* kRegistersLostId = "compare.registers-lost";
constexpr const char* kDamagedId = "compare.damaged";
constexpr const char* kNotCountedId = "compare.not-counted";
constexpr const char* kExpiryLostId = "compare.expiry-lost";
constexpr const char* kExpiryChangedId = "compare.expiry-changed";

struct MoveFinding {
  std::string_view id;
  Severity severity;
  const char* title;
  const char* remedy;
};

constexpr auto kMoveFindings = std::to_array<MoveFinding>(
    {{kMissingId, Severity::high, "A HyperLogLog is missing",
      "compare --repair writes a script that brings it back, with its expiry."},
     {kRegistersLostId, Severity::high,
      "A HyperLogLog has lost registers, and so some of its elements",
      "compare --repair writes a script that merges the old registers in, and keeps what was added "
      "since."},
     {kDamagedId, Severity::high, "A value arrived damaged",
      "compare --repair writes a script that replaces it. Make the tool that moved it treat values "
      "as bytes."},
     {kNotCountedId, Severity::high, "A value arrived, but the new server does not count it",
      "Keep the old data. This server may keep HyperLogLogs in a form of its own: then a copied "
      "value is only a string there, and the elements must be added again."},
     {kExpiryLostId, Severity::medium, "A key has lost its expiry",
      "compare --repair writes a script that sets it again."},
     {kExpiryChangedId, Severity::medium, "A key expires sooner than it did",
      "Unless your application has changed it since, compare --repair writes a script that sets it "
      "again."}});

struct FateWords {
  /// In JSON.
  const char* count;
  const char* row;
};

// In the order of Fate.
constexpr auto kFateWords = std::to_array<FateWords>(
    {{"identical", "the same bytes"},
     {"respelled", "the same registers, in another spelling or with another cached count"},
     {"grew", "grew, and lost nothing"},
     {"new", "new"},
     {"expired", "expired"},
     {"deleted", "deleted from the old side meanwhile"},
     {"damaged_before", "damaged before the move"},
     {"missing", "missing"},
     {"registers_lost", "lost registers"},
     {"damaged", "arrived damaged"},
     {"not_compared", "could not be compared"}});

std::string count_text(std::optional<std::int64_t> count) {
  return count ? "a count of " + grouped(static_cast<std::uint64_t>(*count)) : "a damaged value";
}

std::string expiry_text(const Expiry& expiry) {
  constexpr std::int64_t kEndOf9999 = 253'402'300'799;
  if (!expiry.at) {
    return "no expiry";
  }
  const std::time_t seconds = std::clamp<std::int64_t>(*expiry.at / 1000, 0, kEndOf9999);
  return fmt::format("an expiry at {:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(seconds));
}

Finding move_finding(std::string_view id, Side before, Side after) {
  const MoveFinding& kind =
      *std::ranges::find_if(kMoveFindings, [&](const MoveFinding& one) { return one.id == id; });
  std::vector<std::string> targets{after.who};
  return {.id = std::string(id),
          .signature = {Kind::data},
          .title = kind.title,
          .severity = kind.severity,
          .targets = std::move(targets),
          .expected = std::move(before),
          .actual = std::move(after),
          .remedies = {{kind.remedy}}};
}

// The only bytes that a script may copy.
std::optional<std::string> sound_form_of(const StoredValue& stored) {
  const Diagnosis diagnosis = diagnose(stored);
  return diagnosis.problems.empty() ? stored.bytes : diagnosis.mended;
}

std::string why_out_of_sight(const Lookup& side, const std::string& name) {
  return side.held == Held::hidden
             ? fmt::format("{} hides its bytes: it holds {}", name, side.detail)
             : fmt::format("{} could not be read: {}", name, side.detail);
}

}  // namespace

void MoveTally::count(const KeyDifference& difference) {
  ++fates_.at(static_cast<std::size_t>(difference.fate));
  ++expiries_.at(static_cast<std::size_t>(difference.expiry));
  arrived_ += difference.has_arrived() ? 1U : 0U;
  wrong_caches_ += difference.has_wrong_cache ? 1U : 0U;
  old_bytes_ += difference.old_size;
  new_bytes_ += difference.new_size;
}

void MoveTally::add(const KeyPair& pair) {
  const KeyDifference& difference = pair.difference;
  count(difference);
  if (difference.fate == Fate::not_compared) {
    const bool is_old =
        pair.old_side.held == Held::hidden || pair.old_side.held == Held::unreadable;
    why_not_compared_ = is_old ? why_out_of_sight(pair.old_side, old_name_)
                               : why_out_of_sight(pair.new_side, pair.new_source->about.name);
    return;
  }
  if (difference.fate >= Fate::missing) {
    add_value_finding(pair);
  }
  if (difference.has_wrong_expiry()) {
    const std::string before = expiry_text(pair.old_side.stored.expiry);
    add_finding(
        pair, difference.expiry == ExpiryFate::lost ? kExpiryLostId : kExpiryChangedId, before,
        fmt::format("it has {}, and had {}", expiry_text(pair.new_side.stored.expiry), before));
  }
  if (script_ != nullptr && !difference.is_harmless()) {
    add_to_script(pair);
  }
}

void MoveTally::add_uncounted(const std::string& new_name, const Lookup& lookup) {
  --arrived_;
  ++uncounted_;
  Finding finding = move_finding(kNotCountedId, {old_name_, "a count"}, {new_name, lookup.detail});
  place_finding(finding, lookup.stored, new_name);
  findings_.add(std::move(finding));
  if (script_ != nullptr) {
    script_->leave();
  }
}

void MoveTally::add_to_script(const KeyPair& pair) {
  const KeyDifference& difference = pair.difference;
  const StoredValue& before = pair.old_side.stored;
  const StoredValue& after = pair.new_side.stored;
  const bool has_value = pair.new_side.held == Held::value;
  Restoration restoration;
  if (difference.has_wrong_expiry() || (!has_value && before.expiry.is_known)) {
    restoration.expiry = before.expiry;
  }
  if (difference.fate < Fate::missing) {
    script_->restore(after, restoration);
    return;
  }
  const std::optional<std::string> sent =
      pair.old_side.held == Held::value ? sound_form_of(before) : std::nullopt;
  if (!sent) {
    has_value ? script_->mend(after, diagnose(after)) : script_->leave();
    return;
  }
  restoration.value = *sent;
  if (!has_value) {
    restoration.found =
        pair.new_side.held == Held::nothing ? Found::nothing : Found::something_else;
  } else if (difference.fate == Fate::damaged) {
    restoration.found = Found::damaged_value;
    if (const std::optional<std::string> rescued = sound_form_of(after)) {
      hll::Value both = *hll::parse(*sent);
      both.merge(*hll::parse(*rescued));
      restoration.value = hll::serialize(both);
    }
  }
  script_->restore(after, restoration);
}

void MoveTally::add_value_finding(const KeyPair& pair) {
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
  if (difference.fate == Fate::missing) {
    const std::string hint =
        pair.elsewhere ? fmt::format("; database {} has a key of this name", *pair.elsewhere) : "";
    add_finding(pair, kMissingId, before, "no such key, where there was " + before + hint, counts);
  } else if (difference.fate == Fate::registers_lost) {
    const std::int64_t from = difference.old_count.value_or(0);
    const std::int64_t to = difference.new_count.value_or(0);
    counts.push_back({"registers_lost", difference.registers_lost});
    add_finding(pair, kRegistersLostId, before,
                fmt::format("{} fell; the count goes from {} to {} ({:+})",
                            counted(difference.registers_lost, "register"), from, to, to - from),
                counts);
  } else {
    add_finding(pair, kDamagedId, before,
                difference.damage ? difference.damage->found : "it is " + pair.new_side.detail,
                counts);
  }
}

void MoveTally::add_finding(const KeyPair& pair, const char* id, std::string before,
                            std::string after, std::vector<Remark> remarks) {
  const std::string& new_name = pair.new_source->about.name;
  Finding finding = move_finding(id, {old_name_, std::move(before)}, {new_name, std::move(after)});
  const std::optional<Problem>& damage = pair.difference.damage;
  if (finding.id == kDamagedId && damage && damage->defect == Defect::can_crash) {
    finding.severity = Severity::critical;
  }
  finding.remarks = std::move(remarks);
  if (const std::string& old_key = pair.old_side.stored.key; old_key != pair.new_side.stored.key) {
    finding.remarks.push_back(
        {"old_key", key_text(old_key), "was " + abridged(key_text(old_key), 200)});
  }
  place_finding(finding, pair.new_side.stored, new_name);
  findings_.add(std::move(finding));
}

void MoveTally::add_table(Report& report) const {
  Table table{"What became of the keys", {"keys", "outcome"}};
  const auto add_row = [&](const char* field, std::uint64_t keys, const char* words, bool is_bad) {
    report.counts[field] = keys;
    if (keys > 0) {
      table.rows.push_back({grouped(keys), {words, is_bad ? Tone::bad : Tone::plain}});
    }
  };
  for (std::size_t fate = 0; fate < fates_.size(); ++fate) {
    add_row(kFateWords.at(fate).count, fates_[fate], kFateWords.at(fate).row,
            static_cast<Fate>(fate) >= Fate::missing);
  }
  const auto with = [&](ExpiryFate fate) { return expiries_.at(static_cast<std::size_t>(fate)); };
  add_row("not_counted", uncounted_, "of these, are refused or miscounted by the new server", true);
  add_row("expiry_renewed", with(ExpiryFate::renewed), "of these, had their expiry renewed", false);
  add_row("expiry_lost", with(ExpiryFate::lost), "of these, lost their expiry", true);
  add_row("expiry_changed", with(ExpiryFate::earlier), "of these, expire sooner", true);
  if (!table.rows.empty()) {
    report.tables.push_back(std::move(table));
  }
  if (with(ExpiryFate::unknown) > 0) {
    report.add_gap({"The expiry of " + counted(with(ExpiryFate::unknown), "key"),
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

void MoveTally::warn_of_growth(Report& report) const {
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
                     "takes 12 KB each and "
                     "is never undone. Check hll-sparse-max-bytes on the new side, and copy values "
                     "rather than merge them."}}});
}

KeyFindings::Totals MoveTally::move_to(Report& report) {
  add_table(report);
  warn_of_growth(report);
  const KeyFindings::Totals totals = findings_.move_to(report);
  report.counts.insert({{"problems", totals.unknown}, {"known", totals.known}});
  if (of(Fate::not_compared) > 0) {
    report.add_gap(
        {"The registers of " + counted(of(Fate::not_compared), "key"), why_not_compared_});
  }
  if (of(Fate::damaged_before) > 0) {
    report.add_note(fmt::format("{} had {} before the move. Do not copy them; scan lists them.",
                                old_name_, counted(of(Fate::damaged_before), "damaged value")));
  }
  if (wrong_caches_ > 0) {
    report.add_note(
        fmt::format("The new side has {} whose cached count disagrees with its registers, so that "
                    "PFCOUNT is wrong; scan "
                    "lists them, and scan --repair mends them.",
                    counted(wrong_caches_, "key")));
  }
  return totals;
}

}  // namespace hllcheck::conformance
