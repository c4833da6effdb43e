// Other clients, and what they must be told.
#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/circumstances/record.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kMostSourcesWatched = 8;
constexpr std::size_t kMostKeysAwaited = 64;
constexpr int kCrowdOfClients = 130;

// Appends the last few keys of the call, except its first key.
hll::Command with_sources(hll::Command command, const Call& call) {
  const std::span<const std::string> keys = keys_of(call.command).value();
  for (const std::string& key : keys.last(std::min(keys.size(), kMostSourcesWatched))) {
    if (key != call.key) {
      command.push_back(key);
    }
  }
  return command;
}

// Whether a command changed its first key, given its reply; nothing if that is unknown.
using ChangeTest = std::function<std::optional<bool>(const hll::Reply&)>;

ChangeTest change_test_for_writes(const Call& call) {
  return [is_write = call.is_write](const hll::Reply& reply) {
    return is_write && reply != hll::Reply::integer(0);
  };
}

// PFCOUNT of one key stores its count if the cached one is stale, so this looks at that first.
ChangeTest change_test_for(Stage& stage, const Call& call) {
  if (call.is_write || call.command.size() != 2) {
    return change_test_for_writes(call);
  }
  if (!stage.target.facts().features.has(Feature::dump)) {
    return [](const hll::Reply&) { return std::nullopt; };
  }
  return [byte = queue_on(*stage.client, {"GETRANGE", call.key, "15", "15"})](const hll::Reply&) {
    const std::string& text = byte().text;
    const bool is_stale = text.size() == 1 && static_cast<unsigned char>(text[0]) >= 0x80;
    return byte().is_error() ? std::nullopt : std::optional(is_stale);
  };
}

std::optional<Contrast> wrong_watch(const PendingReply& exec, std::optional<bool> is_due,
                                    const std::string& keys) {
  const auto words = [&](bool aborts) {
    return "WATCH on " + keys + (aborts ? " aborts EXEC" : " does not abort EXEC");
  };
  const bool aborts = exec().type == hll::Reply::Type::nil;
  return is_due == !aborts
             ? std::optional(Contrast{Kind::state, "watch", words(!aborts), words(aborts)})
             : std::nullopt;
}

void add_watchers(Stage& stage) {
  Client& first = stage.new_client("watcher");
  Client& others = stage.new_client("watcher");
  first.need({"WATCH", kAbsentKey});
  first.need({"UNWATCH"});
  stage.wrap(Layer::effects, [&](Call call, const NextLayer& next) {
    const auto exec_on = [](Client& watcher) {
      watcher.queue({"MULTI"});
      return queue_on(watcher, {"EXEC"});
    };
    if (call.command.size() < 2) {
      return next(std::move(call));
    }
    const ChangeTest changed = change_test_for(stage, call);
    const hll::Command sources = with_sources({"WATCH"}, call);
    first.queue({"WATCH", call.key});
    if (sources.size() > 1) {
      others.queue(sources);
    }
    PendingReply reply = next(std::move(call));
    stage.expect_effect([changed, exec = exec_on(first)](const hll::Reply& own) {
      return wrong_watch(exec, changed(own), "the command's first key");
    });
    if (sources.size() > 1) {
      stage.expect_effect([exec = exec_on(others)](const hll::Reply&) {
        return wrong_watch(exec, false, "the command's other keys");
      });
    }
    return reply;
  });
}

// A subscriber. A marker is published before and after each command, to delimit its messages.
class Listener {
 public:
  Listener(Stage& stage, const char* field, const hll::Command& subscription)
      : stage_(&stage),
        client_(&stage.new_client("listener")),
        field_(field),
        id_(std::to_string(client_->need({"CLIENT", "ID"}).number)) {
    client_->need(subscription);
    client_->need({"SUBSCRIBE", field_});
    stage.admin->need({"PUBLISH", field_, ""});
    next_message();
  }

  [[nodiscard]] const std::string& id() const { return id_; }

  /// The command must cause `message` if it is due, and nothing else.
  PendingReply listen_to(Call call, const NextLayer& next, std::string message,
                         ChangeTest is_due) const {
    stage_->client->queue({"PUBLISH", field_, ""});
    PendingReply reply = next(std::move(call));
    stage_->client->queue({"PUBLISH", field_, ""});
    stage_->expect_effect(
        [*this, message = std::move(message), is_due = std::move(is_due)](const hll::Reply& own) {
          const std::vector<std::string> seen = messages_of_next_command();
          const std::vector<std::string> due(is_due(own) == true ? 1 : 0, message);
          const auto shown = [&](const std::vector<std::string>& all) {
            return all.empty() ? "no " + field_ : printable(abridged(joined(all, ", "), 120));
          };
          return seen == due || !is_due(own)
                     ? std::nullopt
                     : std::optional(Contrast{Kind::state, field_, shown(due), shown(seen)});
        });
    return reply;
  }

 private:
  std::vector<hll::Reply> next_message() const {
    std::optional<hll::Reply> message = client_->next(stage_->fixture.timeout);
    if (!message) {
      throw Mismatch(Kind::state, "a Pub/Sub message", "a subscriber receives no Pub/Sub message");
    }
    if (message->elements.size() < 3) {
      return {hll::Reply::bulk(show(*message)), hll::Reply{}};
    }
    return std::move(message->elements);
  }

  // Each is a channel, a space and a key. Those before the first mark come from other commands.
  [[nodiscard]] std::vector<std::string> messages_of_next_command() const {
    std::vector<std::string> messages;
    for (int marks = 0; marks < 2;) {
      const std::vector<hll::Reply> parts = next_message();
      const std::string& channel = parts[parts.size() - 2].text;
      marks += channel == field_ ? 1 : 0;
      for (const hll::Reply& key : parts.back().elements.empty()
                                       ? std::span(parts).last(1)
                                       : std::span(parts.back().elements)) {
        if (marks == 1 && channel != field_) {
          messages.push_back(channel + " " + key.text);
        }
      }
    }
    return messages;
  }

  Stage* stage_;
  Client* client_;
  std::string field_;
  std::string id_;
};

void add_trackers(Stage& stage) {
  const hll::Command subscription{"SUBSCRIBE", "__redis__:invalidate"};
  const Listener listener(stage, "invalidation", subscription);
  Client& tracker = stage.new_client("tracker");
  tracker.need({"CLIENT", "TRACKING", "ON", "REDIRECT", listener.id()});
  stage.new_client("tracker").need({"CLIENT", "TRACKING", "ON", "BCAST", "REDIRECT",
                                    Listener(stage, "unread", subscription).id()});
  stage.wrap(Layer::effects, [&stage, &tracker, listener](Call call, const NextLayer& next) {
    ChangeTest changed = change_test_for(stage, call);
    if (call.command.size() > 1) {
      tracker.queue(with_sources({"EXISTS", call.key}, call));
    }
    std::string message = "__redis__:invalidate " + call.key;
    return listener.listen_to(std::move(call), next, std::move(message), std::move(changed));
  });
}

void add_subscriber(Stage& stage) {
  stage.wrap(Layer::effects, [&stage, listener = Listener(stage, "event",
                                                          {"PSUBSCRIBE", "__keyevent@*__:pfadd"})](
                                 Call call, const NextLayer& next) {
    std::string message = fmt::format("__keyevent@{}__:pfadd {}", stage.database, call.key);
    ChangeTest is_due = change_test_for_writes(call);
    return listener.listen_to(std::move(call), next, std::move(message), std::move(is_due));
  });
}

// No entry of a stream comes after this id, so the client stays blocked and reads nothing.
Client& client_blocked_on(Stage& stage, std::span<const std::string> keys) {
  hll::Command blocking{"XREAD", "BLOCK", "0", "STREAMS"};
  for (const std::string& key : keys.first(std::min(keys.size(), kMostKeysAwaited))) {
    blocking.push_back(stage.key_prefix + key);
  }
  blocking.insert(blocking.end(), blocking.size() - 4, "18446744073709551615-0");
  // Redis replies to the PING only after it has read the XREAD too, so the client is blocked by
  // then.
  Client& client = stage.new_client("blocked client");
  client.queue({"PING"});
  client.queue_unanswered(blocking);
  client.flush(false);
  return client;
}

void block_on_the_keys(Stage& stage) {
  stage.admin->need({"XREAD", "BLOCK", "1", "STREAMS", kAbsentKey, "0"});
  Client* first = &client_blocked_on(stage, std::vector<std::string>{kAbsentKey});
  stage.before_case.emplace_back([&stage, last = first]() mutable {
    last->hang_up();
    last = &client_blocked_on(stage, stage.current.plan->keys);
  });
}

// These clients need not use TCP, where each connection costs two checks of who holds the port.
void add_a_crowd(Stage& stage) {
  for (int clients = 0; clients < kCrowdOfClients; ++clients) {
    Client& client = stage.new_client("idle client", false);
    client.need({"PING"});
    if (clients % 10 == 0) {
      client.send({"BLPOP", kAbsentKey, "0"});
    }
  }
}

}  // namespace

CircumstanceRecords other_client_circumstances() {
  return {
      {.facts = {.name = "two-clients",
                 .phrase = "when one client writes and another reads",
                 .share = 3},
       .set_up = [](Stage& stage) { stage.writer = &stage.new_case_client(); },
       .witness =
           [](Stage& stage) {
             return stage.writer->need({"CLIENT", "ID"}) != stage.client->need({"CLIENT", "ID"});
           }},
      {.facts = {.name = "watched",
                 .phrase = "while another client watches the keys",
                 .effect = "Only a write to a watched key aborts that client's transaction.",
                 .share = 3,
                 .command = "WATCH"},
       .set_up = add_watchers,
       .witness = was_called("watch")},
      {.facts = {.name = "tracked",
                 .phrase = "while another client uses CLIENT TRACKING on the keys",
                 .effect = "Each write invalidates only the key that it changes.",
                 .share = 3,
                 .command = "CLIENT"},
       .set_up = add_trackers,
       .witness = reports_at_least("tracking_clients", 2)},
      {.facts = {.name = "awaited",
                 .phrase = "while another client is blocked on the keys",
                 .share = 3,
                 .command = "XREAD"},
       .set_up = block_on_the_keys,
       .witness = reports_at_least("blocked_clients", 1)},
      {.facts = {.name = "subscribed",
                 .phrase = "with a subscriber to keyspace events",
                 .effect = "Each write sends one pfadd event.",
                 .share = 3,
                 .setting = "notify-keyspace-events"},
       .settings = {{"notify-keyspace-events", "KEA"}},
       .set_up = add_subscriber,
       .witness = reports_at_least("pubsub_patterns", 1)},
      // MONITOR quotes a key a character at a time.
      {.facts = {.name = "monitored",
                 .phrase = "while another client runs MONITOR",
                 .slowed_by = "long-key",
                 .share = 2,
                 .command = "MONITOR"},
       .set_up = [](Stage& stage) { stage.new_client("monitor").need({"MONITOR"}); },
       .witness =
           [](Stage& stage) {
             return stage.admin->need({"CLIENT", "LIST"}).text.find(" cmd=monitor") !=
                    std::string::npos;
           }},
      {.facts = {.name = "many-clients", .phrase = "with many idle and blocked clients connected"},
       .set_up = add_a_crowd,
       .witness = reports_at_least("connected_clients", kCrowdOfClients)},
  };
}

}  // namespace hllcheck::harness
