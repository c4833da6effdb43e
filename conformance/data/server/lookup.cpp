#include "conformance/data/server/lookup.hpp"

#include <fmt/format.h>

#include "conformance/data/value/diagnosis.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Every value that PF commands can make is shorter than this.
constexpr std::size_t kFirstChunk = 17 << 10;
constexpr std::size_t kLongestChunk = 1 << 20;
constexpr int kMostRedirections = 5;

// Reads keys on one node. For a slot that the node is importing, each command follows an ASKING.
struct KeyPipeline {
  Session& session;
  bool is_asking = false;
  std::optional<hll::Reply> asking_refusal;

  void queue(const ReadCommand& command, std::size_t reply_size = 0) {
    if (is_asking) {
      session.queue({"ASKING"});
    }
    session.queue(command, reply_size);
  }

  void queue_first_chunk(const std::string& key) {
    static const std::string kLast = std::to_string(kFirstChunk - 1);
    queue({"GETRANGE", key, "0", kLast}, kFirstChunk);
  }

  // One for each queued command, without the replies to ASKING.
  std::vector<hll::Reply> replies() {
    std::vector<hll::Reply> all = session.replies();
    for (std::size_t i = 0; is_asking && 2 * i < all.size(); ++i) {
      asking_refusal = all[2 * i].is_error() ? all[2 * i] : asking_refusal;
      all[i] = std::move(all[2 * i + 1]);
    }
    all.resize(all.size() / (is_asking ? 2 : 1));
    return all;
  }
};

void give_up(Lookup& lookup, std::string reason) {
  lookup.held = Held::unreadable;
  lookup.detail = std::move(reason);
}

// TTL is rounded to seconds.
Expiry expiry_from(const hll::Reply& ttl) {
  if (ttl.type != hll::Reply::Type::integer || ttl.number < 0) {
    return {std::nullopt, ttl.type == hll::Reply::Type::integer};
  }
  return {unix_milliseconds() + 1000 * std::min(ttl.number, std::int64_t{1} << 52)};
}

std::vector<Lookup> blank_lookups(std::uint32_t database, std::span<const std::string> keys) {
  std::vector<Lookup> lookups(keys.size(), {.stored = {database}});
  for (std::size_t i = 0; i < keys.size(); ++i) {
    lookups[i].stored.key = keys[i];
  }
  return lookups;
}

// Some Redis-compatible servers keep a HyperLogLog as a plain set, and do not name their product.
bool is_hidden_type(const Session& session, const std::string& type) {
  const std::string name = lower_case(type);
  return name == "hyperloglog" || name == "hll" ||
         (name == "set" && session.facts().product.empty());
}

void name_types(KeyPipeline& pipeline, std::span<Lookup* const> lookups) {
  for (const Lookup* lookup : lookups) {
    pipeline.queue({"TYPE", lookup->stored.key});
  }
  const std::vector<hll::Reply> types = pipeline.replies();
  for (std::size_t i = 0; i < lookups.size(); ++i) {
    const hll::Reply& type = types[i];
    if (type.text == "string") {
      give_up(*lookups[i], "TYPE reports a string, but the server rejects GETRANGE with WRONGTYPE");
    } else if (type.is_error()) {
      give_up(*lookups[i], "the server rejects GETRANGE with WRONGTYPE, and TYPE failed too: " +
                               refusal_text(type));
    } else if (type.text != "none") {
      lookups[i]->stored.kind = KeyKind::other_type;
      lookups[i]->held =
          is_hidden_type(pipeline.session, type.text) ? Held::hidden : Held::something_else;
      lookups[i]->detail = "a key of type " + quote(abridged(type.text, 40));
    }
  }
}

void count_hidden(KeyPipeline& pipeline, std::vector<Lookup*> lookups) {
  std::erase_if(lookups, [](const Lookup* one) {
    return one->held != Held::hidden || one->counting != Counting::only_if_hidden;
  });
  for (const Lookup* lookup : lookups) {
    pipeline.queue(ReadCommand::count(lookup->stored.key));
  }
  const std::vector<hll::Reply> counts = pipeline.replies();
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i].type == hll::Reply::Type::integer && counts[i].number >= 0) {
      lookups[i]->count = counts[i].number;
    }
  }
}

// Checks the server's own count. Only a value that was just found to be valid is counted, since a
// damaged one can crash a server.
void check_server_counts(KeyPipeline& pipeline, std::span<Lookup* const> lookups) {
  std::vector<std::pair<Lookup*, std::int64_t>> valid;
  for (Lookup* lookup : lookups) {
    if (lookup->counting != Counting::asked || lookup->held != Held::value) {
      continue;
    }
    if (const Diagnosis diagnosis = diagnose(lookup->stored); diagnosis.is_sound()) {
      const std::string& key = lookup->stored.key;
      valid.emplace_back(lookup, diagnosis.count.value_or(0));
      pipeline.queue(ReadCommand::count(key));
      pipeline.queue_first_chunk(key);
    }
  }
  const std::vector<hll::Reply> replies = pipeline.replies();
  for (std::size_t i = 0; i < valid.size(); ++i) {
    Lookup& lookup = *valid[i].first;
    const hll::Reply& count = replies[2 * i];
    const std::string& after = replies[2 * i + 1].text;
    const bool has_changed = after != lookup.stored.bytes.substr(0, kFirstChunk);
    const bool is_number = count.type == hll::Reply::Type::integer;
    const std::string_view code = count.error_code();
    if (is_number &&
        (has_changed ? count.number >= valid[i].second : is_near(count.number, valid[i].second))) {
      lookup.counting = Counting::right;
    } else if (count.is_error() && code != "WRONGTYPE" && code != "INVALIDOBJ" && code != "ERR") {
      give_up(lookup, refusal_text(count));
    } else if (!has_changed) {
      lookup.counting = Counting::wrong;
      lookup.detail =
          fmt::format("PFCOUNT returns {}, but the count computed from the registers is {}",
                      show(count), valid[i].second);
    }
  }
}

void read_the_rest(KeyPipeline& pipeline, Lookup& lookup, std::string_view start,
                   std::size_t most_bytes) {
  StoredValue& stored = lookup.stored;
  lookup.held = Held::value;
  ValueBuilder builder(stored, most_bytes);
  builder.add(start);
  if (start.size() < kFirstChunk) {
    return;
  }
  pipeline.queue({"STRLEN", stored.key});
  const auto size = static_cast<std::uint64_t>(pipeline.replies()[0].number);
  for (bool has_more = true; has_more && builder.needs_more(size);) {
    const std::size_t length = std::clamp<std::uint64_t>(pipeline.session.budget().allowance(),
                                                         kFirstChunk, kLongestChunk);
    pipeline.queue({"GETRANGE", stored.key, std::to_string(stored.size),
                    std::to_string(stored.size + length - 1)},
                   length);
    const hll::Reply chunk = std::move(pipeline.replies()[0]);
    if (chunk.is_error()) {
      give_up(lookup, refusal_text(chunk));
      return;
    }
    builder.add(chunk.text);
    has_more = chunk.text.size() == length;
  }
  stored.size = std::max(stored.size, size);
}

std::string why_redirected(const Lookup& lookup, const KeyPipeline& pipeline) {
  if (pipeline.asking_refusal) {
    return "the slot is migrating to a different node, and ASKING failed: " +
           refusal_text(*pipeline.asking_refusal);
  }
  return lookup.detail.empty() ? "the cluster keeps redirecting the read (MOVED or ASK)"
                               : lookup.detail;
}

}  // namespace

std::vector<Lookup> KeyLookup::find(std::uint32_t database, std::span<const std::string> keys,
                                    Counting counting) {
  std::vector<Lookup> lookups = blank_lookups(database, keys);
  Requests requests;
  for (Lookup& lookup : lookups) {
    lookup.counting = counting;
    const std::uint32_t owner =
        topology_.owners[topology_.is_cluster ? slot_of(lookup.stored.key) : 0];
    if (owner != Topology::kNoOwner) {
      requests[{owner, false}].push_back(&lookup);
    } else if (!topology_.is_subset) {
      give_up(lookup, "hllcheck found no node that serves the key's slot");
    }
  }
  run(std::move(requests));
  return lookups;
}

std::vector<Lookup> KeyLookup::find_on(const Node& node, bool is_asking, std::uint32_t database,
                                       std::span<const std::string> keys) {
  std::vector<Lookup> lookups = blank_lookups(database, keys);
  Requests requests;
  const Destination destination{topology_.add(node), is_asking};
  for (Lookup& lookup : lookups) {
    requests[destination].push_back(&lookup);
  }
  run(std::move(requests));
  return lookups;
}

void KeyLookup::run(Requests requests) {
  for (int hop = 0; hop <= kMostRedirections && !requests.empty(); ++hop) {
    Requests redirected;
    for (const auto& [destination, lookups] : requests) {
      for (std::span rest(lookups); !rest.empty();) {
        const auto batch = rest.first(std::min(kValuesAtOnce, rest.size()));
        rest = rest.subspan(batch.size());
        try {
          ask(destination, batch, redirected);
        } catch (const CheckError& error) {
          std::ranges::for_each(batch, [&](Lookup* one) { give_up(*one, error.what()); });
        }
      }
    }
    requests = std::move(redirected);
  }
}

// One GETRANGE returns all of a normal value, so a concurrent write cannot make it look damaged.
void KeyLookup::ask(Destination destination, std::span<Lookup* const> lookups,
                    Requests& redirected) {
  Session& session = sessions_.of(topology_.nodes[destination.first]);
  KeyPipeline pipeline{session, destination.second};
  if (const std::optional<hll::Reply> refusal = session.select(lookups[0]->stored.database)) {
    for (Lookup* lookup : lookups) {
      lookup->held = denies_database(*refusal) ? Held::nothing : Held::unreadable;
      lookup->detail = refusal_text(*refusal);
    }
    return;
  }
  for (const Lookup* lookup : lookups) {
    pipeline.queue_first_chunk(lookup->stored.key);
    pipeline.queue({"TTL", lookup->stored.key});
  }
  const std::vector<hll::Reply> replies = pipeline.replies();
  std::vector<Lookup*> of_other_types;
  for (std::size_t i = 0; i < lookups.size(); ++i) {
    Lookup& lookup = *lookups[i];
    const hll::Reply& start = replies[2 * i];
    const hll::Reply& ttl = replies[2 * i + 1];
    lookup.stored.node = session.name();
    lookup.stored.expiry = expiry_from(ttl);
    if (const std::optional<Redirection> to = redirection_in(start.is_error() ? start : ttl)) {
      give_up(lookup, why_redirected(lookup, pipeline));
      redirect(*to, destination, lookup, redirected);
    } else if (start.is_error() && !is_wrong_type(start)) {
      give_up(lookup, refusal_text(start));
    } else if (start.is_error()) {
      lookup.held = Held::nothing;
      of_other_types.push_back(&lookup);
    } else if (ttl.number == -2 || (start.text.empty() && ttl.is_error())) {
      lookup.held = Held::nothing;
    } else if (start.type != hll::Reply::Type::bulk) {
      give_up(lookup, "the server replies to GETRANGE with " + show(start));
    } else if (starts_like_a_value(start.text)) {
      read_the_rest(pipeline, lookup, start.text, most_bytes_);
    } else {
      lookup.held = Held::something_else;
      lookup.stored.kind = KeyKind::other_string;
      lookup.stored.bytes = start.text;
      lookup.stored.size = start.text.size() + (start.text.size() < kFirstChunk ? 0 : 1);
      lookup.detail = start.text.empty() ? "an empty string" : "a string that is not a HyperLogLog";
    }
  }
  name_types(pipeline, of_other_types);
  count_hidden(pipeline, of_other_types);
  check_server_counts(pipeline, lookups);
}

void KeyLookup::redirect(const Redirection& to, Destination from, Lookup& lookup,
                         Requests& redirected) {
  if (topology_.is_subset) {
    give_up(lookup,
            "the node redirects the read to a different node. If the node is a replica, check that "
            "it accepts READONLY");
    return;
  }
  const bool is_named = !to.host.empty() && to.host != "?";
  const std::string host = is_named ? to.host : topology_.nodes[from.first].address.host;
  redirected[{topology_.add(announced_node(entry_, host, to.port)), to.is_ask}].push_back(&lookup);
}

}  // namespace hllcheck::conformance
