#include <fmt/format.h>

#include "conformance/audit/config/configuration.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

std::vector<std::string> texts_of(const Configuration& configuration, Handling handling) {
  std::vector<std::string> texts;
  for (const Directive& directive : configuration.directives) {
    if (handling_of(directive) == handling && directive.name != kAclComment) {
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

// For example: the rule +json.get of the ACL user "app" (users.acl, line 3).
std::string refused_text(const Refusal& refusal) {
  const Directive& directive = refusal.directive;
  const std::string subject =
      directive.name == "user" && !directive.arguments.empty()
          ? "the ACL user \"" + abridged(directive.arguments[0], 40) + "\""
          : (directive.is_in_acl_file ? "" : "the directive ") + directive_text(directive);
  return fmt::format("{}{}{}", refusal.rule.empty() ? "" : refusal.rule + " of ", subject,
                     directive.place.empty() ? "" : " (" + directive.place + ")");
}

Finding refusal_finding(const Refusal& refusal, const Version& from, const Version& to) {
  const std::string text = refused_text(refusal);
  std::string slug = refusal.directive.name;
  std::replace(slug.begin(), slug.end(), '_', '-');
  return {.id = "config.refused." + slug,
          .signature = {Kind::migration},
          .title = fmt::format("{} refuses to start with {}", to.role, text),
          .targets = {to.name},
          .expected = {from.name, "accepts " + refusal.directive.place},
          .actual = {to.name, refusal.complaint},
          .needs = Needs{.settings = {directive_text(refusal.directive)}},
          .remedies = {{fmt::format("Before the upgrade, remove or replace {}. {} refuses to start "
                                    "with that line, so the audit ran without it.",
                                    text, to.role),
                        true}}};
}

// Findings with the same id are merged, so the merged finding must name every refused line.
void record_refusal(Upgrade& upgrade, const Refusal& refusal) {
  Finding finding = refusal_finding(refusal, upgrade.old_version, upgrade.new_version);
  const auto same = std::ranges::find(upgrade.report.findings, finding.id, &Finding::id);
  if (same == upgrade.report.findings.end()) {
    return record_finding(upgrade, std::move(finding), kOnNewOnly);
  }
  same->remedies.front().text += " Also remove or replace " + refused_text(refusal) + ".";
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
                     "hllcheck does not load modules, because a module can access any file or host",
                     false);
  }
  const std::vector<Refusal>& of_from = configuration.refusals[kFrom];
  for (const Refusal& refusal : configuration.refusals[kTo]) {
    const Directive& directive = refusal.directive;
    if (configuration.is_a_file && !refuses(of_from, directive)) {
      record_refusal(upgrade, refusal);
    } else if (!configuration.is_a_file) {
      report.leave_out(
          upgrade.new_version.role + " with " + refused_text(refusal),
          "this version refuses to start with that setting (" + refusal.complaint + ")", false);
    } else {
      // The user's own server may have a module or a build option that these builds lack.
      const bool matters = directive.name == kAclComment || (is_used(directive) && !loads_modules);
      report.leave_out("Your configuration with " + refused_text(refusal),
                       "both versions refuse to start with that line (" + refusal.complaint + ")",
                       matters);
      if (!matters) {
        upgrade.asides.push_back("Both versions refuse to start with " + refused_text(refusal) +
                                 ". Check that your own builds accept that line.");
      }
    }
  }
  for (const Refusal& refusal : of_from) {
    if (!refuses(configuration.refusals[kTo], refusal.directive)) {
      const std::string note = fmt::format(
          "{} refuses to start with {}, so the audit ran this version without that line.",
          upgrade.old_version.role, refused_text(refusal));
      report.add_note(note);
      if (configuration.is_a_file) {
        upgrade.asides.push_back(note);
      }
    }
  }
  Section section{"The audited configuration: " + configuration.origin};
  for (const auto& [handling, title] :
       {std::pair(Handling::kept, "Applied to the test servers: "),
        {Handling::kept_for_exposure, "Used only to find out who can trigger a bug: "},
        {Handling::dropped,
         "Not applied, because they refer to a file, an address, a different server or a "
         "secret: "}}) {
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
