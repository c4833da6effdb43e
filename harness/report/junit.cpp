#include <fmt/format.h>
#include <pugixml.hpp>

#include <map>
#include <unordered_map>

#include "harness/base/text.hpp"
#include "harness/report/formats.hpp"

namespace hllcheck::harness {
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

// Each test is a small document of its own, so that the whole is never in memory.
class JunitSuite : pugi::xml_writer {
 public:
  /// Without a file, it only counts.
  explicit JunitSuite(OutputFile* file) : file_(file) {}

  // `outcome` is failure, error or skipped; empty for a pass. GitLab drops a repeated name.
  void add(const std::string& group, const std::string& title, const std::string& outcome = "",
           const std::string& message = "", const Finding* details = nullptr) {
    ++totals_["tests"];
    ++totals_[outcome == "skipped" ? outcome : outcome + "s"];
    if (file_ == nullptr) {
      return;
    }
    const int repeat = ++seen_[std::hash<std::string>()(xml_text(group + "\n" + title))];
    pugi::xml_document document;
    pugi::xml_node test = document.append_child("testcase");
    test.append_attribute("classname") = xml_text(group).c_str();
    test.append_attribute("name") =
        xml_text(repeat == 1 ? title : fmt::format("{} ({})", title, repeat)).c_str();
    if (!outcome.empty()) {
      pugi::xml_node child = test.append_child(outcome.c_str());
      child.append_attribute("message") = xml_text(message).c_str();
      child.text() = xml_text(details != nullptr ? finding_text(*details) : "").c_str();
    }
    test.print(*this, "  ", pugi::format_default, pugi::encoding_utf8, 2);
  }

  std::string totals(double seconds) {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.2f}")",
                       totals_["tests"], totals_["failures"], totals_["errors"], totals_["skipped"],
                       seconds);
  }

 private:
  void write(const void* bytes, std::size_t size) override {
    file_->write({static_cast<const char*>(bytes), size});
  }

  OutputFile* file_;
  std::unordered_map<std::size_t, int> seen_;
  std::map<std::string, int> totals_;
};

const Finding* finding_of(const std::vector<Finding>& findings, const CheckResult& check) {
  const auto found = std::ranges::find_if(findings, [&](const Finding& one) {
    return one.id == check.id && contains(one.targets, check.target);
  });
  return found == findings.end() ? nullptr : &*found;
}

void add_checks(JunitSuite& suite, const Report& report) {
  for (const CheckResult& check : report.checks) {
    const std::string group = check.target + "." + check.level;
    if (const Finding* finding = finding_of(report.findings, check)) {
      suite.add(group, check.id, "failure", check.sentence, finding);
    } else if (const Finding* known = finding_of(report.known, check)) {
      suite.add(group, check.id, "skipped", "a known finding " + circumstances_of(*known));
    } else {
      suite.add(group, check.id, check.result == Result::passed ? "" : "skipped",
                fmt::format("{}: {}", name(check.result), check.detail));
    }
  }
}

void add_findings_and_gaps(JunitSuite& suite, const Report& report) {
  const std::string group = "hllcheck." + report.command;
  const auto has_no_check = [&](const Finding& finding) {
    return std::ranges::none_of(report.checks,
                                [&](const CheckResult& check) { return check.id == finding.id; });
  };
  const auto title_of = [](const Finding& finding) {
    return finding.id + (finding.evidence.key ? " " + place_of_key(finding) : "");
  };
  for_each_finding(report.findings, report.more_findings, [&](const Finding& finding) {
    if (has_no_check(finding)) {
      suite.add(group + ".findings", title_of(finding), report.acts_on(finding) ? "failure" : "",
                full_title(finding), &finding);
    }
  });
  for_each_finding(report.known, report.more_known, [&](const Finding& finding) {
    if (has_no_check(finding)) {
      suite.add(group + ".findings", title_of(finding), "skipped",
                "a known finding " + circumstances_of(finding));
    }
  });
  for (const Gap& gap : report.gaps) {
    suite.add(group + ".gaps", gap.what, "error", gap.why);
  }
  for (const std::string& line :
       report.checks.empty() ? report.not_tested : std::vector<std::string>()) {
    suite.add(group + ".not-tested", line, "skipped", "not tested");
  }
}

void add_tests(JunitSuite& suite, const Report& report) {
  add_checks(suite, report);
  add_findings_and_gaps(suite, report);
  if (report.checks.empty()) {  // so that a run with no finding is never empty
    constexpr std::array kOutcomes{"", "failure", "error", "error"};
    suite.add("hllcheck." + report.command, "verdict",
              kOutcomes.at(static_cast<std::size_t>(report.status())), report.headline);
  }
}

}  // namespace

void write_junit(OutputFile& file, const Report& report) {
  JunitSuite counter(nullptr);
  add_tests(counter, report);
  file.write(fmt::format(
      "<?xml version=\"1.0\"?>\n<testsuites {0}>\n  <testsuite name=\"hllcheck {1}\" {0}>\n",
      counter.totals(report.seconds), report.command));
  JunitSuite suite(&file);
  add_tests(suite, report);
  file.write("  </testsuite>\n</testsuites>\n");
}

}  // namespace hllcheck::harness
