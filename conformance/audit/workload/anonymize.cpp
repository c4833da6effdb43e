#include <random>

#include "conformance/audit/workload/reproducers.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// A word of this length is a count or an option, and identifies nobody.
constexpr std::size_t kLongestPlainWord = 2;

bool is_option(const std::string& word) {
  constexpr auto kOptions = std::to_array<std::string_view>(
      {"ABSTTL", "AND", "BIT", "BYTE", "DECODE", "ENCODING", "EXAT", "GET", "GETREG", "KEEPTTL",
       "NOT", "PERSIST", "PXAT", "REPLACE", "TODENSE", "XOR"});
  return word.size() <= kLongestPlainWord ||
         std::ranges::any_of(kOptions,
                             [&](std::string_view option) { return hll::same_word(word, option); });
}

class Anonymizer {
 public:
  explicit Anonymizer(Anonymization how) : how_(how), random_(how.seed) {}

  void anonymize(hll::Command& command) {
    const std::span<const std::string> keys = key_arguments(command);
    for (std::size_t at = 1; at < command.size() && command[0] != "SELECT"; ++at) {
      std::string& word = command[at];
      const bool is_key = !keys.empty() && &word >= keys.data() && &word <= &keys.back();
      if (word.starts_with(hll::kMagic) && !command[0].starts_with("PF")) {
        word = other_value(word);
      } else if (is_key) {
        word = keys_.try_emplace(word, "k" + std::to_string(keys_.size() + 1)).first->second;
      } else if (command[0] == "PFADD") {
        word = how_.keeps_registers ? hll::element_for(hll::place(word)) : look_alike(word);
      } else if (!is_option(word)) {
        word = look_alike(word);
      }
    }
  }

 private:
  char pick(int first, int last) {
    return static_cast<char>(first +
                             static_cast<int>(random_() % static_cast<unsigned>(last - first + 1)));
  }

  // A word always gets the same replacement, so that repeated words stay equal.
  std::string look_alike(const std::string& word) {
    const auto [entry, is_new] = words_.try_emplace(word, word);
    for (char& c : is_new ? std::span(entry->second) : std::span<char>()) {
      const auto byte = static_cast<unsigned char>(c);
      if (std::isdigit(byte) != 0) {
        c = pick('1', '9');
      } else if (std::isalpha(byte) != 0) {
        c = std::islower(byte) != 0 ? pick('a', 'z') : pick('A', 'Z');
      } else if (byte >= 0x80 || (byte > 0 && byte < ' ')) {
        c = byte >= 0x80 ? pick(0x80, 0xff) : pick(1, 8);
      }
    }
    return entry->second;
  }

  // All values are shuffled alike, so that their unions keep their counts.
  std::string other_value(const std::string& bytes) {
    const hll::Result<hll::Value> parsed = hll::parse(bytes);
    if (!parsed) {
      // Any text may start with these four letters, so only a real encoding's byte is kept too.
      const std::size_t magic = hll::kMagic.size();
      const std::size_t kept = magic + (bytes.size() > magic && bytes[magic] == 1 ? 1 : 0);
      return bytes.substr(0, kept) + look_alike(bytes.substr(kept));
    }
    hll::Value value = *parsed;
    std::shuffle(value.registers.begin(), value.registers.end(), std::mt19937_64(shuffle_));
    return hll::serialize(value);
  }

  Anonymization how_;
  std::mt19937_64 random_;
  /// It must stay secret, since whoever knew it could undo the shuffle.
  std::uint64_t shuffle_ = std::random_device()();
  std::map<std::string, std::string> keys_;
  std::map<std::string, std::string> words_;
};

}  // namespace

std::optional<Reproducer> anonymized(Reproducer reproducer, Anonymization how) {
  if (std::ranges::any_of(reproducer, [](const hll::Command& command) {
        return command[0].starts_with("EVAL") || command[0].starts_with("FCALL") ||
               command[0] == "FUNCTION";
      })) {
    return std::nullopt;
  }
  Anonymizer anonymizer(how);
  for (hll::Command& command : reproducer) {
    anonymizer.anonymize(command);
  }
  return reproducer;
}

std::string pattern_of_key(const std::string& key) {
  const std::size_t end = key.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  const bool has_prefix = end != std::string::npos && end > 0 && end <= 20 && key[end] == ':';
  return has_prefix ? key.substr(0, end + 1) + "*" : "*";
}

}  // namespace hllcheck::conformance
