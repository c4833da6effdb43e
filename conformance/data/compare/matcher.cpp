#include "conformance/data/compare/matcher.hpp"

#include <fmt/format.h>

#include "conformance/data/compare/suspects.hpp"
#include "conformance/data/source/count_check.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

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
        }),
        suspects_(old_side, new_side, tally, options, [this](const Suspect& one) { settle(one); }) {
  }

  void run() {
    for (std::size_t part = 0; part < Spool::kParts; ++part) {
      throw_if_interrupted();
      options_.progress->show("Comparing", old_.values * part / Spool::kParts, old_.values,
                              " keys");
      match_part(part);
    }
    suspects_.finish();
  }

  // An application normally deletes a few keys. Many deletions mean that OLD is being emptied.
  void account_for_deletions(Report& report) {
    const std::uint64_t deleted = tally_.of(KeyStatus::deleted);
    Deployment* server = old_.sources[0]->live();
    if (deleted > 2 + old_.values / 10 ||
        (deleted > 0 && server != nullptr && server->was_flushed())) {
      report.add_gap({fmt::format("{} in {}", counted(deleted, "HyperLogLog"), old_.name()),
                      "these keys were deleted from OLD during the comparison, and hllcheck could "
                      "not confirm that NEW has them. Compare NEW with a backup of OLD instead"});
    }
  }

  // Adds the gaps and the notes of the matching.
  void finish(Report& report) {
    count_check_.finish(report);
    if (in_several_sources_ > 0) {
      report.add_note(
          fmt::format("NEW has {} on more than one of its servers or backups. Such a key passes "
                      "only if every copy is intact.",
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
    const auto is_copy = [&](const SpooledKey& after) {
      return new_.sources[after.fingerprint.from.source]->database.value_or(sent.database) ==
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
          .has_wrong_cache = got->has_wrong_cache && sent.header != got->header,
          .old_size = sent.size,
          .new_size = got->size};
      if (same.is_harmless(options_)) {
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
    suspects_.add(std::move(one));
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
    if (fingerprint.is_sound && !fingerprint.has_wrong_cache && !options_.is_exact) {
      tally_.count({.status = KeyStatus::is_new});
      return;
    }
    const bool is_mapped = new_.sources[fingerprint.from.source]->database.has_value();
    const std::uint32_t old_database =
        is_mapped ? old_.sources[0]->database.value_or(fingerprint.database) : fingerprint.database;
    suspects_.add({arrived.key, std::move(old_key), old_database, std::nullopt, {fingerprint}});
  }

  void settle(const Suspect& one) {
    const KeyPair& pair = one.pair;
    const StoredValue& arrived = pair.new_side.stored;
    tally_.add(pair);
    if (pair.difference.status == KeyStatus::missing && one.old_fingerprint) {
      guesser_.add_missing(one.old_key, one.old_fingerprint->digest());
    } else if (pair.difference.has_arrived() && !pair.difference.is_by_count) {
      check_count(*pair.new_source, arrived.node, one.key, fingerprint_of(arrived));
    }
  }

  ComparedSide& old_;
  ComparedSide& new_;
  const Renames& renames_;
  ComparisonTally& tally_;
  const CompareOptions& options_;
  CountCheck count_check_;
  RenameGuesser guesser_;
  std::uint64_t in_several_sources_ = 0;
  Suspects suspects_;
};

}  // namespace

std::string match_keys(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
                       ComparisonTally& tally, const CompareOptions& options, Report& report) {
  Matcher matcher(old_side, new_side, renames, tally, options);
  std::string suggestion;
  if (report.attempt("All keys",
                     [&] { read_both(old_side, new_side, renames, *options.progress); })) {
    report.attempt("The remaining keys", [&] {
      matcher.run();
      matcher.account_for_deletions(report);
      suggestion = matcher.suggest_renames();
    });
  }
  matcher.finish(report);
  return suggestion;
}

}  // namespace hllcheck::conformance
