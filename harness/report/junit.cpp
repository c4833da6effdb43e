#include "harness/report/junit.hpp"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <map>
#include <sstream>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

// XML 1.0 has no way to write U+FFFE or U+FFFF, nor the control characters that printable()
// removes.
std::string xml_text(std::string_view text) {
  std::string safe = printable(text);
  for (const std::string_view forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = 0; (at = safe.find(forbidden, at)) != std::string::npos;) {
      safe.replace(at, forbidden.size(), quote(forbidden));
    }
  }
  return safe;
}

class JunitSuite {
 public:
  explicit JunitSuite(pugi::xml_node node) : node_(node) {}

  // `outcome` is failure, error or skipped; empty for a pass. GitLab drops a repeated name.
  void add(const std::string& group, const std::string& title, const std::string& outcome = "",
           const std::string& message = "", const std::string& details = "") {
    const int repeat = ++seen_[xml_text(group + "\n" + title)];
    pugi::xml_node test = node_.append_child("testcase");
    test.append_attribute("classname") = xml_text(group).c_str();
    test.append_attribute("name") =
        xml_text(repeat == 1 ? title : fmt::format("{} ({})", title, repeat)).c_str();
    ++totals_["tests"];
    if (!outcome.empty()) {
      ++totals_[outcome == "skipped" ? outcome : outcome + "s"];
      pugi::xml_node child = test.append_child(outcome.c_str());
      child.append_attribute("message") = xml_text(message).c_str();
      child.text() = xml_text(details).c_str();
    }
  }

  void write_totals(double seconds) {
    for (pugi::xml_node node : {node_, node_.parent()}) {
      for (const char* total : {"tests", "failures", "errors", "skipped"}) {
        node.append_attribute(total) = totals_[total];
      }
      node.append_attribute("time") = fmt::format("{:.2f}", seconds).c_str();
    }
  }

 private:
  pugi::xml_node node_;
  std::map<std::string, int> seen_;
  std::map<std::string, int> totals_;
};

const Finding* finding_of(const std::vector<Finding>& findings, const Check& check) {
  const auto found = std::find_if(findings.begin(), findings.end(), [&](const Finding& one) {
    return one.id == check.id &&
           std::count(one.targets.begin(), one.targets.end(), check.target) > 0;
  });
  return found == findings.end() ? nullptr : &*found;
}

void add_checks(JunitSuite& suite, const Report& report) {
  for (const Check& check : report.checks) {
    const std::string group = check.target + "." + check.level;
    if (const Finding* finding = finding_of(report.findings, check)) {
      suite.add(group, check.id, "failure", check.sentence, finding_text(*finding));
    } else if (const Finding* known = finding_of(report.known, check)) {
      suite.add(group, check.id, "skipped", "known from the baseline " + circumstances_of(*known));
    } else {
      suite.add(group, check.id, check.result == Result::passed ? "" : "skipped",
                fmt::format("{}: {}", name(check.result), check.detail));
    }
  }
}

void add_findings_and_gaps(JunitSuite& suite, const Report& report) {
  const std::string group = "hllcheck." + report.command;
  const auto has_no_check = [&](const Finding& finding) {
    return std::none_of(report.checks.begin(), report.checks.end(),
                        [&](const Check& check) { return check.id == finding.id; });
  };
  for (const Finding& finding : report.findings) {
    if (has_no_check(finding)) {
      suite.add(group + ".findings",
                finding.id + (finding.is_of_stored_key() ? " " + place_of_key(finding) : ""),
                report.acts_on(finding) ? "failure" : "", full_title(finding),
                finding_text(finding));
    }
  }
  for (const Finding& finding : report.known) {
    if (has_no_check(finding)) {
      suite.add(group + ".findings", finding.id, "skipped",
                "known from the baseline " + circumstances_of(finding));
    }
  }
  for (const Gap& gap : report.gaps) {
    suite.add(group + ".gaps", gap.what, "error", gap.why);
  }
  for (const std::string& line :
       report.checks.empty() ? report.not_tested : std::vector<std::string>()) {
    suite.add(group + ".not-tested", line, "skipped", "not tested");
  }
}

}  // namespace

std::string to_junit(const Report& report) {
  pugi::xml_document document;
  pugi::xml_node node = document.append_child("testsuites").append_child("testsuite");
  node.append_attribute("name") = ("hllcheck " + report.command).c_str();
  JunitSuite suite(node);
  add_checks(suite, report);
  add_findings_and_gaps(suite, report);
  if (report.checks.empty()) {  // so that a run with no finding is never empty
    constexpr std::array kOutcomes{"", "failure", "error", "error"};
    suite.add("hllcheck." + report.command, "verdict",
              kOutcomes.at(static_cast<std::size_t>(report.status())), report.headline);
  }
  suite.write_totals(report.seconds);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace hllcheck
