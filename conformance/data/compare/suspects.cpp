#include "conformance/data/compare/suspects.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kSuspectsAtOnce = 250;
constexpr std::size_t kMostDiffering = 1000;

Lookup from_spool(const ComparedSide& side, const std::string& key, std::uint32_t database,
                  const Fingerprint* fingerprint) {
  if (fingerprint != nullptr && fingerprint->is_value) {
    return {Held::value, side.spool.value_of(key, *fingerprint)};
  }
  const StoredValue place{.database = database, .key = key};
  if (fingerprint != nullptr) {
    return {Held::something_else, place, "a key that is not a HyperLogLog"};
  }
  return side.is_complete
             ? Lookup{Held::nothing, place}
             : Lookup{Held::unreadable, place,
                      "the keys may be in a part of the backup that could not be read"};
}

}  // namespace

void Suspects::add(Suspect one) {
  queue_.push_back(std::move(one));
  if (queue_.size() == kSuspectsAtOnce) {
    examine_queue();
  }
}

void Suspects::finish() {
  examine_queue();
  confirm_differences();
}

// Reads each suspect from one source. If a source of NEW names a database, every key is looked up
// in that database.
std::vector<Lookup> Suspects::fetch(ComparedSide& side, std::uint32_t number,
                                    std::span<const Suspect> suspects) {
  const bool is_old = &side == &old_;
  Source& source = *side.sources[number];
  std::vector<Lookup> lookups(suspects.size());
  std::map<std::uint32_t, std::pair<std::vector<std::size_t>, std::vector<std::string>>>
      by_database;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    const Suspect& one = suspects[i];
    const std::string& key = is_old ? one.old_key : one.key;
    const std::uint32_t database = source.database.value_or(one.old_database);
    const Fingerprint* fingerprint =
        is_old && one.old_fingerprint ? &*one.old_fingerprint : nullptr;
    for (const Fingerprint& copy : one.new_fingerprints) {
      fingerprint = !is_old && copy.from.source == number ? &copy : fingerprint;
    }
    if (source.live() == nullptr) {
      lookups[i] = from_spool(side, key, database, fingerprint);
    } else {
      by_database[database].first.push_back(i);
      by_database[database].second.push_back(key);
    }
  }
  for (const auto& [database, wanted] : by_database) {
    std::vector<Lookup> found = source.live()->look_up(
        database, wanted.second, is_old ? Counting::not_asked : Counting::only_if_hidden);
    for (std::size_t i = 0; i < found.size(); ++i) {
      lookups[wanted.first[i]] = std::move(found[i]);
    }
  }
  return lookups;
}

// If several sources of NEW have the key, the worst copy decides.
KeyPair Suspects::judge(const Suspect& one, const Lookup& old_now, std::vector<Copy> copies) const {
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
    if (!pair.difference.is_harmless(options_)) {
      break;
    }
  }
  if (copies.size() > 1 && pair.new_side.held == Held::nothing) {
    pair.new_side.stored.node.clear();  // it is not known which source should have the key
  }
  return pair;
}

KeyDifference Suspects::judge_copy(const Suspect& one, const Lookup& old_now,
                                   const Lookup& copy) const {
  const std::int64_t now = unix_milliseconds();
  const std::int64_t tolerance = options_.expiry_tolerance;
  KeyDifference difference = difference_between(old_now, copy, now, tolerance);
  // A busy key is always ahead of its copy, so the copy only has to match an earlier reading.
  if ((!difference.is_harmless(options_) || difference.status == KeyStatus::is_new) &&
      one.earlier && one.earlier->held == Held::value) {
    const KeyDifference with_earlier = difference_between(*one.earlier, copy, now, tolerance);
    difference = with_earlier.is_harmless(options_) ? with_earlier : difference;
  }
  if (one.old_fingerprint &&
      (difference.status == KeyStatus::deleted || difference.status == KeyStatus::is_new)) {
    if (difference.status == KeyStatus::is_new &&
        one.old_fingerprint->has_body_of(fingerprint_of(copy.stored))) {
      difference.status = KeyStatus::identical;  // it was moved during the comparison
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
bool Suspects::read_and_judge(std::vector<Suspect>& suspects) {
  const Deadline start = Clock::now();
  const std::vector<Lookup> olds = fetch(old_, 0, suspects);
  std::vector<std::vector<Copy>> copies(suspects.size());
  for (std::uint32_t number = 0; number < new_.sources.size(); ++number) {
    std::vector<Lookup> found = fetch(new_, number, suspects);
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      copies[i].push_back({new_.sources[number].get(), std::move(found[i])});
    }
  }
  bool is_catching_up = false;
  std::vector<Suspect> left;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    Suspect& one = suspects[i];
    const KeyPair last = std::exchange(one.pair, judge(one, olds[i], std::move(copies[i])));
    if (one.pair.difference.is_harmless(options_)) {
      settle_(one);
      continue;
    }
    is_catching_up = is_catching_up || last.new_side.stored.bytes != one.pair.new_side.stored.bytes;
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

void Suspects::examine_queue() {
  read_and_judge(queue_);
  std::move(queue_.begin(), queue_.end(), std::back_inserter(differing_));
  queue_.clear();
  if (differing_.size() >= kMostDiffering) {
    confirm_differences();
  }
}

// A lagging copy gets two seconds to catch up, and more while it keeps changing. After a thousand
// keys have failed, waiting could no longer change the verdict.
void Suspects::confirm_differences() {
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
    settle_(one);
  }
}

}  // namespace hllcheck::conformance
