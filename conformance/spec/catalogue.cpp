#include "conformance/spec/catalogue.hpp"

#include <algorithm>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {

const std::vector<Topic>& topics() {
  static const std::vector<Topic> kAll = [] {
    std::vector<Topic> all{
        pfadd_topic(),    pfcount_topic(),       pfmerge_topic(),  keys_topic(),
        types_topic(),    protocol_topic(),      accuracy_topic(), hash_topic(),
        estimate_topic(), format_topic(),        sparse_topic(),   cache_topic(),
        merging_topic(),  pfdebug_topic(),       lenient_topic(),  survival_topic(),
        refusal_topic(),  circumstances_topic(), keyspace_topic(), clients_topic(),
        access_topic(),   replicas_topic(),      storage_topic(),  parallel_topic()};
    for (Topic& topic : all) {
      for (Requirement& requirement : topic.requirements) {
        requirement.id.insert(0, std::string(topic.name) + ".");
        requirement.level = topic.level;
        requirement.topic = topic.name;
      }
    }
    return all;
  }();
  return kAll;
}

const Requirement* find_requirement(std::string_view id) {
  for (const Topic& topic : topics()) {
    for (const Requirement& requirement : topic.requirements) {
      if (requirement.id == id) {
        return &requirement;
      }
    }
  }
  return nullptr;
}

std::vector<const Requirement*> select_requirements(std::span<const std::string> names,
                                                    bool with_opt_ins) {
  std::vector<std::string> unused(names.begin(), names.end());
  std::vector<const Requirement*> chosen;
  for (const Topic& topic : topics()) {
    for (const Requirement& one : topic.requirements) {
      const bool is_usual = with_opt_ins || !one.is_opt_in;
      const auto picks = [&](const std::string& given) {
        const std::string word = lower_case(trimmed(given));
        return word == one.id ||
               (is_usual && (word == topic.name || word == name(topic.level) ||
                             word == std::to_string(static_cast<int>(topic.level) + 1)));
      };
      if (names.empty() ? is_usual : std::ranges::any_of(names, picks)) {
        chosen.push_back(&one);
      }
      std::erase_if(unused, picks);
    }
  }
  if (!unused.empty()) {
    throw InputError(quote(unused.front()) +
                     " is no requirement, topic or level; conform --list shows them");
  }
  return chosen;
}

}  // namespace hllcheck::conformance
