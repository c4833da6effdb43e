#include "conformance/audit/migration.hpp"

#include <fmt/format.h>

#include <set>

#include "conformance/audit/interpret.hpp"
#include "conformance/audit/workload.hpp"
#include "conformance/scenario/persistence.hpp"
#include "conformance/scenario/replication.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/shrink/shrinker.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

constexpr const char* kMigrationTitle = "Moving the data";

// One way of moving the data, in one direction. Its steps throw Mismatch or Untestable.
class Crossing {
 public:
  Crossing(const Subject& source, const Subject& destination, const Workload& workload,
           Duration timeout)
      : source_(source), destination_(destination), workload_(workload), stage_(timeout) {}

  void by_get_and_set() {
    copy_each_key("GET", [](const std::string& key, const std::string& bytes) {
      return hll::Command{"SET", key, bytes};
    });
  }

  void by_dump_and_restore() {
    copy_each_key("DUMP", [](const std::string& key, const std::string& bytes) {
      return hll::Command{"RESTORE", key, "0", bytes};
    });
  }

  void by_rdb() {
    Client& first = stage_.start(*source_.target, "source");
    perform(first, workload_);
    const Contents before = contents_of(first, workload_);
    require_same(before,
                 contents_of(reload_from_rdb(stage_, first, *destination_.target), workload_));
  }

  // A file in use is a rewritten base, then the commands since.
  void by_aof() {
    Client& first = stage_.start(*source_.target, "source", with_append_only_file());
    perform(first, first_half());
    first.need({"BGREWRITEAOF"});
    if (!stage_.eventually(
            [&] { return first.info("persistence", "aof_rewrite_in_progress") == "0"; })) {
      throw Untestable("the file is never rewritten");
    }
    perform(first, second_half());
    const Contents before = contents_of(first, workload_);
    require_same(before,
                 contents_of(reload_from_aof(stage_, first, *destination_.target), workload_));
  }

  // Half of the data goes in the first synchronisation, and half as commands.
  void by_replication() {
    const ReplicaPair pair = start_pair(stage_, *source_.target, *destination_.target);
    perform(pair.primary, first_half());
    link_up(stage_, pair);
    perform(pair.primary, second_half());
    catch_up(stage_, pair);
    const Contents before = contents_of(pair.primary, workload_);
    require_same(before, contents_of(pair.replica, workload_));
    if (both_show_bytes()) {
      look_for_divergence(pair);
    }
    pair.replica.expect({"SLAVEOF", "NO", "ONE"}, hll::Reply::ok());
    require_same(before, contents_of(pair.replica, workload_));
    pair.replica.expect({"PFADD", "after-the-failover", "a"}, 1);
  }

  /// The smallest case that the primary accepts, and after which the replica holds something else.
  std::optional<Finding> divergence;
  bool diverges_after_errors = false;

 private:
  struct Contents {
    std::vector<hll::Reply> values;
    std::vector<hll::Reply> counts;
  };

  [[nodiscard]] std::span<const Errand> first_half() const {
    return std::span(workload_).first(workload_.size() / 2);
  }
  [[nodiscard]] std::span<const Errand> second_half() const {
    return std::span(workload_).subspan(workload_.size() / 2);
  }
  [[nodiscard]] bool both_show_bytes() const {
    return source_.facts().features.has(Feature::dump) &&
           destination_.facts().features.has(Feature::dump);
  }

  // A count of two keys writes no cache, so looking changes nothing.
  Contents contents_of(Client& client, std::span<const Errand> errands) const {
    return {ask_of_each_key(client, errands,
                            [&](const std::string& key) {
                              return hll::Command{both_show_bytes() ? "GET" : "EXISTS", key};
                            }),
            ask_of_each_key(client, errands, [](const std::string& key) {
              return hll::Command{"PFCOUNT", key, key};
            })};
  }

  // Another spelling or another estimator is a finding of its own, and no fault of the move.
  static std::optional<Contrast> contrast_held(const std::string& key, const hll::Reply& before,
                                               const hll::Reply& now) {
    std::optional<Contrast> contrast = contrast_stored(key, before, now);
    return contrast && contrast->kind != Kind::bytes ? contrast : std::nullopt;
  }

  void require_same(const Contents& before, const Contents& now) const {
    for (std::size_t i = 0; i < before.values.size(); ++i) {
      if (const std::optional<Contrast> contrast =
              contrast_held("k", before.values[i], now.values[i])) {
        const bool is_lost =
            now.values[i].type == hll::Reply::Type::nil || now.values[i] == hll::Reply::integer(0);
        throw Mismatch(Kind::migration, is_lost ? "every key arrives" : contrast->expected,
                       is_lost ? "keys are missing, and there is no error" : contrast->actual);
      }
      if (before.counts[i] != now.counts[i] && (!both_show_bytes() || now.counts[i].is_error())) {
        throw Mismatch(Kind::migration, "a count of " + show(before.counts[i]),
                       show(now.counts[i]));
      }
    }
  }

  void copy_each_key(const char* reading,
                     hll::Command (*writing)(const std::string&, const std::string&)) {
    Client& first = stage_.start(*source_.target, "source");
    Client& second = stage_.start(*destination_.target, "destination");
    perform(first, workload_);
    const std::vector<hll::Reply> read =
        ask_of_each_key(first, workload_, [&](const std::string& key) {
          return hll::Command{reading, key};
        });
    auto next = read.begin();
    const std::vector<hll::Reply> written =
        ask_of_each_key(second, workload_, [&](const std::string& key) {
          const hll::Reply& bytes = *next++;
          return bytes.type == hll::Reply::Type::nil ? hll::Command{"DEL", key}
                                                     : writing(key, bytes.text);
        });
    for (const std::vector<hll::Reply>* replies : {&read, &written}) {
      for (const hll::Reply& reply : *replies) {
        if (reply.is_error()) {
          throw Mismatch(Kind::migration, "every key arrives",
                         fmt::format("{} gets {}", replies == &read ? reading : writing("", "")[0],
                                     show(reply)));
        }
      }
    }
    require_same(contents_of(first, workload_), contents_of(second, workload_));
  }

  void look_for_divergence(ReplicaPair pair) {
    const Workload errands = malformed_workload(*source_.profile, *destination_.profile);
    const std::vector<bool> erred = perform(pair.primary, errands);
    catch_up(stage_, pair);
    const auto get = [](const std::string& key) { return hll::Command{"GET", key}; };
    const std::vector<hll::Reply> primary = ask_of_each_key(pair.primary, errands, get);
    const std::vector<hll::Reply> replica = ask_of_each_key(pair.replica, errands, get);
    for (std::size_t errand = 0, at = 0; errand < errands.size(); ++errand) {
      const Case& source = errands[errand].source;
      for (const std::string& key : errands[errand].keys) {
        const std::optional<Contrast> contrast =
            contrast_held(key.substr(key.rfind(':') + 1), primary[at], replica[at]);
        ++at;
        diverges_after_errors = diverges_after_errors || (contrast && erred[errand]);
        if (contrast && !erred[errand] &&
            (!divergence || weight_of(source) < weight_of(divergence->shown_by.content))) {
          divergence = Finding{.signature = {Kind::migration},
                               .severity = Severity::info,
                               .expected = {"the primary", contrast->expected},
                               .actual = {"the replica", contrast->actual},
                               .shown_by = {source},
                               .step = source.steps.size() - 1};
        }
      }
    }
  }

  const Subject& source_;
  const Subject& destination_;
  const Workload& workload_;
  Stage stage_;
};

struct Way {
  const char* id;
  const char* title;
  void (Crossing::*cross)();
};
constexpr auto kWays = std::to_array<Way>({
    {"get-set", "GET and SET", &Crossing::by_get_and_set},
    {"dump-restore", "DUMP and RESTORE", &Crossing::by_dump_and_restore},
    {"rdb", "loading the RDB file", &Crossing::by_rdb},
    {"aof", "loading the AOF", &Crossing::by_aof},
    {"replication", "replication and failover", &Crossing::by_replication},
});

struct Passage {
  std::string result = "works";
  std::string obstacle;
  std::optional<Finding> failure;
  std::optional<Finding> divergence;
  bool diverges_after_errors = false;
};

Passage cross(const Way& way, const Subject& source, const Subject& destination,
              const Workload& workload, Duration timeout) {
  Crossing crossing(source, destination, workload, timeout);
  try {
    (crossing.*way.cross)();
    return {"works", "", std::nullopt, std::move(crossing.divergence),
            crossing.diverges_after_errors};
  } catch (const Mismatch& mismatch) {
    Finding finding = finding_from(mismatch, destination.facts().name);
    finding.signature = {Kind::migration};
    return {"fails", "", std::move(finding)};
  } catch (const CheckError& error) {
    return {"not tested", error.what()};
  }
}

void report_passage(Report& report, const Way& way, bool is_forward, Passage passage) {
  const std::string id = fmt::format("migration.{}.{}", is_forward ? "forward" : "back", way.id);
  if (std::optional<Finding>& finding = passage.failure) {
    finding->given_id = id;
    finding->title = fmt::format(fmt::runtime(is_forward ? "You cannot move to TO by {}"
                                                         : "You cannot roll back to FROM by {}"),
                                 way.title);
    finding->severity = is_forward ? Severity::high : Severity::info;
    finding->change = is_forward ? std::optional(Change::breaks) : std::nullopt;
    (is_forward ? report.findings : report.warnings).push_back(std::move(*finding));
  }
  if (std::optional<Finding>& finding = passage.divergence) {
    finding->given_id = id + ".replica-diverges";
    finding->title = fmt::format("A malformed value makes {} as a replica of {} diverge silently",
                                 is_forward ? "TO" : "FROM", is_forward ? "FROM" : "TO");
    report.warnings.push_back(std::move(*finding));
  }
  if (passage.diverges_after_errors && is_forward) {
    report.notes.emplace_back(
        "What a PFADD adds before it fails on a malformed value does not reach a replica.");
  }
}

Answer direction_answer(const Table& table, std::size_t column) {
  std::map<std::string, std::vector<std::string>> ways;
  for (const std::vector<std::string>& row : table.rows) {
    ways[row[column]].push_back(row[0]);
  }
  const bool all_work = ways["works"].size() == table.rows.size();
  const char* otherwise = all_work ? "works" : "unknown";
  return {column == 1 ? "forward" : "back", column == 1 ? "Moving forward" : "Rolling back",
          ways["fails"].empty() ? otherwise : "fails",
          all_work ? "in all five ways"
                   : (ways["works"].empty() ? "no way was seen to work"
                                            : "works by " + joined(ways["works"], ", ")),
          all_work};
}

}  // namespace

Report try_migration(const Bench& bench, std::uint64_t seed) {
  const std::vector<Subject>& subjects = bench.subjects();
  const Workload workload = valid_workload(seed, *subjects[kFrom].target, *subjects[kTo].target);
  std::vector<Passage> passages(2 * kWays.size());
  // A replica that fails waits a second before it tries again, so those go first.
  in_parallel(passages.size(), 3, [&](std::size_t task) {
    const std::size_t at = passages.size() - 1 - task;
    // A failure counts only if it happens again on fresh servers.
    for (int tries = 0; tries == 0 || (tries == 1 && passages[at].failure); ++tries) {
      passages[at] =
          cross(kWays[at / 2], subjects[at % 2], subjects[1 - at % 2], workload, bench.timeout());
    }
  });

  Report report;
  Table table{kMigrationTitle, {"by", "FROM to TO", "TO to FROM"}};
  std::map<std::string, std::set<std::string>> gaps;
  for (std::size_t at = 0; at < passages.size(); ++at) {
    const Way& way = kWays[at / 2];
    if (at % 2 == 0) {
      table.rows.push_back({way.title});
    }
    table.rows.back().push_back(passages[at].result);
    if (!passages[at].obstacle.empty()) {
      gaps[passages[at].obstacle].insert(way.title);
    }
    report_passage(report, way, at % 2 == 0, std::move(passages[at]));
  }
  for (const auto& [why, ways] : gaps) {
    report.not_tested.push_back(fmt::format(
        "Moving the data by {}: {}.", joined(std::vector(ways.begin(), ways.end()), ", "), why));
  }
  report.verdict = {direction_answer(table, 1), direction_answer(table, 2)};
  report.tables = {std::move(table)};
  return report;
}

Json migration_json(const Report& report) {
  Json json = Json::object();
  for (const Table& table : report.tables) {
    for (std::size_t way = 0; table.title == kMigrationTitle && way < kWays.size(); ++way) {
      json[kWays[way].id] = {{"forward", table.rows[way][1]}, {"back", table.rows[way][2]}};
    }
  }
  return json;
}

}  // namespace hllcheck
