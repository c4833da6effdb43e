#include "conformance/data/compare/renames.hpp"

#include <algorithm>
#include <map>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::conformance {
namespace {

std::pair<std::string, std::string> rename_rule_in(const std::string& text) {
  std::vector<std::string> sides(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '=') {
      sides.emplace_back();
    } else {
      at += text.compare(at, 2, "\\=") == 0 ? 1U : 0U;
      sides.back() += text[at];
    }
  }
  if (sides.size() != 2) {
    throw InputError("--rename requires the form OLD=NEW, but got " + quote(text) +
                     ". If a prefix contains an equals sign, write it as \\=");
  }
  return {sides[0], sides[1]};
}

// Returns a rule as one word for a shell.
std::string rename_argument(const std::string& from, const std::string& to) {
  std::string rule;
  for (const std::string* side : {&from, &to}) {
    for (const char byte : *side) {
      rule += byte == '=' ? "\\=" : std::string(1, byte);
    }
    rule += side == &from ? "=" : "";
  }
  return shell_command({rule});
}

}  // namespace

Renames::Renames(std::span<const std::string> rules) {
  for (const std::string& text : rules) {
    const auto rule = rename_rule_in(text);
    if (std::any_of(rules_.begin() + 1, rules_.end(),
                    [&](const auto& one) { return one.first == rule.first && one != rule; })) {
      throw InputError("two --rename options map the prefix " + quote(rule.first) +
                       " to different new prefixes. Remove one of the options");
    }
    rules_.push_back(rule);
  }
}

std::uint32_t Renames::rule_for(std::string_view old_key) const {
  std::uint32_t best = 0;
  for (std::uint32_t rule = 1; rule < rules_.size(); ++rule) {
    const std::string& prefix = rules_[rule].first;
    best = old_key.starts_with(prefix) && prefix.size() >= rules_[best].first.size() ? rule : best;
  }
  return best;
}

std::string Renames::new_name(std::string_view old_key, std::uint32_t rule) const {
  return std::string(rules_[rule].second).append(old_key.substr(rules_[rule].first.size()));
}

std::string Renames::old_name(std::string_view new_key, std::uint32_t rule) const {
  return std::string(rules_[rule].first).append(new_key.substr(rules_[rule].second.size()));
}

std::string Renames::likely_old_name(std::string_view new_key) const {
  for (std::uint32_t rule = 1; rule < rules_.size(); ++rule) {
    if (new_key.starts_with(rules_[rule].second) && rule_for(old_name(new_key, rule)) == rule) {
      return old_name(new_key, rule);
    }
  }
  return std::string(new_key);
}

void RenameGuesser::add_missing(const std::string& old_key, std::string_view digest) {
  constexpr std::size_t kMostSamples = 24;
  if (samples_.size() < kMostSamples) {
    samples_.push_back({old_key, std::string(digest)});
  }
}

void RenameGuesser::add_new(const std::string& key, std::string_view digest) {
  for (Sample& sample : samples_) {
    const auto shared = static_cast<std::size_t>(
        std::mismatch(key.rbegin(), key.rend(), sample.key.rbegin(), sample.key.rend()).first -
        key.rbegin());
    const std::pair likeness(digest == sample.digest, shared);
    if (shared > 0 && likeness > sample.likeness && key != sample.key) {
      sample.best = key;
      sample.likeness = likeness;
    }
  }
}

std::string RenameGuesser::suggestion() const {
  std::map<std::pair<std::string, std::string>, std::size_t> votes;
  for (const Sample& sample : samples_) {
    const std::string& key = sample.key;
    std::size_t end = key.size() - sample.likeness.second;
    std::size_t new_end = sample.best.size() - sample.likeness.second;
    // "old:" and "world:" share an ending, but people rename whole parts of a name.
    const bool is_boundary =
        (end == 0 || key[end - 1] == ':') && (new_end == 0 || sample.best[new_end - 1] == ':');
    if (const std::size_t colon = key.find(':', end);
        !is_boundary && end > 0 && new_end > 0 && colon != std::string::npos) {
      new_end += colon + 1 - std::exchange(end, colon + 1);
    }
    votes[{key.substr(0, end), sample.best.substr(0, new_end)}] += sample.best.empty() ? 0U : 1U;
  }
  std::vector<std::string> options;
  for (const auto& [rule, count] : votes) {
    if (count >= 2 && 5 * count >= samples_.size()) {
      options.push_back("--rename " + rename_argument(rule.first, rule.second));
    }
  }
  return joined(options, " ");
}

}  // namespace hllcheck::conformance
