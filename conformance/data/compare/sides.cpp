#include "conformance/data/compare/sides.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

struct OtherSideFailed : std::exception {};

bool may_share_databases(const Source& one, const Source& other) {
  return !one.database || !other.database || one.database == other.database;
}

// Handles a check before a failover: one side names a primary, and the other names its replicas.
bool narrow_to_replicas(ComparedSide& primary_side, ComparedSide& replica_side) {
  Deployment* cluster =
      primary_side.sources.size() == 1 ? primary_side.sources[0]->live() : nullptr;
  std::vector<Deployment*> replicas;
  bool follows_the_named_one = false;
  for (const DataSource& source : replica_side.sources) {
    Session* primary = cluster != nullptr && source->live() != nullptr
                           ? source->live()->primary_of_entry()
                           : nullptr;
    if (primary == nullptr) {
      return false;
    }
    follows_the_named_one =
        follows_the_named_one || identity_of(*primary, cluster->main_session()) == Identity::same;
    replicas.push_back(source->live());
  }
  if (follows_the_named_one) {
    cluster->restrict_to_primaries_of(replicas);
    std::ranges::for_each(replicas, [](Deployment* one) { one->restrict_to_entry(); });
  }
  return follows_the_named_one;
}

void read_side(ComparedSide& side, const Renames* renames, const std::atomic<bool>& has_failed,
               Progress& progress) {
  for (std::uint32_t number = 0; number < side.sources.size(); ++number) {
    Source& source = *side.sources[number];
    ValueVisitor visitor{[&](const StoredValue& stored) {
      if (has_failed) {
        throw OtherSideFailed();
      }
      ++side.values;
      const std::uint32_t rule = renames != nullptr ? renames->rule_for(stored.key) : 0;
      const Provenance from{number, rule, source.live() == nullptr};
      rule == 0 ? side.spool.add(stored.key, stored, from)
                : side.spool.add(renames->new_name(stored.key, rule), stored, from);
    }};
    if (renames == nullptr) {
      visitor.on_other_key = [&](std::uint32_t database, std::string_view key) {
        side.spool.add_other(key, database, number);
      };
    }
    source.read(visitor, side.reading, progress);
  }
}

void refuse_shared_files(const ComparedSide& old_side, const ComparedSide& new_side) {
  const bool may_share = std::ranges::any_of(new_side.sources, [&](const DataSource& one) {
    return one->live() == nullptr && may_share_databases(*old_side.sources[0], *one);
  });
  for (const std::string& path : old_side.reading.paths) {
    if (may_share && new_side.reading.paths.contains(path)) {
      throw InputError(
          fmt::format("both sides include {}, so the comparison would prove nothing. Use different "
                      "backups for OLD and NEW",
                      path));
    }
  }
}

}  // namespace

ComparedSide::ComparedSide(std::span<const std::string> names, const SourceOptions& options) {
  SourceList list(options, *options.progress);
  for (const std::string& one : names) {
    list.open_one(one);
  }
  sources = std::move(list.sources);
}

std::string ComparedSide::name() const {
  return sources.size() == 1
             ? sources[0]->about.name
             : fmt::format("{} and {} more", sources[0]->about.name, sources.size() - 1);
}

bool ComparedSide::has_live_source() const {
  return std::ranges::any_of(sources, [](const DataSource& one) { return one->live(); });
}

void require_distinct_servers(ComparedSide& old_side, ComparedSide& new_side, Report& report) {
  if (narrow_to_replicas(old_side, new_side) || narrow_to_replicas(new_side, old_side)) {
    report.add_note(
        "One side is a replica of the other side, so hllcheck read each replica and its primary "
        "directly, instead of reading the whole cluster.");
    report.not_tested.emplace_back("The other primaries and replicas of the cluster.");
  }
  drop_repeats(new_side.sources, new_side.reading);
  Source& old_source = *old_side.sources[0];
  for (const DataSource& source : new_side.sources) {
    if (old_source.live() == nullptr || source->live() == nullptr ||
        !may_share_databases(old_source, *source)) {
      continue;
    }
    const Identity identity = old_source.live()->shares_a_node_with(*source->live());
    const std::string both = old_source.about.name + " and " + source->about.name;
    if (identity == Identity::same) {
      throw InputError(both +
                       " connect to the same server, so the comparison would prove nothing. "
                       "Compare two separate servers or clusters, two different databases, or a "
                       "primary and its own replica");
    }
    if (identity == Identity::unknown) {
      report.add_gap(
          {"Whether " + both + " connect to the same server",
           "hllcheck could not identify the servers. If possible, allow the INFO command on both"});
    }
  }
}

// Each server spends half of a scan waiting for us, so both are read in parallel.
void read_both(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
               Progress& progress) {
  std::atomic<bool> has_failed = false;
  Progress quiet(true);
  in_parallel(2, 2, [&](std::size_t index) {
    try {
      index == 0 ? read_side(old_side, &renames, has_failed, progress)
                 : read_side(new_side, nullptr, has_failed, quiet);
    } catch (const OtherSideFailed&) {
      return;
    } catch (const std::exception&) {
      has_failed = true;
      throw;
    }
  });
  refuse_shared_files(old_side, new_side);
  new_side.reading.pattern.clear();  // if nothing there matches, the keys are missing
  old_side.is_complete = gaps_in(old_side.reading).empty();
  new_side.is_complete = gaps_in(new_side.reading).empty();
}

}  // namespace hllcheck::conformance
