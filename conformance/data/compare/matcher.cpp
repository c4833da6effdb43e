#include "conformance/data/compare/matcher.hpp"

#include <fmt/format.h>

#include "conformance/data/source/count_check.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kSuspectsAtOnce = 250;
constexpr std::size_t kMostDiffering = 1000;

// Removes duplicates: SCAN may return a key twice, and a folder may hold two copies of it.
std::vector<SpooledKey> distinct_keys(ComparedSide& side, std::size_t part) {
  std::vector<SpooledKey> keys = side.spool.part(part);
  const auto is_same = [&](const SpooledKey& a, const SpooledKey& b) {
    if (a.place() != b.place()) {
      return false;
    }
    const bool agrees = a.fingerprint.has_body_of(b.fingerprint) &&
                        compare_expiries(a.fingerprint.expiry, b.fingerprint.expiry,
                                         kDefaultExpiryTolerance) == ExpiryChange::kept;
    side.conflicts +=
        agrees || side.sources[a.fingerprint.from.source]->live() != nullptr ? 0U : 1U;
    return true;
  };
  keys.erase(std::unique(keys.begin(), keys.end(), is_same), keys.end());
  return keys;
}

Lookup from_spool(const ComparedSide& side, const std::string& key, std::uint32_t database,
                  const Fingerprint* fingerprint) {
  if (fingerprint != nullptr && fingerprint->is_value) {
    return {Held::value, side.spool.value_of(key, *fingerprint)};
  }
  const StoredValue place{.database = database, .key = key};
  if (fingerprint != nullptr) {
    return {Held::something_else, place, "a string that is no HyperLogLog, or of another type"};
  }
  return side.is_complete
             ? Lookup{Held::nothing, place}
             : Lookup{Held::unreadable, place, "part of it is out of reach, and may hold them"};
}

class Matcher {
 public:
  Matcher(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
          ComparisonTally& tally, const CompareOptions& options)
      : old_(old_side),
        new_(new_side),
        renames_(renames),
        tally_(tally),
        options_(options),
        count_check_([&tally](const Source& source, const Lookup& lookup) {
          tally.add_uncounted(source.about.name, lookup);
        }) {}

  void run() {
    for (std::size_t part = 0; part < Spool::kParts; ++part) {
      throw_if_interrupted();
      options_.progress->show("Comparing", old_.values * part / Spool::kParts, old_.values,
                              " keys");
      match_part(part);
    }
    examine_queue();
    confirm_differences();
  }

  // An application normally deletes a few keys. Many deletions mean that OLD is being emptied.
  void account_for_deletions(Report& report) {
    const std::uint64_t deleted = tally_.of(KeyStatus::deleted);
    Deployment* server = old_.sources[0]->live();
    if (deleted > 2 + old_.values / 10 ||
        (deleted > 0 && server != nullptr && server->was_flushed())) {
      report.add_gap({fmt::format("{} of {}", counted(deleted, "HyperLogLog"), old_.name()),
                      "it was emptied of them during the comparison, and the new side was not "
                      "seen to have them"});
    }
  }

  // Adds the gaps and the notes of the matching.
  void finish(Report& report) {
    count_check_.finish(report);
    if (out_of_scope_ > 0) {
      report.add_gap(
          {fmt::format("{} of {}", counted(out_of_scope_, "HyperLogLog"), old_.name()),
           "they are in other databases than the one that the new side names; name one of "
           "the old side too, with /N after an address or ?db=N after a file"});
    }
    if (in_several_sources_ > 0) {
      report.add_note(
          fmt::format("The new side has {} in more than one source. Each copy had to be whole.",
                      counted(in_several_sources_, "key")));
    }
  }

  // The options that would pair keys that are missing with keys that are new; empty if none would.
  std::string suggest_renames() {
    const std::uint64_t missing = tally_.of(KeyStatus::missing);
    if (missing < 2 || 2 * tally_.of(KeyStatus::is_new) < missing) {
      return "";
    }
    for (std::size_t part = 0; part < Spool::kParts; ++part) {
      for (const SpooledKey& one : new_.spool.part(part)) {
        if (one.fingerprint.is_value) {
          guesser_.add_new(one.key, one.fingerprint.digest());
        }
      }
    }
    return guesser_.suggestion();
  }

 private:
  struct Suspect {
    /// The key's name in NEW.
    std::string key;
    std::string old_key;
    std::uint32_t old_database = 0;
    std::optional<Fingerprint> old_fingerprint;
    /// Its copies in NEW. There is one, unless several sources have the key.
    std::vector<Fingerprint> new_fingerprints;
    /// Empty until it has been read.
    KeyPair pair;
    /// What OLD held when it was first seen to differ.
    std::optional<Lookup> earlier;
  };
  /// What one source of NEW holds.
  struct Copy {
    Source* source = nullptr;
    Lookup lookup;
  };

  // The database in which a source of NEW should have the keys of a database of OLD; nothing if
  // that source does not cover it. A backup with values in only one database counts as that
  // database.
  [[nodiscard]] std::optional<std::uint32_t> database_in(const Source& source,
                                                         std::uint32_t old_database) const {
    Source& old_source = *old_.sources[0];
    const bool is_one_database =
        old_source.database || (old_source.live() == nullptr && old_.databases.size() == 1);
    const std::uint32_t database = source.database.value_or(old_database);
    return is_one_database || database == old_database ? std::optional(database) : std::nullopt;
  }

  void match_part(std::size_t number) {
    std::vector<SpooledKey> arrived = distinct_keys(new_, number);
    auto first = arrived.begin();
    for (const SpooledKey& before : distinct_keys(old_, number)) {
      first = std::find_if(first, arrived.end(),
                           [&](const auto& one) { return one.key >= before.key; });
      const auto end = std::find_if(first, arrived.end(),
                                    [&](const auto& one) { return one.key != before.key; });
      match(before, {first, end});
    }
    for (const SpooledKey& one : arrived) {
      if (!one.is_paired && one.fingerprint.is_value) {
        match_unpaired(one);
      }
    }
  }

  // Compares a key of OLD with the keys of the same name in NEW, and marks those as paired.
  void match(const SpooledKey& before, std::span<SpooledKey> same_name) {
    const Fingerprint& sent = before.fingerprint;
    if (std::ranges::none_of(new_.sources, [&](const DataSource& one) {
          return database_in(*one, sent.database).has_value();
        })) {
      ++out_of_scope_;
      return;
    }
    const auto is_copy = [&](const SpooledKey& after) {
      return database_in(*new_.sources[after.fingerprint.from.source], sent.database) ==
             after.fingerprint.database;
    };
    const Fingerprint* got = nullptr;
    std::size_t copies = 0;
    for (SpooledKey& after : same_name) {
      if (is_copy(after)) {
        after.is_paired = true;
        got = &after.fingerprint;
        ++copies;
      }
    }
    in_several_sources_ += copies > 1 ? 1 : 0;
    if (copies == 1 && sent.is_sound && got->is_sound && sent.has_body_of(*got)) {
      const KeyDifference same{
          .status = sent.header == got->header ? KeyStatus::identical : KeyStatus::reencoded,
          .expiry = compare_expiries(sent.expiry, got->expiry, options_.expiry_tolerance),
          .has_wrong_cache = got->has_wrong_cache,
          .old_size = sent.size,
          .new_size = got->size};
      if (same.is_harmless()) {
        tally_.count(same);
        check_count(*new_.sources[got->from.source], new_.spool.node_of(*got), before.key, *got);
        return;
      }
    }
    Suspect one{before.key, renames_.old_name(before.key, sent.from.rule), sent.database, sent};
    for (const SpooledKey& after : same_name) {
      if (is_copy(after)) {
        one.new_fingerprints.push_back(after.fingerprint);
      } else {
        one.pair.elsewhere = after.fingerprint.database;
      }
    }
    suspect(std::move(one));
  }

  void check_count(Source& source, const std::string& node, const std::string& key,
                   const Fingerprint& fingerprint) {
    if (source.live() != nullptr) {
      count_check_.offer(source, node, fingerprint.database, key, fingerprint.is_dense());
      count_check_.keep_up();
    }
  }

  void match_unpaired(const SpooledKey& arrived) {
    const Fingerprint& fingerprint = arrived.fingerprint;
    std::string old_key = renames_.likely_old_name(arrived.key);
    if (!is_selected(options_.match, old_key)) {
      return;
    }
    if (fingerprint.is_sound) {
      tally_.count({.status = KeyStatus::is_new, .has_wrong_cache = fingerprint.has_wrong_cache});
      return;
    }
    const bool is_mapped = new_.sources[fingerprint.from.source]->database.has_value();
    const std::uint32_t old_database =
        is_mapped ? old_.sources[0]->database.value_or(fingerprint.database) : fingerprint.database;
    suspect({arrived.key, std::move(old_key), old_database, std::nullopt, {fingerprint}});
  }

  void suspect(Suspect one) {
    queue_.push_back(std::move(one));
    if (queue_.size() == kSuspectsAtOnce) {
      examine_queue();
    }
  }

  // Reads each suspect from one source. An entry is empty if the source does not cover its
  // database.
  std::vector<std::optional<Lookup>> fetch(ComparedSide& side, std::uint32_t number,
                                           std::span<const Suspect> suspects) {
    const bool is_old = &side == &old_;
    Source& source = *side.sources[number];
    std::vector<std::optional<Lookup>> lookups(suspects.size());
    std::map<std::uint32_t, std::pair<std::vector<std::size_t>, std::vector<std::string>>>
        by_database;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      const Suspect& one = suspects[i];
      const std::string& key = is_old ? one.old_key : one.key;
      const std::optional<std::uint32_t> database =
          is_old ? one.old_database : database_in(source, one.old_database);
      const Fingerprint* fingerprint =
          is_old && one.old_fingerprint ? &*one.old_fingerprint : nullptr;
      for (const Fingerprint& copy : one.new_fingerprints) {
        fingerprint = !is_old && copy.from.source == number ? &copy : fingerprint;
      }
      if (database && source.live() == nullptr) {
        lookups[i] = from_spool(side, key, *database, fingerprint);
      } else if (database) {
        by_database[*database].first.push_back(i);
        by_database[*database].second.push_back(key);
      }
    }
    for (const auto& [database, wanted] : by_database) {
      std::vector<Lookup> found = source.live()->look_up(database, wanted.second);
      for (std::size_t i = 0; i < found.size(); ++i) {
        lookups[wanted.first[i]] = std::move(found[i]);
      }
    }
    return lookups;
  }

  // If several sources of NEW have the key, the worst copy decides.
  [[nodiscard]] KeyPair judge(const Suspect& one, const Lookup& old_now,
                              std::vector<Copy> copies) const {
    const auto lacks_it = [](const Copy& copy) { return copy.lookup.held == Held::nothing; };
    const auto may_lack_it = [&](const Copy& copy) {
      return lacks_it(copy) || copy.lookup.held == Held::unreadable;
    };
    if (!std::ranges::all_of(copies, may_lack_it)) {
      std::erase_if(copies, may_lack_it);
    } else if (!std::ranges::all_of(copies, lacks_it)) {
      std::erase_if(copies, lacks_it);
    }
    KeyPair pair{.old_side = old_now, .elsewhere = one.pair.elsewhere};
    for (Copy& copy : copies) {
      pair.difference = judge_copy(one, old_now, copy.lookup);
      pair.new_side = std::move(copy.lookup);
      pair.new_source = copy.source;
      if (!pair.difference.is_harmless()) {
        break;
      }
    }
    if (copies.size() > 1 && pair.new_side.held == Held::nothing) {
      pair.new_side.stored.node.clear();  // it is not known which should have it
    }
    return pair;
  }

  [[nodiscard]] KeyDifference judge_copy(const Suspect& one, const Lookup& old_now,
                                         const Lookup& copy) const {
    const std::int64_t now = unix_milliseconds();
    const std::int64_t tolerance = options_.expiry_tolerance;
    KeyDifference difference = difference_between(old_now, copy, now, tolerance);
    // A busy key is always ahead of its copy, so the copy only has to match an earlier reading.
    if ((!difference.is_harmless() || difference.status == KeyStatus::is_new) && one.earlier &&
        one.earlier->held == Held::value) {
      const KeyDifference with_earlier = difference_between(*one.earlier, copy, now, tolerance);
      difference = with_earlier.is_harmless() ? with_earlier : difference;
    }
    if (one.old_fingerprint &&
        (difference.status == KeyStatus::deleted || difference.status == KeyStatus::is_new)) {
      if (difference.status == KeyStatus::is_new &&
          one.old_fingerprint->has_body_of(fingerprint_of(copy.stored))) {
        difference.status = KeyStatus::identical;  // it was moved meanwhile
      } else {
        difference.status = one.old_fingerprint->expiry.is_before(now + tolerance)
                                ? KeyStatus::expired
                                : KeyStatus::deleted;
      }
    }
    return difference;
  }

  // Counts and removes the suspects that prove harmless, and returns whether NEW changed for any
  // other. NEW is read after OLD, so a write that reaches both sides cannot look lost.
  bool read_and_judge(std::vector<Suspect>& suspects) {
    const Deadline start = Clock::now();
    const std::vector<std::optional<Lookup>> olds = fetch(old_, 0, suspects);
    std::vector<std::vector<Copy>> copies(suspects.size());
    for (std::uint32_t number = 0; number < new_.sources.size(); ++number) {
      std::vector<std::optional<Lookup>> found = fetch(new_, number, suspects);
      for (std::size_t i = 0; i < suspects.size(); ++i) {
        if (std::optional<Lookup>& lookup = found[i]) {
          copies[i].push_back({new_.sources[number].get(), std::move(*lookup)});
        }
      }
    }
    bool is_catching_up = false;
    std::vector<Suspect> left;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      Suspect& one = suspects[i];
      const KeyPair last =
          std::exchange(one.pair, judge(one, olds[i].value_or(Lookup{}), std::move(copies[i])));
      if (one.pair.difference.is_harmless()) {
        settle(one);
        continue;
      }
      is_catching_up =
          is_catching_up || last.new_side.stored.bytes != one.pair.new_side.stored.bytes;
      if (!one.earlier || one.earlier->held != Held::value) {
        one.earlier = olds[i];
      }
      left.push_back(std::move(one));
    }
    const std::uint64_t rate = options_.rate;
    if (rate != 0 && (old_.has_live_source() || new_.has_live_source())) {
      wait_for(-1, 0, start + std::chrono::microseconds(suspects.size() * 1'000'000 / rate));
    }
    suspects = std::move(left);
    return is_catching_up;
  }

  void settle(const Suspect& one) {
    const KeyPair& pair = one.pair;
    const StoredValue& arrived = pair.new_side.stored;
    tally_.add(pair);
    if (pair.difference.status == KeyStatus::missing && one.old_fingerprint) {
      guesser_.add_missing(one.old_key, one.old_fingerprint->digest());
    } else if (pair.difference.has_arrived() && pair.new_source->live() != nullptr) {
      check_count(*pair.new_source, arrived.node, one.key, fingerprint_of(arrived));
    }
  }

  void examine_queue() {
    read_and_judge(queue_);
    std::move(queue_.begin(), queue_.end(), std::back_inserter(differing_));
    queue_.clear();
    if (differing_.size() >= kMostDiffering) {
      confirm_differences();
    }
  }

  // A lagging copy gets two seconds to catch up, and more while it keeps changing. After a thousand
  // keys have failed, waiting could no longer change the verdict.
  void confirm_differences() {
    constexpr std::array kPauses{300, 1700, 2000, 2000, 2000};
    const bool is_live = old_.has_live_source() || new_.has_live_source();
    const bool waits = tally_.findings() + tally_.of(KeyStatus::not_compared) < kMostDiffering;
    for (std::size_t round = 0; is_live && !differing_.empty() && round < kPauses.size(); ++round) {
      pause_for(Duration(waits ? kPauses.at(round) : 0));
      const bool is_catching_up = read_and_judge(differing_);
      if (!waits || (round > 0 && !is_catching_up)) {
        break;
      }
    }
    for (const Suspect& one : std::exchange(differing_, {})) {
      settle(one);
    }
  }

  ComparedSide& old_;
  ComparedSide& new_;
  const Renames& renames_;
  ComparisonTally& tally_;
  const CompareOptions& options_;
  CountCheck count_check_;
  RenameGuesser guesser_;
  /// Keys of OLD in other databases than those that NEW's names give.
  std::uint64_t out_of_scope_ = 0;
  std::uint64_t in_several_sources_ = 0;
  std::vector<Suspect> queue_;
  std::vector<Suspect> differing_;
};

}  // namespace

std::string match_keys(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
                       ComparisonTally& tally, const CompareOptions& options, Report& report) {
  Matcher matcher(old_side, new_side, renames, tally, options);
  std::string suggestion;
  if (report.attempt("Every key",
                     [&] { read_both(old_side, new_side, renames, *options.progress); })) {
    report.attempt("The rest of the keys", [&] {
      matcher.run();
      matcher.account_for_deletions(report);
      suggestion = matcher.suggest_renames();
    });
  }
  matcher.finish(report);
  return suggestion;
}

}  // namespace hllcheck::conformance
