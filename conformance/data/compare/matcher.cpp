#include "conformance/data/compare/matcher.hpp"

#include <algorithm>

namespace hllcheck {
namespace {

constexpr std::size_t kSuspectsAtOnce = 250;
constexpr std::size_t kMostDiffering = 1000;

// Of the same key, SCAN may give two readings, and a folder two copies.
std::vector<SpooledKey> distinct_keys(MoveSide& side, std::size_t part) {
  std::vector<SpooledKey> keys = side.spool.part(part);
  const auto is_same = [&](const SpooledKey& a, const SpooledKey& b) {
    if (a.key != b.key || a.print.database != b.print.database) {
      return false;
    }
    const bool agrees = a.print.has_body_of(b.print) &&
                        fate_of_expiry(a.print.expiry, b.print.expiry) == ExpiryFate::kept;
    side.conflicts += agrees || side.source.is_live() ? 0U : 1U;
    return true;
  };
  keys.erase(std::unique(keys.begin(), keys.end(), is_same), keys.end());
  return keys;
}

Lookup from_spool(const MoveSide& side, const std::string& key, std::uint32_t database,
                  const std::optional<Fingerprint>& print) {
  if (print && print->is_value) {
    return {Held::value, side.spool.value_of({key, *print})};
  }
  const StoredValue place{.database = database, .key = key};
  if (print) {
    return {Held::something_else, place, "a string that is no HyperLogLog, or of another type"};
  }
  return side.reading.gaps.empty()
             ? Lookup{Held::nothing, place}
             : Lookup{Held::unreadable, place, "part of it is out of reach, and may hold them"};
}

}  // namespace

void Matcher::run(Progress& progress) {
  for (std::size_t part = 0; part < Spool::kParts; ++part) {
    throw_if_interrupted();
    progress.show("Comparing", old_.values * part / Spool::kParts, old_.values, " keys");
    match_part(part);
  }
  examine_queue();
  confirm_differences();
}

void Matcher::match_part(std::size_t number) {
  const std::vector<SpooledKey> arrived = distinct_keys(new_, number);
  std::vector<bool> is_taken(arrived.size());
  auto first = arrived.begin();
  for (const SpooledKey& before : distinct_keys(old_, number)) {
    first =
        std::find_if(first, arrived.end(), [&](const auto& one) { return one.key >= before.key; });
    const auto end =
        std::find_if(first, arrived.end(), [&](const auto& one) { return one.key != before.key; });
    if (const SpooledKey* after = match(before, {first, end})) {
      is_taken[static_cast<std::size_t>(after - arrived.data())] = true;
    }
  }
  for (std::size_t i = 0; i < arrived.size(); ++i) {
    const Fingerprint& print = arrived[i].print;
    if (is_taken[i] || !print.is_value) {
      continue;
    }
    if (print.is_sound) {
      tally_.count({.fate = Fate::is_new, .has_wrong_cache = print.has_wrong_cache});
    } else {
      const bool is_mapped = old_.source.database && new_.source.database;
      suspect({arrived[i].key, is_mapped ? *old_.source.database : print.database, print.database,
               std::nullopt, print});
    }
  }
}

// If both addresses name a database, those two are compared, whatever their numbers.
const SpooledKey* Matcher::match(const SpooledKey& before, std::span<const SpooledKey> namesakes) {
  const Fingerprint& sent = before.print;
  const std::uint32_t database = new_.source.database.value_or(sent.database);
  if (database != sent.database && !old_.source.database) {
    ++out_of_scope_;
    return nullptr;
  }
  const auto after = std::find_if(namesakes.begin(), namesakes.end(),
                                  [&](const auto& one) { return one.print.database == database; });
  if (after == namesakes.end()) {
    Suspect absent{before.key, sent.database, database, sent};
    if (!namesakes.empty()) {
      absent.pair.elsewhere = namesakes.front().print.database;
    }
    suspect(std::move(absent));
    return nullptr;
  }
  const Fingerprint& got = after->print;
  const KeyDifference same{.fate = sent.header == got.header ? Fate::identical : Fate::respelled,
                           .expiry = fate_of_expiry(sent.expiry, got.expiry),
                           .has_wrong_cache = got.has_wrong_cache};
  if (sent.is_sound && got.is_sound && sent.has_body_of(got) && same.is_harmless()) {
    tally_.count(same);
  } else {
    suspect({before.key, sent.database, database, sent, got});
  }
  return &*after;
}

void Matcher::suspect(Suspect one) {
  queue_.push_back(std::move(one));
  if (queue_.size() == kSuspectsAtOnce) {
    examine_queue();
  }
}

std::vector<Lookup> Matcher::fetch(MoveSide& side, std::span<const Suspect> suspects) {
  const bool is_old = &side == &old_;
  std::vector<Lookup> lookups(suspects.size());
  std::map<std::uint32_t, std::vector<std::size_t>> by_database;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    const Suspect& one = suspects[i];
    const std::uint32_t database = is_old ? one.old_database : one.new_database;
    if (side.source.is_live()) {
      by_database[database].push_back(i);
    } else {
      lookups[i] = from_spool(side, one.key, database, is_old ? one.old_print : one.new_print);
    }
  }
  for (const auto& [database, indexes] : by_database) {
    std::vector<std::string> keys;
    for (const std::size_t index : indexes) {
      keys.push_back(suspects[index].key);
    }
    std::vector<Lookup> found = side.source.look_up(database, keys);
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      lookups[indexes[i]] = std::move(found[i]);
    }
  }
  return lookups;
}

// NEW is read after OLD, so a write that reaches both cannot look lost.
bool Matcher::read_and_judge(std::vector<Suspect>& suspects) {
  const Deadline start = Clock::now();
  std::vector<Lookup> olds = fetch(old_, suspects);
  std::vector<Lookup> news = fetch(new_, suspects);
  const std::int64_t now = unix_milliseconds();
  bool is_catching_up = false;
  std::vector<Suspect> left;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    Suspect& one = suspects[i];
    KeyDifference difference = difference_between(olds[i], news[i], now);
    // A key that is written all the time is always ahead of its copy, which need only catch up.
    if (!difference.is_harmless() && one.earlier && one.earlier->held == Held::value) {
      const KeyDifference with_earlier = difference_between(*one.earlier, news[i], now);
      difference = with_earlier.is_harmless() ? with_earlier : difference;
    }
    if (difference.fate == Fate::deleted && one.old_print &&
        one.old_print->expiry.is_before(now + kExpiryTolerance)) {
      difference.fate = Fate::expired;
    }
    if (difference.is_harmless()) {
      tally_.count(difference);
      continue;
    }
    is_catching_up = is_catching_up || one.pair.new_side.stored.bytes != news[i].stored.bytes;
    if (!one.earlier || one.earlier->held != Held::value) {
      one.earlier = olds[i];
    }
    one.pair = {std::move(olds[i]), std::move(news[i]), difference, one.pair.elsewhere};
    left.push_back(std::move(one));
  }
  if (rate_ != 0 && (old_.source.is_live() || new_.source.is_live())) {
    wait_for(-1, 0, start + std::chrono::microseconds(suspects.size() * 1'000'000 / rate_));
  }
  suspects = std::move(left);
  return is_catching_up;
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
  const bool is_live = old_.source.is_live() || new_.source.is_live();
  const bool waits = tally_.findings() + tally_.of(Fate::not_compared) < kMostDiffering;
  for (std::size_t round = 0; is_live && !differing_.empty() && round < kPauses.size(); ++round) {
    pause_for(Duration(waits ? kPauses.at(round) : 0));
    const bool is_catching_up = read_and_judge(differing_);
    if (!waits || (round > 0 && !is_catching_up)) {
      break;
    }
  }
  for (const Suspect& one : std::exchange(differing_, {})) {
    tally_.add(one.pair);
  }
}

}  // namespace hllcheck
