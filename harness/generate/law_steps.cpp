#include "harness/generate/law_steps.hpp"

#include <map>

#include "harness/case/indirect.hpp"

namespace hllcheck::harness {
namespace {

Argument odd_element(Random& random) {
  switch (random.below(5)) {
    case 0:
      return random.pick({"", " ", "0", "\xc3\xa9", "\xf0\x9f\x99\x82"});
    case 1:
      return random.bytes(random.between(1, 40));
    case 2:
      return Argument(std::vector<Piece>{{random.bytes(1), random.scaled(5000)}});
    case 3: {
      // Ranks that no set of ordinary elements reaches, in a library that has Redis's hash.
      const std::size_t first = random.below(hll::kRegisterCount - 64);
      const std::size_t last = first + random.below(64);
      return Argument::elements(first, last,
                                static_cast<std::uint8_t>(random.between(1, hll::kMaxRank - 2)));
    }
    default:
      return "e" + std::to_string(random.below(40));
  }
}

void add_each_once(std::vector<Argument>& all, std::span<const Argument> more) {
  for (const Argument& argument : more) {
    add_once(all, argument);
  }
}

}  // namespace

void add_range(Case& whole, const std::string& key, const ElementRange& range, AddOrder order,
               std::uint64_t most_in_command) {
  if (range.size == 0) {
    whole.add({"PFADD", key});
  }
  for (std::uint64_t done = 0; done < range.size; done += most_in_command) {
    const Series all = order == AddOrder::upwards
                           ? Series{range.first, range.first + range.size - 1}
                           : Series{range.first + range.size - 1, range.first};
    whole.add({"PFADD", key,
               Argument::numbers(range.prefix, all.at(done),
                                 all.at(std::min(done + most_in_command, range.size) - 1))});
  }
}

Argument random_law_elements(Random& random, std::uint64_t largest) {
  if (random.one_in(4)) {
    return odd_element(random);
  }
  const std::uint64_t size = random.scaled(largest);
  const std::uint64_t first = random.one_in(2) ? 1 : random.scaled(4 * size);
  const std::string prefix = random.one_in(3) ? std::to_string(random.below(100'000)) + ":" : "e";
  return Argument::numbers(prefix, first, first + size - 1);
}

Step random_law_step(Random& random, std::uint64_t largest) {
  const std::string key = random.pick({"a", "a", "b", "b", "c"});
  const auto other_key = [&] {
    return std::string(1, static_cast<char>('a' + (key[0] - 'a' + (random.one_in(2) ? 1 : 2)) % 3));
  };
  switch (random.below(10)) {
    case 0:
      return {"PFCOUNT", key};
    case 1:
      return {"PFCOUNT", key, other_key()};
    case 2:
    case 3:
      return {"PFMERGE", key, other_key()};
    case 4:
      return {"PFMERGE", random.one_in(2) ? key : "d", other_key(), other_key()};
    case 5:
      return dump_and_load(key, other_key());
    default:
      return {"PFADD", key, random_law_elements(random, largest)};
  }
}

Case with_law_checks(Case whole) {
  std::map<std::string, std::vector<Argument>> held;
  for (const Step& step : whole.steps) {
    const std::span<const Argument> rest =
        std::span(step).subspan(std::min(step.size(), size_t{2}));
    if (step.size() >= 2 && is_word(step[0], "PFADD")) {
      add_each_once(held[step[1].bytes()], rest);
    } else if (step.size() >= 2 && is_word(step[0], "PFMERGE")) {
      for (const Argument& source : rest) {
        add_each_once(held[step[1].bytes()], std::vector(held[source.bytes()]));
      }
    } else if (step.size() >= 3 && is_word(step[0], "COPY") && !held[step[1].bytes()].empty()) {
      held[step[2].bytes()] = held[step[1].bytes()];
    }
  }
  for (const auto& [key, elements] : held) {
    whole.add({"PFCOUNT", key});
    for (const std::string& into : {key, "all-of-" + key}) {
      for (auto one = elements.rbegin(); one != elements.rend(); ++one) {
        whole.add({"PFADD", into, *one});
      }
      whole.add({"PFCOUNT", into});
    }
  }
  return whole;
}

}  // namespace hllcheck::harness
