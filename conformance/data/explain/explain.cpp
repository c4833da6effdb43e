#include "conformance/data/explain/explain.hpp"

#include <fmt/core.h>

#include "conformance/data/value/findings.hpp"
#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Describes kinds of damage that some servers accept.
std::optional<std::string> remark_on(hll::InputClass input) {
  switch (input) {
    case hll::InputClass::cut_opcode:
      return "Servers read the missing byte as 00 and accept this value, but an edit of that "
             "opcode is not defined.";
    case hll::InputClass::surplus_val:
      return "Without the 2025 fix, PFMERGE and PFCOUNT of several keys accept this value; with it "
             "they refuse it.";
    case hll::InputClass::wrapping_total:
      return "The runs total 2^31 or more, which can crash a server that is affected by "
             "CVE-2025-32023.";
    default:
      return std::nullopt;
  }
}

std::string verdict_on(const Explanation& explanation, const Diagnosis& diagnosis) {
  if (diagnosis.has(Defect::passed_through_text)) {
    return "damaged, for it has passed through a text encoding: " + diagnosis.problems[0].found +
           ".";
  }
  if (const std::optional<hll::Error>& error = explanation.damage) {
    return fmt::format("damaged at offset {}: {}.", error->offset, describe(error->damage));
  }
  const std::optional<std::int64_t> count = hll::estimate(diagnosis.counts, explanation.estimator);
  return fmt::format(
      "a {} {} value{}; its registers give {}.",
      diagnosis.problems.empty() ? "valid" : "well-formed", name(explanation.header->encoding),
      diagnosis.problems.empty() ? "" : " with " + counted(diagnosis.problems.size(), "problem"),
      count ? "a count of " + grouped(static_cast<std::uint64_t>(*count)) : "no defined count");
}

// Adds notes on what a server will do with the value.
void add_remarks(Explanation& explanation, const Diagnosis& diagnosis) {
  Report& report = explanation.report;
  const std::optional<hll::Header>& header = explanation.header;
  if (const std::optional<std::string> remark = remark_on(hll::classify(explanation.file.bytes))) {
    report.add_note(*remark);
  }
  if (diagnosis.has(Defect::passed_through_text) && diagnosis.repaired) {
    const Diagnosis original = diagnose(value_of(*diagnosis.repaired));
    report.add_note(fmt::format("With that undone, it is a valid {} value with a count of {}.",
                                name(original.encoding.value()), original.count.value()));
  }
  if (!header || header->stale) {
    return;
  }
  if (!diagnosis.encoding) {
    report.add_note(
        "The cached count is fresh, so PFCOUNT of this key alone replies with it and does not "
        "notice the damage.");
  } else if (diagnosis.has(Defect::wrong_cached_count) || diagnosis.has_older_count) {
    report.add_note(fmt::format(
        "The cached count is fresh but disagrees with the registers{}. PFCOUNT of this key alone "
        "replies {} until the value changes.",
        diagnosis.has_older_count ? ", as it is that of a Redis before 5.0" : "",
        header->cached_count));
  }
}

}  // namespace

Explanation explain(ValueFile file, hll::Estimator estimator) {
  Explanation explanation{.file = std::move(file), .estimator = estimator};
  const std::string& bytes = explanation.file.bytes;
  if (const hll::Result<hll::Header> header = hll::read_header(bytes)) {
    explanation.header = *header;
  }
  if (const hll::Result<hll::Value> value = hll::parse(bytes); !value) {
    explanation.damage = value.error();
  }
  const Diagnosis diagnosis = diagnose(value_of(bytes));
  if (diagnosis.encoding) {
    explanation.histogram = diagnosis.counts;
  }
  Report& report = explanation.report;
  report.notes = explanation.file.ambiguities;
  report.findings = findings_of(diagnosis);
  report.settle();
  report.headline = verdict_on(explanation, diagnosis);
  add_remarks(explanation, diagnosis);
  return explanation;
}

}  // namespace hllcheck::conformance
