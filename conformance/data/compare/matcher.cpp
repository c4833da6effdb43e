#include "conformance/data/compare/matcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/data/value/pattern.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kSuspectsAtOnce = 250;
constexpr std::size_t kMostDiffering = 1000;

// Of the same key, SCAN may give two readings, and a folder two copies.
std::vector<SpooledKey> distinct_keys(MoveSide& side, std::size_t part) {
  std::vector<SpooledKey> keys = side.spool.part(part);
  const auto is_same = [&](const SpooledKey& a, const SpooledKey& b) {
    if (a.place() != b.place()) {
      return false;
    }
    const bool agrees =
        a.print.has_body_of(b.print) &&
        fate_of_expiry(a.print.expiry, b.print.expiry, kDefaultExpiryTolerance) == ExpiryFate::kept;
    side.conflicts += agrees || side.sources[a.print.from.source]->live() != nullptr ? 0U : 1U;
    return true;
  };
  keys.erase(std::unique(keys.begin(), keys.end(), is_same), keys.end());
  return keys;
}

Lookup from_spool(const MoveSide& side, const std::string& key, std::uint32_t database,
                  const Fingerprint* print) {
  if (print != nullptr && print->is_value) {
    return {Held::value, side.spool.value_of(key, *print)};
  }
  const StoredValue place{.database = database, .key = key};
  if (print != nullptr) {
    return {Held::something_else, place, "a string that is no HyperLogLog, or of another type"};
  }
  return side.is_complete
             ? Lookup{Held::nothing, place}
             : Lookup{Held::unreadable, place, "part of it is out of reach, and may hold them"};
}

}  // namespace

Matcher::Matcher(MoveSide& old_side, MoveSide& new_side, const Renames& renames, MoveTally& tally,
                 const CompareOptions& options)
    : old_(old_side),
      new_(new_side),
      renames_(renames),
      tally_(tally),
      options_(options),
      count_check_([&tally](const Source& source, const Lookup& lookup) {
        tally.add_uncounted(source.about.name, lookup);
      }) {}

void Matcher::run(Progress& progress) {
  for (std::size_t part = 0; part < Spool::kParts; ++part) {
    throw_if_interrupted();
    progress.show("Comparing", old_.values * part / Spool::kParts, old_.values, " keys");
    match_part(part);
  }
  examine_queue();
  confirm_differences();
}

// A backup whose values are all in one database stands for that one.
std::optional<std::uint32_t> Matcher::database_in(const Source& source,
                                                  std::uint32_t old_database) const {
  Source& old_source = *old_.sources[0];
  const bool is_one_database =
      old_source.database || (old_source.live() == nullptr && old_.databases.size() == 1);
  const std::uint32_t database = source.database.value_or(old_database);
  return is_one_database || database == old_database ? std::optional(database) : std::nullopt;
}

void Matcher::match_part(std::size_t number) {
  std::vector<SpooledKey> arrived = distinct_keys(new_, number);
  auto first = arrived.begin();
  for (const SpooledKey& before : distinct_keys(old_, number)) {
    first =
        std::find_if(first, arrived.end(), [&](const auto& one) { return one.key >= before.key; });
    const auto end =
        std::find_if(first, arrived.end(), [&](const auto& one) { return one.key != before.key; });
    match(before, {first, end});
  }
  for (const SpooledKey& one : arrived) {
    if (!one.is_paired && one.print.is_value) {
      match_unpaired(one);
    }
  }
}

void Matcher::match(const SpooledKey& before, std::span<SpooledKey> namesakes) {
  const Fingerprint& sent = before.print;
  if (std::ranges::none_of(new_.sources, [&](const DataSource& one) {
        return database_in(*one, sent.database).has_value();
      })) {
    ++out_of_scope_;
    return;
  }
  const Fingerprint* got = nullptr;
  std::size_t copies = 0;
  for (SpooledKey& after : namesakes) {
    if (database_in(*new_.sources[after.print.from.source], sent.database) ==
        after.print.database) {
      after.is_paired = true;
      got = &after.print;
      ++copies;
    }
  }
  in_several_sources_ += copies > 1 ? 1 : 0;
  if (copies == 1 && sent.is_sound && got->is_sound && sent.has_body_of(*got)) {
    const KeyDifference same{
        .fate = sent.header == got->header ? Fate::identical : Fate::respelled,
        .expiry = fate_of_expiry(sent.expiry, got->expiry, options_.expiry_tolerance),
        .has_wrong_cache = got->has_wrong_cache,
        .old_size = sent.size,
        .new_size = got->size};
    if (same.is_harmless()) {
      tally_.count(same);
      if (Source& source = *new_.sources[got->from.source]; source.live() != nullptr) {
        count_check_.offer(source, new_.spool.node_of(*got), got->database, before.key,
                           got->is_dense());
        count_check_.keep_up();
      }
      return;
    }
  }
  Suspect one{before.key, renames_.old_name(before.key, sent.from.rule), sent.database, sent};
  for (const SpooledKey& after : namesakes) {
    if (database_in(*new_.sources[after.print.from.source], sent.database) ==
        after.print.database) {
      one.new_prints.push_back(after.print);
    } else {
      one.pair.elsewhere = after.print.database;
    }
  }
  suspect(std::move(one));
}

void Matcher::match_unpaired(const SpooledKey& arrived) {
  const Fingerprint& print = arrived.print;
  std::string old_key = renames_.likely_old_name(arrived.key);
  if (!is_selected(options_.source.match, old_key)) {
    return;
  }
  if (print.is_sound) {
    tally_.count({.fate = Fate::is_new, .has_wrong_cache = print.has_wrong_cache});
    return;
  }
  const bool is_mapped = new_.sources[print.from.source]->database.has_value();
  const std::uint32_t old_database =
      is_mapped ? old_.sources[0]->database.value_or(print.database) : print.database;
  suspect({arrived.key, std::move(old_key), old_database, std::nullopt, {print}});
}

void Matcher::suspect(Suspect one) {
  queue_.push_back(std::move(one));
  if (queue_.size() == kSuspectsAtOnce) {
    examine_queue();
  }
}

std::vector<std::optional<Lookup>> Matcher::fetch(MoveSide& side, std::uint32_t number,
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
    const Fingerprint* print = is_old && one.old_print ? &*one.old_print : nullptr;
    for (const Fingerprint& copy : one.new_prints) {
      print = !is_old && copy.from.source == number ? &copy : print;
    }
    if (database && source.live() == nullptr) {
      lookups[i] = from_spool(side, key, *database, print);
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

KeyDifference Matcher::judge_copy(const Suspect& one, const Lookup& old_now,
                                  const Lookup& copy) const {
  const std::int64_t now = unix_milliseconds();
  const std::int64_t tolerance = options_.expiry_tolerance;
  KeyDifference difference = difference_between(old_now, copy, now, tolerance);
  // A key that is written all the time is always ahead of its copy, which need only catch up.
  if ((!difference.is_harmless() || difference.fate == Fate::is_new) && one.earlier &&
      one.earlier->held == Held::value) {
    const KeyDifference with_earlier = difference_between(*one.earlier, copy, now, tolerance);
    difference = with_earlier.is_harmless() ? with_earlier : difference;
  }
  if (one.old_print && (difference.fate == Fate::deleted || difference.fate == Fate::is_new)) {
    if (difference.fate == Fate::is_new && one.old_print->is_print_of(copy.stored)) {
      difference.fate = Fate::identical;  // it was moved meanwhile
    } else {
      difference.fate =
          one.old_print->expiry.is_before(now + tolerance) ? Fate::expired : Fate::deleted;
    }
  }
  return difference;
}

KeyPair Matcher::judge(const Suspect& one, const Lookup& old_now, std::vector<Copy> copies) const {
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

// NEW is read after OLD, so a write that reaches both cannot look lost.
bool Matcher::read_and_judge(std::vector<Suspect>& suspects) {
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
    is_catching_up = is_catching_up || last.new_side.stored.bytes != one.pair.new_side.stored.bytes;
    if (!one.earlier || one.earlier->held != Held::value) {
      one.earlier = olds[i];
    }
    left.push_back(std::move(one));
  }
  const std::uint64_t rate = options_.source.rate;
  if (rate != 0 && (old_.has_live_source() || new_.has_live_source())) {
    wait_for(-1, 0, start + std::chrono::microseconds(suspects.size() * 1'000'000 / rate));
  }
  suspects = std::move(left);
  return is_catching_up;
}

void Matcher::settle(const Suspect& one) {
  const KeyPair& pair = one.pair;
  const StoredValue& arrived = pair.new_side.stored;
  tally_.add(pair);
  if (pair.difference.fate == Fate::missing && one.old_print) {
    guesser_.add_missing(one.old_key, one.old_print->digest());
  } else if (pair.difference.has_arrived() && pair.new_source->live() != nullptr) {
    count_check_.offer(*pair.new_source, arrived.node, arrived.database, one.key,
                       fingerprint_of(arrived).is_dense());
    count_check_.keep_up();
  }
}

void Matcher::examine_queue() {
  read_and_judge(queue_);
  std::move(queue_.begin(), queue_.end(), std::back_inserter(differing_));
  queue_.clear();
  if (differing_.size() >= kMostDiffering) {
    confirm_differences();
  }
}

// A copy that lags gets two seconds, and more while it is seen to catch up. Once a thousand keys
// have failed to, waiting could not change the answer.
void Matcher::confirm_differences() {
  constexpr std::array kPauses{300, 1700, 2000, 2000, 2000};
  const bool is_live = old_.has_live_source() || new_.has_live_source();
  const bool waits = tally_.findings() + tally_.of(Fate::not_compared) < kMostDiffering;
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

std::string Matcher::suggest_renames() {
  const std::uint64_t missing = tally_.of(Fate::missing);
  if (missing < 2 || 2 * tally_.of(Fate::is_new) < missing) {
    return "";
  }
  for (std::size_t part = 0; part < Spool::kParts; ++part) {
    for (const SpooledKey& one : new_.spool.part(part)) {
      if (one.print.is_value) {
        guesser_.add_new(one.key, one.print.digest());
      }
    }
  }
  return guesser_.suggestion();
}

void Matcher::finish(Report& report) {
  count_check_.finish(report);
  if (out_of_scope_ > 0) {
    report.add_gap({fmt::format("{} of {}", counted(out_of_scope_, "HyperLogLog"), old_.name()),
                    "they are in other databases than the one that the new side names; name one of "
                    "the old side too, with /N after an address or ?db=N after a file"});
  }
  if (in_several_sources_ > 0) {
    report.add_note(
        fmt::format("The new side has {} in more than one source. Each copy had to be whole.",
                    counted(in_several_sources_, "key")));
  }
}

}  // namespace hllcheck::conformance
