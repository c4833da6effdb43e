#include "harness/target/arranged_copies.hpp"

#include <set>

namespace hllcheck {
namespace {

// The last command on the key that can explain a difference.
std::size_t last_command_on(const std::string& key, Exchanges sent, bool takes_a_write) {
  std::optional<std::size_t> blamed;
  for (std::size_t at = 0; at < sent.size(); ++at) {
    const hll::Command& command = sent[at].command;
    if (is_under_test(command) && command.size() > 1 && command[1] == key &&
        (!blamed || !takes_a_write || is_pf_write(command))) {
      blamed = at;
    }
  }
  return blamed.value();
}

}  // namespace

bool is_failed_write(const hll::Command& command, const hll::Reply& reply) {
  return is_pf_write(command) && reply.is_error() && reply.error_code() != "WRONGTYPE";
}

// WAIT covers only this client's writes, and an empty append-only file may be refused.
void CopyCheck::write_a_mark() {
  calls_.send(*it_.client, {"SET", it_.key_prefix + "hllcheck:mark", ""});
}

void CopyCheck::wait_for_replica() {
  write_a_mark();
  calls_.send_last({"WAIT", "1", "0"});
}

void CopyCheck::read(const Plan& plan, Exchanges sent) {
  // A replay runs under the last sparse limit, and not under that of its time.
  const bool replays = it_.has(Circumstance::replayed) && !plan.needs.has(Feature::sparse_limit);
  if (!replays && it_.on_replica == nullptr) {
    return;
  }
  const auto read_from = [&](Connection& from, const std::string& key) {
    return calls_.send(
        from, {facts_.features.has(Feature::dump) ? "GET" : "PFCOUNT", it_.key_prefix + key});
  };
  std::set<std::string> keys;
  for (const Exchange& exchange : sent) {
    const hll::Command& command = exchange.command;
    if (is_under_test(command) && command.size() > 1 && keys.insert(command[1]).second) {
      copies_.push_back({command[1], read_from(*it_.client, command[1])});
    }
  }
  if (replays) {
    write_a_mark();
    calls_.send_last({"DEBUG", "LOADAOF"});
  } else {
    wait_for_replica();
  }
  for (Copy& one : copies_) {
    one.copy = read_from(replays ? *it_.client : *it_.on_replica, one.key);
  }
}

void CopyCheck::judge(Exchanges sent, Transcript& transcript) {
  for (std::size_t at = 0; at < sent.size(); ++at) {
    if (is_failed_write(sent[at].command, transcript.replies[at])) {
      return;
    }
  }
  const bool is_replay = it_.has(Circumstance::replayed);
  for (const Copy& one : copies_) {
    std::optional<Contrast> wrong =
        contrast_stored(one.key, calls_[one.original], calls_[one.copy]);
    if (wrong && !transcript.wrong_effect && !transcript.failure) {
      wrong->field = is_replay ? "replay" : "replica";
      wrong->actual += is_replay ? ", after the replay" : ", on the replica";
      transcript.wrong_effect = {last_command_on(one.key, sent, wrong->kind != Kind::bytes),
                                 *wrong};
    }
  }
}

// The server only appends, so it goes on at the start.
void CopyCheck::empty_append_only_file() const {
  if (std::error_code ignored; it_.has(Circumstance::replayed)) {
    fs::resize_file(it_.append_only_file, 0, ignored);
  }
}

}  // namespace hllcheck
