#include "conformance/spec/requirements/situations.hpp"

#include <fmt/format.h>

#include <array>
#include <deque>

#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

struct KeyState {
  /// It is also the name of the key, so that the dialogue in a finding explains itself.
  const char* name;
  const char* making;
  bool is_loaded = false;
};

constexpr auto kKeyStates = std::to_array<KeyState>({
    {"missing", ""},
    {"sparse", "PFADD {0} a"},
    {"sparse-counted", "PFADD {0} a; PFCOUNT {0}"},
    {"dense", "PFADD {0} a element(1,33)"},
    {"dense-counted", "PFADD {0} a element(1,33); PFCOUNT {0}"},
    // This damage crashes no known build. A command that detects it replies with an error.
    {"damaged", "SET {0} H'7fff00'", true},
});

// The last command of each is the one that is observed.
constexpr auto kUses = std::to_array<const char*>({
    "PFADD {0}",
    "PFADD {0} a",
    "PFADD {0} b",
    "PFADD {0} b a",
    "PFADD {0} a b",
    "PFADD {0} element(2,40)",
    "PFADD {0} number(1..2000)",
    "PFMERGE {0}",
    "PFMERGE {0} missing-source",
    "PFADD source a; PFMERGE {0} source",
    "PFADD source b; PFADD other c; PFMERGE {0} source other",
    "PFADD dense-source element(2,40); PFMERGE {0} dense-source",
    "PFCOUNT {0}",
    "PFADD source b; PFCOUNT {0} source",
});

// Nothing for a command that fails halfway, because no client or replica is told of its write.
std::optional<Situation> set_up(const CheckContext& context, Client& client, const Case& steps,
                                const std::string& prefix) {
  hll::Model model(context.profile(), context.target().facts().sparse_limit);
  const auto prefixed = [&](const Step& step) {
    return with_key_prefix(expand(step), client.host().key_prefix() + prefix);
  };
  hll::Command clearing{"DEL"};
  for (const std::string& key : make_plan(steps, false).keys) {
    clearing.push_back(client.key(prefix + key));
  }
  client.ask_all({clearing});
  for (const Step& step : std::span(steps.steps).first(steps.steps.size() - 1)) {
    model.run(prefixed(step));
    client.need(prefixed(step));
  }

  Situation situation{prefixed(steps.steps.back())};
  const std::span<const std::string> keys = keys_of(situation.command).value();
  situation.sources.assign(keys.begin() + 1, keys.end());
  const std::string stored(model.stored(situation.key()).value_or(""));
  situation.right_reply = model.run(situation.command).reply.value();
  situation.key_exists = !stored.empty();
  const bool changes = model.stored(situation.key()).value_or("") != stored;
  if (situation.right_reply.is_error() && changes) {
    return std::nullopt;
  }
  situation.writes = changes || situation.right_reply == hll::Reply::ok();
  return situation;
}

// Sets up each situation in turn. `visit` must send its command.
void for_each_situation(const CheckContext& context, Client& client, Uses uses,
                        const SituationHook& visit) {
  std::size_t number = 0;
  for (const char* use : kUses) {
    const bool is_count = std::string_view(use).find("PFCOUNT") != std::string_view::npos;
    if (uses != Uses::all && is_count != (uses == Uses::counts)) {
      continue;
    }
    for (const KeyState& state : kKeyStates) {
      if (state.is_loaded && !(context.has(Feature::dump) && context.has(Feature::load))) {
        continue;
      }
      const Case steps =
          case_of(fmt::format(fmt::runtime(state.making + std::string("; ") + use), state.name));
      if (const auto situation = set_up(context, client, steps, fmt::format("{}:", ++number))) {
        visit(*situation);
      }
    }
  }
}

}  // namespace

void try_situations(const CheckContext& context, Client& client, Uses uses,
                    const SituationHook& before, const SituationHook& after) {
  bool has_observed_a_write = false;
  for_each_situation(context, client, uses, [&](const Situation& situation) {
    before(situation);
    const hll::Reply reply = client.ask(situation.command);
    const bool is_any_count =
        situation.is_count() && !reply.is_error() && !situation.right_reply.is_error();
    if (is_any_count || reply == situation.right_reply) {
      has_observed_a_write |= situation.writes;
      after(situation);
    }
  });
  // The commands that change nothing would pass every such check.
  if (!has_observed_a_write) {
    throw Untestable(
        "no PF command that writes returned the correct reply, so its side effects could not be "
        "checked");
  }
}

void expect_same_outcomes(const CheckContext& context, Client& client, const Sender& send) {
  const auto reading = [&](const Situation& situation) {
    return hll::Command{context.has(Feature::dump) ? "GET" : "PFCOUNT", situation.key()};
  };
  std::deque<std::vector<hll::Reply>> plain;
  for_each_situation(context, client, Uses::all, [&](const Situation& situation) {
    plain.push_back(client.ask_all({situation.command, reading(situation)}));
  });
  for_each_situation(context, client, Uses::all, [&](const Situation& situation) {
    if (const hll::Reply& reply = plain.front()[0]; !reply.is_error()) {
      if (const auto odd =
              contrast_replies(situation.command, reply, send(situation.command), false)) {
        throw Mismatch(odd->kind, odd->expected, odd->actual);
      }
      client.expect(reading(situation), plain.front()[1]);
    }
    plain.pop_front();
  });
}

bool leave_first_database(const CheckContext& context, std::initializer_list<Client*> clients) {
  // A new connection would start in database 0 again, and the clean-up removes keys only there.
  if (context.target().is_shared() || context.target().facts().hangs_up_after_errors) {
    return false;
  }
  Client& first = **clients.begin();
  first.ask_all({{"SET", "in-the-first", ""}});
  for (Client* client : clients) {
    client->ask({"SELECT", "1"});
  }
  // Some servers accept SELECT, but have only one database.
  return first.ask_unrecorded({"EXISTS", "in-the-first"}) == hll::Reply::integer(0);
}

}  // namespace hllcheck::conformance
