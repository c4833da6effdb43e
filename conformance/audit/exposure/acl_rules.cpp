#include "conformance/audit/exposure/acl.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Returns whether the rule has a known form.
bool take_acl_rule(Grant& grant, const std::string& rule) {
  constexpr auto kIrrelevant = std::to_array<std::string_view>(
      {"on", "off", "nopass", "resetpass", "allchannels", "resetchannels", "alldbs", "resetdbs",
       "sanitize-payload", "skip-sanitize-payload"});
  const std::string word = lower_case(rule);
  if (word.starts_with('+') || word.starts_with('-') || word == "allcommands" ||
      word == "nocommands") {
    grant.command_rules.push_back(word);
  } else if (word == "allkeys" || word == "~*" || word == "%rw~*" || word == "%wr~*") {
    grant.has_every_key = true;
  } else if (word == "resetkeys") {
    grant.has_every_key = false;
  } else {
    return word.find_first_of("~%&") == 0 || word.starts_with("db=") || word.empty() ||
           contains(kIrrelevant, word);
  }
  return true;
}

}  // namespace

Grants grants_of(const AclUser& user) {
  Grants grants;
  for (const std::string& rule : user.rules) {
    bool is_known = true;
    if (lower_case(rule) == "reset") {
      grants = {};
    } else if (lower_case(rule) == "clearselectors") {
      grants.all.resize(1);
    } else if (rule.starts_with('(') && rule.ends_with(')')) {
      Grant& grant = grants.all.emplace_back();
      grant.selector = rule.substr(1, rule.size() - 2);
      for (const std::string& inner : acl_words(grant.selector)) {
        is_known = take_acl_rule(grant, inner) && is_known;
      }
    } else {
      is_known = take_acl_rule(grants.all.front(), rule);
    }
    grants.are_understood = grants.are_understood && is_known;
  }
  return grants;
}

AclChange denying(const AclUser& user, std::span<const std::string> denials, bool in_selectors) {
  const std::vector<Grant> grants = grants_of(user).all;
  AclChange change{user, {denials.begin(), denials.end()}, grants.front().command_rules};
  // Allowing each command again would leave the user with a longer list of rules.
  if (change.undo.empty() ||
      !is_among(change.undo.front(), {"+@all", "-@all", "allcommands", "nocommands"})) {
    change.undo.insert(change.undo.begin(), "-@all");
  }
  if (!in_selectors || grants.size() == 1) {
    return change;
  }
  // A selector cannot be changed, only replaced.
  change.rules.emplace_back("clearselectors");
  change.undo.emplace_back("clearselectors");
  for (const Grant& grant : std::span(grants).subspan(1)) {
    const std::string own(trimmed(grant.selector));
    change.rules.push_back("(" + std::string(trimmed(own + " " + joined(denials, " "))) + ")");
    change.undo.push_back("(" + own + ")");
  }
  return change;
}

std::string setuser_text(const AclUser& user, std::span<const std::string> rules) {
  std::vector<std::string> words{user.name};
  extend(words, rules);
  for (std::string& word : words) {
    const bool is_plain =
        word.find_first_of(" ';") == std::string::npos && quote(word).size() == word.size() + 2;
    word = is_plain ? word : quote(word);
  }
  return "ACL SETUSER " + joined(words, " ");
}

}  // namespace hllcheck::conformance
