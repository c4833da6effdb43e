#include "conformance/audit/migration/transfer.hpp"

#include <fmt/format.h>

#include "harness/fixture/persistence.hpp"
#include "harness/fixture/replication.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck::conformance {
namespace {

// One way of moving the data, in one direction.
class Transfer {
 public:
  Transfer(const Subject& source, const Subject& destination, const Samples& samples,
           Fixture& fixture)
      : source_(source), destination_(destination), samples_(samples), fixture_(fixture) {}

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
    Client& first = fixture_.start(*source_.target, "source");
    perform(first, samples_);
    const Contents before = contents_of(first, samples_);
    require_same(before,
                 contents_of(reload_from_rdb(fixture_, first, *destination_.target), samples_));
  }

  // A file in use is a rewritten base, then the commands since.
  void by_aof() {
    Client& first = fixture_.start(*source_.target, "source", with_append_only_file());
    perform(first, first_half());
    first.need({"BGREWRITEAOF"});
    if (!fixture_.eventually(
            [&] { return first.info("persistence", "aof_rewrite_in_progress") == "0"; })) {
      throw CheckError("the file is never rewritten");
    }
    perform(first, second_half());
    const Contents before = contents_of(first, samples_);
    require_same(before,
                 contents_of(reload_from_aof(fixture_, first, *destination_.target), samples_));
  }

  // Half of the data goes in the first synchronisation, and half as commands.
  void by_replication() {
    const ReplicaPair pair = start_pair(fixture_, *source_.target, *destination_.target);
    perform(pair.primary, first_half());
    link_up(fixture_, pair);
    perform(pair.primary, second_half());
    catch_up(fixture_, pair);
    const Contents before = contents_of(pair.primary, samples_);
    require_same(before, contents_of(pair.replica, samples_));
    if (both_show_bytes()) {
      look_for_divergence(pair);
    }
    pair.replica.expect({"SLAVEOF", "NO", "ONE"}, hll::Reply::ok());
    require_same(before, contents_of(pair.replica, samples_));
    pair.replica.expect({"PFADD", "after-the-failover", "a"}, 1);
  }

  Divergence divergence;

 private:
  struct Contents {
    std::vector<hll::Reply> values;
    std::vector<hll::Reply> counts;
  };

  [[nodiscard]] std::span<const Sample> first_half() const {
    return std::span(samples_).first(samples_.size() / 2);
  }
  [[nodiscard]] std::span<const Sample> second_half() const {
    return std::span(samples_).subspan(samples_.size() / 2);
  }
  [[nodiscard]] bool both_show_bytes() const {
    return source_.facts().features.has(Feature::dump) &&
           destination_.facts().features.has(Feature::dump);
  }

  // A count of two keys writes no cache, so looking changes nothing.
  Contents contents_of(Client& client, std::span<const Sample> items) const {
    return {ask_of_each_key(client, items,
                            [&](const std::string& key) {
                              return hll::Command{both_show_bytes() ? "GET" : "EXISTS", key};
                            }),
            ask_of_each_key(client, items, [](const std::string& key) {
              return hll::Command{"PFCOUNT", key, key};
            })};
  }

  // Another spelling or another estimator is a finding of its own, and no bug of the upgrade.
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
      fixture_.count_comparison();
    }
  }

  void copy_each_key(const char* reading,
                     hll::Command (*writing)(const std::string&, const std::string&)) {
    Client& first = fixture_.start(*source_.target, "source");
    Client& second = fixture_.start(*destination_.target, "destination");
    perform(first, samples_);
    const std::vector<hll::Reply> read =
        ask_of_each_key(first, samples_, [&](const std::string& key) {
          return hll::Command{reading, key};
        });
    auto next = read.begin();
    const std::vector<hll::Reply> written =
        ask_of_each_key(second, samples_, [&](const std::string& key) {
          const hll::Reply& bytes = *next++;
          return bytes.type == hll::Reply::Type::nil ? hll::Command{"DEL", key}
                                                     : writing(key, bytes.text);
        });
    for (const std::vector<hll::Reply>* replies : {&read, &written}) {
      for (const hll::Reply& reply : *replies) {
        if (is_refusal_to_serve(reply)) {
          throw CheckError("a step of it gets " + show(reply));
        }
        if (reply.is_error()) {
          throw Mismatch(Kind::migration, "every key arrives",
                         fmt::format("{} gets {}", replies == &read ? reading : writing("", "")[0],
                                     show(reply)));
        }
      }
    }
    require_same(contents_of(first, samples_), contents_of(second, samples_));
  }

  void look_for_divergence(ReplicaPair pair) {
    const Samples items = malformed_samples(*source_.profile, *destination_.profile);
    const std::vector<bool> erred = perform(pair.primary, items);
    catch_up(fixture_, pair);
    const auto get = [](const std::string& key) { return hll::Command{"GET", key}; };
    const std::vector<hll::Reply> primary = ask_of_each_key(pair.primary, items, get);
    const std::vector<hll::Reply> replica = ask_of_each_key(pair.replica, items, get);
    for (std::size_t item = 0, at = 0; item < items.size(); ++item) {
      const Case& source = items[item].source;
      for (const std::string& key : items[item].keys) {
        const std::optional<Contrast> contrast =
            contrast_held(key.substr(key.rfind(':') + 1), primary[at], replica[at]);
        ++at;
        divergence.after_errors = divergence.after_errors || (contrast && erred[item]);
        if (contrast && !erred[item] &&
            (!divergence.shown_by || weight_of(source) < weight_of(*divergence.shown_by))) {
          divergence = {source, contrast->expected, contrast->actual, divergence.after_errors};
        }
      }
    }
  }

  const Subject& source_;
  const Subject& destination_;
  const Samples& samples_;
  Fixture& fixture_;
};

template <void (Transfer::*kMethod)()>
Divergence transfer_by(const Subject& source, const Subject& destination, const Samples& samples,
                       Fixture& fixture) {
  Transfer transfer(source, destination, samples, fixture);
  (transfer.*kMethod)();
  return transfer.divergence;
}

}  // namespace

std::span<const Way> ways_to_move() {
  static constexpr auto kWays = std::to_array<Way>({
      {"get-set", "GET and SET", transfer_by<&Transfer::by_get_and_set>},
      {"dump-restore", "DUMP and RESTORE", transfer_by<&Transfer::by_dump_and_restore>},
      {"rdb", "loading the RDB file", transfer_by<&Transfer::by_rdb>},
      {"aof", "loading the AOF", transfer_by<&Transfer::by_aof>},
      {"replication", "replication and failover", transfer_by<&Transfer::by_replication>, true},
  });
  return kWays;
}

}  // namespace hllcheck::conformance
