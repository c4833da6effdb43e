#include "conformance/laws/catalogue.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

const std::vector<GenericCheck>& generic_checks() {
  static const std::vector<GenericCheck> kAll = [] {
    std::vector<GenericCheck> all;
    for (const LawFacts& facts : all_laws()) {
      all.push_back({signature_of(facts.law).id(), facts.sentence,
                     [law = facts.law](GenericContext& context) { check_property(context, law); },
                     facts.law});
    }
    for (GenericCheck& check : accuracy_checks()) {
      all.push_back(std::move(check));
    }
    return all;
  }();
  return kAll;
}

}  // namespace

const GenericCheck* find_generic_check(std::string_view id) {
  const std::vector<GenericCheck>& all = generic_checks();
  const auto found =
      std::ranges::find_if(all, [&](const GenericCheck& one) { return one.id == id; });
  return found == all.end() ? nullptr : &*found;
}

std::vector<const GenericCheck*> select_generic_checks(std::span<const std::string> names) {
  std::vector<std::string> unused(names.begin(), names.end());
  std::vector<const GenericCheck*> chosen;
  for (const GenericCheck& check : generic_checks()) {
    const auto picks = [&](const std::string& given) {
      const std::string word = lower_case(trimmed(given));
      return word == check.level() || word == (check.law ? "1" : "2") ||
             (check.id + ".").starts_with(word + ".");
    };
    if (names.empty() || std::ranges::any_of(names, picks)) {
      chosen.push_back(&check);
    }
    std::erase_if(unused, picks);
  }
  if (!unused.empty()) {
    throw InputError(quote(unused.front()) +
                     " is no requirement or level of the generic profile; conform --list "
                     "--profile generic shows them");
  }
  return chosen;
}

}  // namespace hllcheck::conformance
