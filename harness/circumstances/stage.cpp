
#include "harness/circumstances/record.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::harness {

PendingReply queue_on(Client& to, const hll::Command& command) {
  return [&to, ticket = to.queue(command)]() -> hll::Reply& { return to[ticket]; };
}

PendingReply send_between(const hll::Command& before, Call call, const NextLayer& next,
                          const hll::Command& after) {
  Client& to = *call.to;
  to.queue(before);
  PendingReply reply = next(std::move(call));
  to.queue(after);
  return reply;
}

// Freeing the values also lets a corrupted heap crash the server while this case is still blamed.
std::vector<hll::Command> clean_up_after(const Plan& plan, std::uint64_t sparse_limit) {
  std::vector<hll::Command> commands;
  if (plan.needs.has(Feature::sparse_limit)) {
    commands.push_back(expand(set_sparse_limit(sparse_limit)));
  }
  if (plan.needs.has(Feature::pfdebug)) {
    commands.push_back({"PFDEBUG", "SIMD", "ON"});
  }
  hll::Command& removal = commands.emplace_back(hll::Command{"DEL", "k"});
  extend(removal, plan.keys);
  return commands;
}

Stage::Stage(const HostSource& of_target, const HostOptions& options)
    : fixture(kQuestionTimeout),
      target(of_target),
      admin(&start_server("server", options)),
      client(&fixture.join(*admin, "client")),
      writer(client) {}

Client& Stage::start_server(const char* role, const HostOptions& options) {
  Client& first = fixture.start(target, role, options);
  first.ask(kNoMemoryTest);
  return first;
}

void Stage::set_up(const CircumstanceRecord& record) {
  records_[circumstance_named(record.facts.name).value()] = &record;
  has_a_pause_ |= record.facts.has(Trait::pauses);
  needs_info_at_start_ |= record.witness.needs_info_at_start;
  fixture.play([&] {
    configure(record.settings);
    if (record.set_up) {
      record.set_up(*this);
    }
  });
}

void Stage::end_set_up() {
  fixture.play([&] {
    fixture.flush();
    if (needs_info_at_start_) {
      info_at_start = admin->ask({"INFO", "all"}).text;
    }
  });
}

Client& Stage::new_client(const char* role, bool may_use_tcp) {
  Client& added = fixture.join(*admin, role);
  added.is_over_tcp = is_over_tcp && may_use_tcp;
  for (const hll::Command& command : all_client_commands_) {
    added.need(command);
  }
  return added;
}

Client& Stage::new_case_client() {
  Client& added = new_client("client");
  for (const hll::Command& command : case_client_commands_) {
    added.need(command);
  }
  return added;
}

void Stage::run_on_all_clients(const hll::Command& command) {
  client->need(all_client_commands_.emplace_back(command));
}

void Stage::run_on_case_clients(const hll::Command& command) {
  client->need(case_client_commands_.emplace_back(command));
}

void Stage::configure(const Settings& settings) {
  const std::vector<hll::Command> commands = mapped(settings, [](const auto& setting) {
    return hll::Command{"CONFIG", "SET", setting.first, setting.second};
  });
  for (Client* server : {admin, replica}) {
    if (server != nullptr && !commands.empty()) {
      server->need(commands.front());
      server->ask_all({commands.begin() + 1, commands.end()});
    }
  }
}

PendingReply Stage::pass(Wrappers::const_iterator first, Wrappers::const_iterator end, Call call) {
  if (first == end) {
    return queue_on(*call.to, call.command);
  }
  return first->second(std::move(call),
                       [&](Call inner) { return pass(std::next(first), end, std::move(inner)); });
}

PendingReply Stage::send(hll::Command command) {
  // ON or OFF stands where a key would, and must get no prefix.
  if (command.size() == 3 && hll::same_word(command[0], "PFDEBUG") &&
      hll::same_word(command[1], "SIMD")) {
    return queue_on(*admin, command);
  }
  return pass(others_wrappers_.begin(), others_wrappers_.end(),
              {client, with_key_prefix(std::move(command), key_prefix)});
}

PendingReply Stage::send_through(Layer layer, hll::Command command) {
  return pass(wrappers_.lower_bound(layer), wrappers_.upper_bound(layer),
              {client, std::move(command)});
}

hll::Reply Stage::probe(Layer layer, hll::Command command) {
  const PendingReply reply = send_through(layer, std::move(command));
  fixture.flush();
  return reply();
}

// It waits for the reply, because commands that are pipelined behind it could hit unrelated bugs.
// For example, Redis before 5.0 reads them during DEBUG RELOAD, and aborts.
void Stage::require(const hll::Command& command) {
  if (const hll::Reply reply = client->ask(command); reply.is_error()) {
    throw CheckError("the server replies to " + command[0] + " " + command[1] + " with " +
                     show(reply));
  }
}

void Stage::expect_effect(std::function<std::optional<Contrast>(const hll::Reply&)> check) {
  effects_.emplace_back(
      [at = current.exchange, check = std::move(check)](const Transcript& transcript) {
        const hll::Reply& reply = transcript.replies.at(at);
        const std::optional<Contrast> wrong = check(reply);
        return wrong && !reply.is_error() ? std::optional(WrongEffect{at, *wrong}) : std::nullopt;
      });
}

void Stage::expect_copies(const char* field, const char* where, std::function<Client*()> copy) {
  struct Copy {
    std::size_t last_use = 0;
    std::optional<std::size_t> last_write;
    PendingReply original;
  };
  after_case.emplace_back([this, field, where, copy = std::move(copy)] {
    const char* reading = target.facts().features.has(Feature::dump) ? "GET" : "PFCOUNT";
    std::map<std::string, Copy> keys;
    for (std::size_t at = 0; at <= current.exchange; ++at) {
      if (const hll::Command& command = current.plan->exchanges[at].command;
          is_under_test(command) && command.size() > 1) {
        Copy& one = keys[command[1]];
        one.last_use = at;
        one.last_write = is_pf_write(command) ? at : one.last_write;
      }
    }
    for (auto& [key, one] : keys) {
      one.original = send({reading, key});
    }
    Client* reader = copy();
    for (auto entry = keys.begin(); reader != nullptr && entry != keys.end(); ++entry) {
      effects_.emplace_back(
          [=, this, key = entry->first, one = entry->second,
           copied = queue_on(*reader, {reading, key_prefix + entry->first})](const Transcript&) {
            std::optional<Contrast> wrong = contrast_stored(key, one.original(), copied());
            if (!wrong || current.has_failed_write) {
              return std::optional<WrongEffect>();
            }
            wrong->field = field;
            wrong->actual += where;
            return std::optional(WrongEffect{
                wrong->kind == Kind::bytes ? one.last_use : one.last_write.value_or(one.last_use),
                *wrong});
          });
    }
  });
}

const std::string& Stage::info() {
  return info_ ? *info_ : info_.emplace(admin->need({"INFO", "all"}).text);
}

std::string Stage::reported(const char* field) {
  std::string value = info_field(info(), field);
  return value.empty() ? throw Unsupported(std::string("the server's INFO has no field ") + field)
                       : value;
}

std::uint64_t Stage::number_reported(const char* field) {
  return std::strtoull(reported(field).c_str(), nullptr, 10);
}

// A witness sends commands of its own. If one of them gets the connection closed, the case is not
// to blame, because all its commands have been answered by then. A crash or a hang may still be
// caused by the case.
bool Stage::check_witnesses(bool of_the_pause, Transcript& transcript) {
  info_.reset();
  for (const auto& [one, record] : records_) {
    if (record->facts.has(Trait::pauses) != of_the_pause || witnessed_.has(one) ||
        without_evidence_.has(one)) {
      continue;
    }
    fixture.flush();
    try {
      if (record->witness.holds(*this)) {
        transcript.witnessed.add(one);
        if (!of_the_pause) {
          witnessed_.add(one);
        }
      }
    } catch (const Unsupported&) {
      without_evidence_.add(one);
    } catch (const Mismatch& mismatch) {
      if (mismatch.signature.kind != Kind::protocol) {
        throw;
      }
      without_evidence_.add(one);
      needs_restart = true;
    }
    transcript.without_evidence = without_evidence_;
    if (needs_restart && without_evidence_.has(one)) {
      return false;
    }
  }
  return true;
}

PendingReply Stage::send_exchange(const hll::Command& command) {
  if (!is_under_test(command)) {
    return send(command);
  }
  const bool is_write = is_pf_write(command);
  return pass(wrappers_.begin(), wrappers_.end(),
              {is_write ? writer : client, with_key_prefix(command, key_prefix), is_write,
               command.size() > 1 ? key_prefix + command[1] : ""});
}

void Stage::settle() {
  fixture.flush();
  if (const std::optional<Failure> failure = admin->host().undefined_behaviour()) {
    throw Mismatch(*failure);
  }
}

void Stage::take_replies(std::span<const PendingReply> sent, Transcript& transcript) {
  for (std::size_t at = transcript.replies.size(); at < sent.size(); ++at) {
    hll::Reply& reply = sent[at]();  // an error may stand for a whole transaction
    current.has_failed_write |= is_pf_write(current.plan->exchanges[at].command) &&
                                reply.is_error() && reply.error_code() != "WRONGTYPE";
    transcript.replies.push_back(reply.is_error() ? reply : std::move(reply));
  }
}

bool Stage::is_time_to_pause(const hll::Command& command) {
  if (!has_a_pause_ || current.has_paused) {
    return false;
  }
  current.has_paused = is_under_test(command) &&
                       std::ranges::any_of(keys_of(command).value(), [&](const std::string& key) {
                         return current.keys_written.contains(key_prefix + key);
                       });
  if (!current.has_paused && command.size() > 2 && !hll::same_word(command[0], "PFCOUNT")) {
    current.keys_written.insert(key_prefix + command[1]);
  }
  return current.has_paused;
}

bool Stage::is_expected_error(const hll::Reply& reply) const {
  return reply.is_error() && !ending_error.empty() && reply.error_code() == ending_error;
}

void Stage::clean_up(const Plan& plan) {
  PendingReply removal;
  for (hll::Command& command : clean_up_after(plan, target.facts().sparse_limit)) {
    removal = send(std::move(command));
  }
  settle();
  // If DEL failed, the next case would find these keys. A circumstance that expects the error has
  // removed them in its own way.
  needs_restart |= removal().is_error() && !is_expected_error(removal());
}

Transcript Stage::run(const Plan& plan, Exchanges exchanges, bool stepwise) {
  const auto call_all = [](const std::vector<std::function<void()>>& hooks) {
    std::ranges::for_each(hooks, [](const auto& hook) { hook(); });
  };
  current = {&plan};
  effects_.clear();
  fixture.forget_replies();
  Transcript transcript{.witnessed = witnessed_, .without_evidence = without_evidence_};
  std::vector<PendingReply> sent;
  std::size_t blamed = 0;
  const auto play = [&] {
    call_all(before_case);
    std::size_t last_pf_command = 0;
    for (const Exchange& exchange : exchanges) {
      blamed = current.exchange = sent.size();
      if (is_time_to_pause(exchange.command)) {
        call_all(at_pause);
        if (!check_witnesses(true, transcript)) {
          return take_replies(sent, transcript);
        }
      }
      sent.push_back(send_exchange(exchange.command));
      last_pf_command = is_pf_command(exchange.command) ? current.exchange : last_pf_command;
      if (stepwise) {
        settle();
        take_replies(sent, transcript);
      }
    }
    blamed = last_pf_command;
    call_all(after_case);
    if (!check_witnesses(false, transcript)) {
      return take_replies(sent, transcript);
    }
    clean_up(plan);
    take_replies(sent, transcript);
    for (const auto& effect : effects_) {
      const std::optional<WrongEffect> wrong = effect(transcript);
      transcript.wrong_effect = transcript.wrong_effect ? transcript.wrong_effect : wrong;
    }
  };
  try {
    fixture.play(play);
  } catch (const Mismatch& mismatch) {
    transcript.failure =
        mismatch.failure.value_or(Failure{Failure::Type::hang, "stalls: " + mismatch.actual});
    transcript.failure->exchange = stepwise ? std::optional(blamed) : std::nullopt;
    transcript.replies.resize(stepwise ? std::min(blamed, transcript.replies.size()) : 0);
  }
  const auto ends_the_case = [&](const hll::Reply& reply) { return is_expected_error(reply); };
  transcript.replies.erase(std::ranges::find_if(transcript.replies, ends_the_case),
                           transcript.replies.end());
  return transcript;
}

}  // namespace hllcheck::harness
