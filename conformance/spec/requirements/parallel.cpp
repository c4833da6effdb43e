#include <fmt/format.h>

#include "conformance/spec/check/parallel_clients.hpp"
#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kClients = 4;

// Hands out elements that no one has added yet.
class NewElements {
 public:
  explicit NewElements(Random& random) : random_(random), next_(random.below(1U << 30U)) {}

  hll::Command added_to(const std::string& key, std::uint64_t most) {
    const std::uint64_t first = std::exchange(next_, next_ + random_.between(1, most));
    return expand({"PFADD", key, Argument::numbers("", first, next_ - 1)});
  }

 private:
  Random& random_;
  std::uint64_t next_;
};

using RoundMaker = std::function<Round(std::size_t number, NewElements& elements)>;

Checker in_rounds(std::size_t rounds, RoundMaker make) {
  return [rounds, make = std::move(make)](CheckContext& context) {
    Client& serial = context.start("serial");
    std::vector<Client*> clients;
    while (clients.size() < kClients) {
      // Each connects now, so that their first commands can race.
      clients.emplace_back(&context.fixture().join(serial, "client"))
          ->ask_unrecorded({"DEL", serial.key("none")});
    }
    NewElements elements(context.random());
    for (std::size_t number = 0; number < rounds * (context.is_thorough() ? 20 : 1); ++number) {
      play_round(serial, clients, make(number, elements));
    }
  };
}

// Every second round races to create a new key. The other rounds grow one key until it is dense.
Round adds(std::size_t number, NewElements& elements) {
  const std::string key =
      fmt::format("{}{}", number % 2 == 0 ? "new" : "old", number % 2 == 0 ? number : number / 80);
  Round round(kClients);
  for (std::vector<hll::Command>& commands : round) {
    for (int add = 0; add < 6; ++add) {
      commands.push_back(elements.added_to(key, 6));
    }
  }
  return round;
}

Round same_elements(std::size_t number, NewElements& elements) {
  std::vector<hll::Command> commands;
  for (int add = 0; add < 8; ++add) {
    commands.push_back(elements.added_to(fmt::format("k{}", number / 4), 1));
  }
  return Round(kClients, commands);
}

// When two keys are merged into each other, both end as the union, whichever merge runs first.
Round merges(std::size_t number, NewElements& elements) {
  const auto key = [&](const char* name) { return fmt::format("{}{}", name, number / 20); };
  const std::uint64_t most = number / 20 % 2 == 0 ? 20 : 600;
  if (number % 2 == 0) {
    return {{elements.added_to(key("a"), most)},
            {elements.added_to(key("b"), most)},
            {elements.added_to(key("s"), most)},
            {elements.added_to(key("t"), most)}};
  }
  return {{{"PFMERGE", key("a"), key("b")}, elements.added_to(key("d"), 5)},
          {{"PFMERGE", key("b"), key("a")}, elements.added_to(key("d"), 5)},
          {{"PFMERGE", key("d"), key("s")}, elements.added_to(key("d"), 5)},
          {{"PFMERGE", key("d"), key("t")}, {"PFCOUNT", key("b"), key("a")}}};
}

// A key passes the default sparse limit in its third round or so.
Round counts_while_growing(std::size_t number, NewElements& elements) {
  const std::string key = fmt::format("k{}", number / 5);
  Round round(kClients);
  for (int turn = 0; turn < 6; ++turn) {
    round[0].push_back(elements.added_to(key, 100));
    round[1].insert(round[1].end(), {elements.added_to(key, 100), {"PFCOUNT", key}});
    round[2].insert(round[2].end(), 2, {"PFCOUNT", key});
    round[3].push_back({"PFCOUNT", key, "missing"});
  }
  return round;
}

// With this many keys, some are on different shards or under different locks. Each client lists
// them in a different order, because that is what causes a deadlock.
Round many_keys(std::size_t number, NewElements& elements) {
  constexpr std::size_t kKeys = 11;
  Round round(kClients);
  for (std::size_t client = 0; client < kClients; ++client) {
    hll::Command count{"PFCOUNT"};
    hll::Command merge{"PFMERGE", fmt::format("d{}:{}", client % 2, number / 20)};
    for (std::size_t place = 0; place < kKeys; ++place) {
      const std::string key =
          fmt::format("k{}:{}", (place * (3 * client + 1) + client) % kKeys, number / 20);
      count.push_back(key);
      merge.push_back(key);
      if (number % 2 == 0) {
        round[client].push_back(elements.added_to(key, 3));
      }
    }
    round[client].push_back(number % 2 == 0 ? count : merge);
  }
  return round;
}

}  // namespace

Requirements parallel_requirements() {
  return {
      {"adds", "When several clients run PFADD on the same key concurrently, no element is lost.",
       in_rounds(80, adds)},
      {"same-element",
       "When several clients add the same new element concurrently, PFADD replies 1 to only one of "
       "them.",
       in_rounds(40, same_elements)},
      {"merges",
       "No element is lost when clients concurrently merge two keys into each other, or run "
       "PFMERGE and PFADD on the same key.",
       in_rounds(40, merges)},
      {"counts",
       "While other clients add to a key until it is dense, PFCOUNT never decreases, and stays "
       "between the counts before and after.",
       in_rounds(25, counts_while_growing)},
      {"shards",
       "When clients concurrently run PFCOUNT and PFMERGE on many keys in different orders, there "
       "is no deadlock and no element is lost.",
       in_rounds(20, many_keys)},
  };
}

}  // namespace hllcheck::conformance
