#include "conformance/audit/migration/migration.hpp"
#include "harness/fixture/persistence.hpp"
#include "harness/fixture/replication.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck::conformance {
namespace {

using SampleSpan = std::span<const MigrationSample>;

void require_no_refusal(const hll::Reply& reply) {
  if (is_refusal_to_serve(reply)) {
    throw CheckError("a server refused a command with " + show(reply));
  }
}

// Returns, for each sample, whether the server answered any of its commands with an error.
std::vector<bool> run_samples(Client& client, SampleSpan samples) {
  std::vector<hll::Command> commands;
  for (const MigrationSample& sample : samples) {
    for (const std::string& key : sample.keys) {
      client.key(key);
    }
    for (const hll::Command& command : sample.commands) {
      commands.push_back(with_key_prefix(command, client.host().key_prefix()));
    }
  }
  const std::vector<hll::Reply> replies = client.ask_all(commands);
  std::ranges::for_each(replies, require_no_refusal);
  auto reply = replies.begin();
  return mapped(samples, [&](const MigrationSample& sample) {
    const auto first = std::exchange(reply, reply + std::ssize(sample.commands));
    return std::any_of(first, reply, std::mem_fn(&hll::Reply::is_error));
  });
}

std::vector<hll::Reply> ask_for_each_key(
    Client& client, SampleSpan samples,
    const std::function<hll::Command(const std::string& key)>& command_for) {
  std::vector<hll::Command> commands;
  for (const MigrationSample& sample : samples) {
    for (const std::string& key : sample.keys) {
      commands.push_back(command_for(client.key(key)));
    }
  }
  return client.ask_all(commands);
}

std::vector<hll::Reply> read_each_key(Client& client, SampleSpan samples, const char* command) {
  return ask_for_each_key(client, samples, [&](const std::string& key) {
    return hll::Command{command, key};
  });
}

bool both_show_bytes(const Transfer& transfer) {
  return transfer.source.facts().features.has(Feature::dump) &&
         transfer.destination.facts().features.has(Feature::dump);
}

struct KeyContents {
  std::vector<hll::Reply> values;
  std::vector<hll::Reply> counts;
};

// PFCOUNT of two keys writes no cached count, so reading the contents does not change them.
KeyContents contents_of(Client& client, const Transfer& transfer) {
  const auto counting = [](const std::string& key) { return hll::Command{"PFCOUNT", key, key}; };
  return {read_each_key(client, transfer.samples, both_show_bytes(transfer) ? "GET" : "EXISTS"),
          ask_for_each_key(client, transfer.samples, counting)};
}

// The same set in different bytes is reported by the cases, and is not a failed migration.
std::optional<Contrast> contrast_of_sets(const std::string& key, const hll::Reply& before,
                                         const hll::Reply& now) {
  std::optional<Contrast> contrast = contrast_stored(key, before, now);
  return contrast && contrast->kind != Kind::bytes ? contrast : std::nullopt;
}

void require_arrival(const KeyContents& before, Client& destination, const Transfer& transfer) {
  const KeyContents now = contents_of(destination, transfer);
  for (std::size_t i = 0; i < before.values.size(); ++i) {
    if (const auto contrast = contrast_of_sets("k", before.values[i], now.values[i])) {
      const bool is_lost =
          now.values[i].type == hll::Reply::Type::nil || now.values[i] == hll::Reply::integer(0);
      throw Mismatch(
          Kind::migration, is_lost ? "every key is migrated" : contrast->expected,
          is_lost ? "keys are missing, although no error was reported" : contrast->actual);
    }
    // If the registers are known to be equal, a different count only shows a different estimator.
    const bool is_intact = before.counts[i] == now.counts[i] ||
                           (both_show_bytes(transfer) && !now.counts[i].is_error());
    transfer.fixture.verify(is_intact, Kind::migration, "a count of " + show(before.counts[i]),
                            show(now.counts[i]));
  }
}

void require_success(std::span<const hll::Reply> replies, const std::string& command) {
  for (const hll::Reply& reply : replies) {
    require_no_refusal(reply);
    if (reply.is_error()) {
      throw Mismatch(Kind::migration, "every key is migrated", command + " returns " + show(reply));
    }
  }
}

void copy_each_key(const Transfer& transfer, bool uses_dump) {
  Client& first = transfer.fixture.start(*transfer.source.target, "source");
  Client& second = transfer.fixture.start(*transfer.destination.target, "destination");
  run_samples(first, transfer.samples);
  const char* reading = uses_dump ? "DUMP" : "GET";
  const std::vector<hll::Reply> read = read_each_key(first, transfer.samples, reading);
  require_success(read, reading);
  auto next = read.begin();
  const auto writing = [&](const std::string& key) -> hll::Command {
    const hll::Reply& value = *next++;
    if (value.type == hll::Reply::Type::nil) {
      return {"DEL", key};
    }
    return uses_dump ? hll::Command{"RESTORE", key, "0", value.text}
                     : hll::Command{"SET", key, value.text};
  };
  require_success(ask_for_each_key(second, transfer.samples, writing),
                  uses_dump ? "RESTORE" : "SET");
  require_arrival(contents_of(first, transfer), second, transfer);
}

void transfer_by_rdb(const Transfer& transfer) {
  Client& first = transfer.fixture.start(*transfer.source.target, "source");
  run_samples(first, transfer.samples);
  const KeyContents before = contents_of(first, transfer);
  require_arrival(before, reload_from_rdb(transfer.fixture, first, *transfer.destination.target),
                  transfer);
}

// An append-only file in production is a rewritten base, followed by the commands since then.
void transfer_by_aof(const Transfer& transfer) {
  Fixture& fixture = transfer.fixture;
  const std::size_t half = transfer.samples.size() / 2;
  Client& first = fixture.start(*transfer.source.target, "source", with_append_only_file());
  run_samples(first, transfer.samples.first(half));
  first.need({"BGREWRITEAOF"});
  fixture.wait_until("BGREWRITEAOF did not finish in time",
                     [&] { return first.info("persistence", "aof_rewrite_in_progress") == "0"; });
  run_samples(first, transfer.samples.subspan(half));
  const KeyContents before = contents_of(first, transfer);
  require_arrival(before, reload_from_aof(fixture, first, *transfer.destination.target), transfer);
}

void look_for_divergence(const Transfer& transfer, ReplicaPair pair) {
  const MigrationSamples samples =
      malformed_samples(*transfer.source.profile, *transfer.destination.profile);
  const std::vector<bool> had_error = run_samples(pair.primary, samples);
  catch_up(transfer.fixture, pair);
  const std::vector<hll::Reply> primary = read_each_key(pair.primary, samples, "GET");
  const std::vector<hll::Reply> replica = read_each_key(pair.replica, samples, "GET");
  Divergence& divergence = transfer.divergence;
  for (std::size_t i = 0, at = 0; i < samples.size(); ++i) {
    const Case& source = samples[i].source;
    for (const std::string& key : samples[i].keys) {
      const auto contrast =
          contrast_of_sets(key.substr(key.rfind(':') + 1), primary[at], replica[at]);
      ++at;
      divergence.after_errors = divergence.after_errors || (contrast && had_error[i]);
      if (contrast && !had_error[i] &&
          (!divergence.shown_by || weight_of(source) < weight_of(*divergence.shown_by))) {
        divergence = {source, contrast->expected, contrast->actual, divergence.after_errors};
      }
    }
  }
}

// Half of the data goes in the first full synchronization, and half as replicated commands.
void transfer_by_replication(const Transfer& transfer) {
  Fixture& fixture = transfer.fixture;
  const std::size_t half = transfer.samples.size() / 2;
  const ReplicaPair pair =
      start_pair(fixture, *transfer.source.target, *transfer.destination.target);
  run_samples(pair.primary, transfer.samples.first(half));
  link_up(fixture, pair);
  run_samples(pair.primary, transfer.samples.subspan(half));
  catch_up(fixture, pair);
  const KeyContents before = contents_of(pair.primary, transfer);
  require_arrival(before, pair.replica, transfer);
  if (both_show_bytes(transfer)) {
    look_for_divergence(transfer, pair);
  }
  pair.replica.expect({"SLAVEOF", "NO", "ONE"}, hll::Reply::ok());
  require_arrival(before, pair.replica, transfer);
  pair.replica.expect({"PFADD", "after-the-failover", "a"}, 1);
}

}  // namespace

std::span<const MigrationMethod> migration_methods() {
  static constexpr auto kMethods = std::to_array<MigrationMethod>({
      {"get-set", "GET/SET", [](const Transfer& one) { copy_each_key(one, false); }},
      {"dump-restore", "DUMP/RESTORE", [](const Transfer& one) { copy_each_key(one, true); }},
      {"rdb", "loading the RDB file", transfer_by_rdb},
      {"aof", "loading the AOF", transfer_by_aof},
      {"replication", "replication", transfer_by_replication, true},
  });
  return kMethods;
}

}  // namespace hllcheck::conformance
