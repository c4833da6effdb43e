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

// Such as "the rule +json.get of user app (users.acl, line 3)".
std::string refused_text(const Refusal& refusal) {
  const Directive& directive = refusal.directive;
  const bool is_named = directive.is_in_acl_file || directive.name == "user";
  return fmt::format(
      "{}{}{}", refusal.rule.empty() ? (is_named ? "" : "the directive ") : refusal.rule + " of ",
      directive_text(directive), directive.place.empty() ? "" : " (" + directive.place + ")");
}

Finding refusal_finding(const Refusal& refusal, const Version& from, const Version& to) {
  const std::string text = refused_text(refusal);
  std::string slug = refusal.directive.name;
  std::replace(slug.begin(), slug.end(), '_', '-');
  return {.id = "config.refused." + slug,
          .signature = {Kind::migration},
          .title = fmt::format("{} refuses to start with {}", to.role, text),
          .targets = {to.name},
          .expected = {from.name, "no objection to " + refusal.directive.place},
          .actual = {to.name, refusal.complaint},
          .needs = Needs{.settings = {directive_text(refusal.directive)}},
          .remedies = {{fmt::format("Before the upgrade, remove or replace {}. The audit ran {} "
                                    "without that line.",
                                    text, to.role),
                        true}}};
}

// Findings with one id become one, so that one must name every refused line.
void record_refusal(Upgrade& upgrade, const Refusal& refusal) {
  Finding finding = refusal_finding(refusal, upgrade.old_version, upgrade.new_version);
  const auto same = std::ranges::find(upgrade.report.findings, finding.id, &Finding::id);
  if (same == upgrade.report.findings.end()) {
    return record_finding(upgrade, std::move(finding), kOnNewOnly);
  }
  same->remedies.front().text += " It also refuses " + refused_text(refusal) + ".";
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
  for (const Refusal& refusal : configuration.refusals[kTo]) {
    const Directive& directive = refusal.directive;
    if (configuration.is_a_file && !refuses(of_from, directive)) {
      record_refusal(upgrade, refusal);
    } else if (!configuration.is_a_file) {
      report.leave_out(upgrade.new_version.role + " with " + refused_text(refusal),
                       "it refuses that: " + refusal.complaint, false);
    } else {
      // The user's own server may have a module or a build option that these builds lack.
      const bool matters = directive.name == kAclComment || (is_used(directive) && !loads_modules);
      const std::string what = "Both versions refuse to start with " + refused_text(refusal);
      report.leave_out(what, refusal.complaint, matters);
      if (!matters) {
        upgrade.asides.push_back(what + ". Check that your own builds take it.");
      }
    }
  }
  for (const Refusal& refusal : of_from) {
    if (!refuses(configuration.refusals[kTo], refusal.directive)) {
      const std::string note =
          fmt::format("{} refuses to start with {}, so it ran without that line.",
                      upgrade.old_version.role, refused_text(refusal));
      report.add_note(note);
      if (configuration.is_a_file) {
        upgrade.asides.push_back(note);
      }
    }
  }
  Section section{"The audited configuration: " + configuration.origin};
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
