#include "harness/generate/law_steps.hpp"

#include <map>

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

void add_each_once(std::vector<Step>& all, std::span<const Step> more) {
  for (const Step& step : more) {
    add_once(all, step);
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

void add_hashes(Case& whole, const std::string& key, std::span<const std::uint64_t> hashes) {
  // The shrinker looks inside an argument of this size, and no command is long enough to time out.
  constexpr std::size_t kMostHashes = 4096;
  do {
    std::string bytes;
    for (const std::uint64_t hash : hashes.first(std::min(hashes.size(), kMostHashes))) {
      for (std::size_t byte = kHashBytes; byte-- > 0;) {
        bytes.push_back(static_cast<char>(hash >> 8 * byte));
      }
    }
    hashes = hashes.subspan(bytes.size() / kHashBytes);
    whole.add(bytes.empty() ? Step{"PFADD", key} : Step{kAddHash, key, std::move(bytes)});
  } while (!hashes.empty());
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

Step random_library_step(Random& random) {
  const std::string key = random.pick({"a", "b", "c"});
  if (random.one_in(2)) {
    return new_sketch(key, static_cast<unsigned>(random.between(kLeastPrecisionTried, 16)));
  }
  // A run of zeros, wherever it lies, is a high rank to some library.
  const std::uint64_t run = (std::uint64_t{1} << random.below(48)) - 1;
  const std::uint64_t zeros = std::rotl(run, static_cast<int>(random.below(64)));
  Case one;
  add_hashes(one, key, std::array{random.bits() & ~zeros});
  return one.steps.front();
}

Case with_law_checks(Case whole) {
  // For each key, the adds whose elements it holds, each as a command and one argument.
  std::map<std::string, std::vector<Step>> held;
  for (const Step& step : whole.steps) {
    const std::span<const Argument> rest =
        std::span(step).subspan(std::min(step.size(), size_t{2}));
    if (step.size() >= 2 && (is_word(step[0], "PFADD") || is_word(step[0], kAddHash))) {
      add_each_once(held[step[1].bytes()], mapped(rest, [&](const Argument& one) {
                      return Step{step[0], one};
                    }));
    } else if (step.size() >= 2 && is_word(step[0], kNewSketch)) {
      held[step[1].bytes()].clear();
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
        whole.add({one->front(), into, one->back()});
      }
      whole.add({"PFCOUNT", into});
    }
  }
  return whole;
}

}  // namespace hllcheck::harness
