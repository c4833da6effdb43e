#include "conformance/data/compare/tally.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr const char* kMissingId = "compare.missing";
constexpr const char* kRegistersLostId = "compare.registers-lost";
constexpr const char* kDamagedId = "compare.damaged";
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
      "Copy it again, with DUMP and RESTORE or with GET and SET, and set its expiry."},
     {kRegistersLostId, Severity::high,
      "A HyperLogLog has lost registers, and so some of its elements",
      "Copy the old value to a spare key and PFMERGE it in, which keeps what was added since."},
     {kDamagedId, Severity::high, "A value arrived damaged",
      "Copy it again, with a tool that treats values as bytes."},
     {kExpiryLostId, Severity::medium, "A key has lost its expiry", "Set it again with EXPIREAT."},
     {kExpiryChangedId, Severity::medium, "A key has another expiry",
      "Unless your application has changed it since, set it again with EXPIREAT or PERSIST."}});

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

std::string why_out_of_sight(const Lookup& side, const std::string& name) {
  return side.held == Held::hidden
             ? fmt::format("{} hides its bytes: it holds {}", name, side.detail)
             : fmt::format("{} could not be read: {}", name, side.detail);
}

}  // namespace

void MoveTally::count(const KeyDifference& difference) {
  ++fates_.at(static_cast<std::size_t>(difference.fate));
  arrived_ += difference.fate <= Fate::grew && difference.is_harmless() ? 1U : 0U;
  unknown_expiries_ += difference.expiry == ExpiryFate::unknown ? 1U : 0U;
  wrong_caches_ += difference.has_wrong_cache ? 1U : 0U;
}

void MoveTally::add(const KeyPair& pair) {
  const KeyDifference& difference = pair.difference;
  count(difference);
  if (difference.fate == Fate::not_compared) {
    const bool is_old =
        pair.old_side.held == Held::hidden || pair.old_side.held == Held::unreadable;
    why_not_compared_ = is_old ? why_out_of_sight(pair.old_side, old_name_)
                               : why_out_of_sight(pair.new_side, new_name_);
  } else if (difference.fate >= Fate::missing) {
    add_value_finding(pair);
  }
  if (difference.expiry == ExpiryFate::lost || difference.expiry == ExpiryFate::changed) {
    const std::string before = expiry_text(pair.old_side.stored.expiry);
    add_finding(
        pair, difference.expiry == ExpiryFate::lost ? kExpiryLostId : kExpiryChangedId, before,
        fmt::format("it has {}, and had {}", expiry_text(pair.new_side.stored.expiry), before));
  }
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
  const MoveFinding& kind = *std::find_if(kMoveFindings.begin(), kMoveFindings.end(),
                                          [&](const MoveFinding& one) { return one.id == id; });
  const std::optional<Problem>& damage = pair.difference.damage;
  const bool is_dangerous = kind.id == kDamagedId && damage && damage->defect == Defect::can_crash;
  Finding finding{.id = id,
                  .signature = {Kind::data},
                  .title = kind.title,
                  .severity = is_dangerous ? Severity::critical : kind.severity,
                  .targets = {new_name_},
                  .expected = {old_name_, std::move(before)},
                  .actual = {new_name_, std::move(after)},
                  .remedies = {{kind.remedy}},
                  .remarks = std::move(remarks)};
  place_finding(finding, pair.new_side.stored, new_name_);
  findings_.add(std::move(finding));
}

void MoveTally::move_to(Report& report) {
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
  add_row("expiry_lost", findings_.total_of(kExpiryLostId), "of these, lost their expiry", true);
  add_row("expiry_changed", findings_.total_of(kExpiryChangedId), "of these, have another expiry",
          true);
  if (!table.rows.empty()) {
    report.tables.push_back(std::move(table));
  }
  report.counts["problems"] = findings_.total();
  findings_.move_to(report);
  if (of(Fate::not_compared) > 0) {
    report.add_gap(
        {"The registers of " + counted(of(Fate::not_compared), "key"), why_not_compared_});
  }
  if (unknown_expiries_ > 0) {
    report.add_gap(
        {"The expiry of " + counted(unknown_expiries_, "key"), "a side does not answer TTL"});
  }
  if (of(Fate::damaged_before) > 0) {
    report.add_note(fmt::format("{} had {} before the move; scan lists them.", old_name_,
                                counted(of(Fate::damaged_before), "damaged value")));
  }
  if (wrong_caches_ > 0) {
    report.add_note(fmt::format(
        "{} has {} whose cached count disagrees with its registers, so that PFCOUNT is wrong; scan "
        "lists them, and scan --repair mends them.",
        new_name_, counted(wrong_caches_, "key")));
  }
}

}  // namespace hllcheck
