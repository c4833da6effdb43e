#include <fmt/format.h>

#include "conformance/audit/config/configuration.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

std::vector<std::string> texts_of(const Configuration& configuration, Handling handling) {
  std::vector<std::string> texts;
  for (const Directive& directive : configuration.directives) {
    if (handling_of(directive) == handling) {
      add_once(texts, directive_text(directive));
    }
  }
  return texts;
}

bool refuses(std::span<const Refusal> refusals, const Directive& directive) {
  return std::ranges::any_of(refusals, [&](const Refusal& one) {
    return one.directive.place == directive.place && one.directive.name == directive.name;
  });
}

Finding refusal_finding(const Refusal& refusal, const Version& from, const Version& to) {
  const std::string text = directive_text(refusal.directive);
  std::string slug = refusal.directive.name;
  std::replace(slug.begin(), slug.end(), '_', '-');
  return {
      .id = "config.refused." + slug,
      .signature = {Kind::migration},
      .title = fmt::format("{} does not start with \"{}\" in your configuration", to.role, text),
      .targets = {to.name},
      .expected = {from.name, "no objection to " + refusal.directive.place},
      .actual = {to.name, refusal.complaint},
      .needs = Needs{.settings = {text}},
      .remedies = {
          {fmt::format("Remove or replace {} ({}) before the move. The audit ran {} without it.",
                       refusal.directive.name, refusal.directive.place, to.role),
           true}}};
}

}  // namespace

void report_configuration(const Configuration& configuration, Upgrade& upgrade) {
  Report& report = upgrade.report;
  if (configuration.origin.empty()) {
    return;
  }
  const bool loads_modules =
      contains(mapped(configuration.directives, &Directive::name), "loadmodule");
  if (loads_modules) {
    report.leave_out("Your modules",
                     "hllcheck loads none, since a module may reach out to anything", false);
  }
  const std::vector<Refusal>& of_from = configuration.refusals[kFrom];
  for (const Refusal& refusal : configuration.refusals[upgrade.to]) {
    const Directive& directive = refusal.directive;
    if (configuration.is_a_file && !refuses(of_from, directive)) {
      record_finding(upgrade, refusal_finding(refusal, upgrade.old_version, upgrade.new_version),
                     kOnNewOnly);
      continue;
    }
    // The user's own server starts with this file, so these builds must lack something.
    const bool matters =
        configuration.is_a_file && handling_of(directive) != Handling::dropped && !loads_modules;
    report.leave_out(fmt::format("The directive {}{}", directive_text(directive),
                                 directive.place.empty() ? "" : " (" + directive.place + ")"),
                     fmt::format("{} it: {}",
                                 configuration.is_a_file ? "both versions refuse"
                                                         : upgrade.new_version.role + " refuses",
                                 refusal.complaint),
                     matters);
  }
  for (const Refusal& refusal : of_from) {
    if (!refuses(configuration.refusals[upgrade.to], refusal.directive)) {
      report.add_note(fmt::format("{} ran without {}, which it refuses.", upgrade.old_version.role,
                                  directive_text(refusal.directive)));
    }
  }
  Section section{"Your configuration: " + configuration.origin};
  for (const auto& [handling, title] :
       {std::pair(Handling::kept, "Kept: "),
        {Handling::kept_for_exposure, "Kept for measuring who can reach a fault: "},
        {Handling::dropped, "Dropped, since they name a file, an address, a peer or a secret: "}}) {
    if (const std::vector<std::string> texts = texts_of(configuration, handling); !texts.empty()) {
      section.items.push_back({title + joined(texts, ", ") + "."});
    }
  }
  report.appendices.push_back(std::move(section));
}

Json configuration_json(const Configuration& configuration) {
  return {{"origin", configuration.origin},
          {"kept", texts_of(configuration, Handling::kept)},
          {"kept_for_reach", texts_of(configuration, Handling::kept_for_exposure)},
          {"dropped", texts_of(configuration, Handling::dropped)}};
}

}  // namespace hllcheck::conformance
