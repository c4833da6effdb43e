#include "harness/target/effects.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

// In seconds: far off, and far from any that a case sets.
constexpr std::int64_t kArrangedExpiry = 700'000;
constexpr std::size_t kMostSourcesWatched = 8;

Contrast either_contrast(const char* field, bool is_due, const char* yes, const char* no) {
  return {Kind::state, field, is_due ? yes : no, is_due ? no : yes};
}

std::optional<Contrast> wrong_messages(const char* field, bool is_due, const std::string& message,
                                       const std::vector<std::string>& seen) {
  const auto shown = [&](const std::vector<std::string>& all) {
    return all.empty() ? fmt::format("no {}", field) : printable(abridged(joined(all, ", "), 120));
  };
  const std::vector<std::string> due(is_due ? 1 : 0, message);
  return seen == due ? std::nullopt
                     : std::optional(Contrast{Kind::state, field, shown(due), shown(seen)});
}

// The last few, without the first key.
hll::Command with_sources(hll::Command command, std::span<const std::string> keys) {
  for (const std::string& key : keys.last(std::min(keys.size(), kMostSourcesWatched))) {
    if (key != keys[0]) {
      command.push_back(key);
    }
  }
  return command;
}

}  // namespace

void EffectCheck::mark() {
  if (it_.events != nullptr || it_.invalidations != nullptr) {
    calls_.send(*it_.client, {"PUBLISH", kMarkChannel, ""});
  }
}

void EffectCheck::before(std::size_t exchange, const hll::Command& command) {
  const std::span<const std::string> keys = keys_of(command).value();
  Look& look = looks_.emplace_back(Look{exchange, keys.empty() ? "" : keys[0], is_pf_write(command),
                                        !is_pf_write(command) && keys.size() == 1});
  for (auto key = keys.rbegin(); it_.has(Circumstance::expiring) && key != keys.rend(); ++key) {
    const std::int64_t seconds = *key == keys[0] ? kArrangedExpiry : 2 * kArrangedExpiry;
    look.expire = calls_.send(*it_.client, {"EXPIRE", *key, std::to_string(seconds)});
  }
  if (look.counts_one_key && (it_.watcher != nullptr || it_.tracker != nullptr) &&
      facts_.features.has(Feature::dump)) {
    look.cache_byte = calls_.send(*it_.client, {"GETRANGE", keys[0], "15", "15"});
  }
  if (it_.watcher != nullptr && !keys.empty()) {
    look.is_watched = true;
    calls_.send(*it_.watcher, {"WATCH", keys[0]});
    const hll::Command others = with_sources({"WATCH"}, keys);
    look.watches_sources = others.size() > 1;
    if (look.watches_sources) {
      calls_.send(*it_.source_watcher, others);
    }
  }
  if (it_.tracker != nullptr && !keys.empty()) {
    calls_.send(*it_.tracker, with_sources({"EXISTS", keys[0]}, keys));
  }
  mark();
}

void EffectCheck::after() {
  Look& look = looks_.back();
  mark();
  if (look.expire) {
    look.ttl = calls_.send(*it_.client, {"TTL", look.key});
  }
  const auto exec_on = [&](Connection& watcher) {
    calls_.send(watcher, {"MULTI"});
    return calls_.send(watcher, {"EXEC"});
  };
  if (look.watches_sources) {
    look.source_watcher_exec = exec_on(*it_.source_watcher);
  }
  if (look.is_watched) {
    look.watcher_exec = exec_on(*it_.watcher);
  }
}

// Each is a channel, a space and a key. Those before the first mark come from other commands.
std::vector<std::string> EffectCheck::messages_of_next_command(Connection* listener,
                                                               Transcript& transcript) {
  std::vector<std::string> messages;
  const Duration patience = calls_.relay().patience;
  for (int marks = 0; listener != nullptr && marks < 2 && !transcript.failure;) {
    std::vector<hll::Reply> one;
    if (const auto outcome = listener->exchange("", {1, {}, patience}, one);
        outcome != Connection::Outcome::done) {
      transcript.failure = failure_of(*listener, outcome, patience);
      break;
    }
    const std::vector<hll::Reply>& parts = one[0].elements;
    const std::string channel = parts.size() < 3 ? show(one[0]) : parts[parts.size() - 2].text;
    if (channel == kMarkChannel) {
      ++marks;
    } else if (marks == 1 && (parts.size() < 3 || parts.back().elements.empty())) {
      messages.push_back(channel + " " + (parts.empty() ? "" : parts.back().text));
    } else if (marks == 1) {
      for (const hll::Reply& key : parts.back().elements) {
        messages.push_back(channel + " " + key.text);
      }
    }
  }
  return messages;
}

std::optional<bool> EffectCheck::changed_its_key(const Look& look, const hll::Reply& reply) {
  if (!look.counts_one_key) {
    return look.is_write && reply != hll::Reply::integer(0);
  }
  if (!look.cache_byte) {
    return std::nullopt;
  }
  // PFCOUNT stores its count if the cached one is stale.
  const std::string& byte = calls_[*look.cache_byte].text;
  return byte.size() == 1 && static_cast<unsigned char>(byte[0]) >= 0x80;
}

std::optional<Contrast> EffectCheck::wrong_watch(const Look& look, const hll::Reply& reply) {
  const auto was_aborted = [&](Call exec) { return calls_[exec].type == hll::Reply::Type::nil; };
  if (const std::optional<bool> changed = changed_its_key(look, reply);
      look.watcher_exec && changed && was_aborted(*look.watcher_exec) != *changed) {
    return either_contrast("watch", *changed, "a WATCH of its first key aborts EXEC",
                           "a WATCH of its first key lets EXEC run");
  }
  if (look.source_watcher_exec && was_aborted(*look.source_watcher_exec)) {
    return either_contrast("watch", false, "a WATCH of its other keys aborts EXEC",
                           "a WATCH of its other keys lets EXEC run");
  }
  return std::nullopt;
}

std::optional<Contrast> EffectCheck::wrong_expiry(const Look& look) {
  if (!look.ttl) {
    return std::nullopt;
  }
  const std::int64_t left = calls_[*look.ttl].number;
  const bool had_one = calls_[*look.expire].number == 1;
  if (had_one && left >= 0 && (left < kArrangedExpiry - 3600 || left > kArrangedExpiry + 1)) {
    return Contrast{Kind::state, "expiry", "its first key has the expiry that it was given",
                    "its first key has another expiry"};
  }
  return had_one == (left >= 0)
             ? std::nullopt
             : std::optional(either_contrast("expiry", had_one, "its first key has an expiry",
                                             "its first key has no expiry"));
}

void EffectCheck::judge(Transcript& transcript) {
  for (const Look& look : looks_) {
    const std::vector<std::string> events = messages_of_next_command(it_.events, transcript);
    const std::vector<std::string> invalidated =
        messages_of_next_command(it_.invalidations, transcript);
    if (transcript.failure) {
      transcript.failure->exchange = look.exchange;
      transcript.replies.resize(look.exchange);
      return;
    }
    const hll::Reply& reply = transcript.replies[look.exchange];
    if (transcript.wrong_effect || reply.is_error()) {
      continue;
    }
    const std::optional<bool> changed = changed_its_key(look, reply);
    std::optional<Contrast> wrong = wrong_watch(look, reply);
    wrong = wrong ? wrong : wrong_expiry(look);
    if (!wrong && it_.events != nullptr) {
      wrong =
          wrong_messages("event", look.is_write && changed == true,
                         fmt::format("__keyevent@{}__:pfadd {}", it_.database(), look.key), events);
    }
    if (!wrong && it_.invalidations != nullptr && changed) {
      wrong =
          wrong_messages("invalidation", *changed, "__redis__:invalidate " + look.key, invalidated);
    }
    if (wrong) {
      transcript.wrong_effect = {look.exchange, *wrong};
    }
  }
}

}  // namespace hllcheck
