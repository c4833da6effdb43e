#include "conformance/data/explain/explain.hpp"

#include <fmt/format.h>

#include "conformance/data/value/findings.hpp"
#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Describes kinds of damage that some servers accept.
std::optional<std::string> remark_on(hll::InputClass input) {
  switch (input) {
    case hll::InputClass::cut_opcode:
      return "Servers read the missing last byte as 00 and accept this value. The result is "
             "undefined if a command then changes the truncated opcode.";
    case hll::InputClass::surplus_val:
      return "On a server without the fix for CVE-2025-32023, PFMERGE and PFCOUNT of several keys "
             "accept this value. On a server with the fix, they reject it.";
    case hll::InputClass::wrapping_total:
      return "The run lengths add up to 2^31 or more, so this value can crash a server that lacks "
             "the fix for CVE-2025-32023.";
    default:
      return std::nullopt;
  }
}

std::string verdict_on(const Explanation& explanation, const Diagnosis& diagnosis) {
  if (diagnosis.has(Defect::passed_through_text)) {
    return "damaged by a text encoding: " + diagnosis.problems[0].found + ".";
  }
  if (const std::optional<hll::Error>& error = explanation.damage) {
    return fmt::format("the value is damaged at offset {}: {}.", error->offset,
                       describe(error->damage));
  }
  const std::optional<std::int64_t> count = hll::estimate(diagnosis.counts, explanation.estimator);
  return fmt::format(
      "a {} {} HyperLogLog{}. The count from its registers is {}.",
      diagnosis.problems.empty() ? "valid" : "well-formed", name(explanation.header->encoding),
      diagnosis.problems.empty() ? "" : " with " + counted(diagnosis.problems.size(), "problem"),
      count ? grouped(static_cast<std::uint64_t>(*count)) : "undefined");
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
    report.add_note(
        fmt::format("After the text encoding is undone, the value is a valid {} HyperLogLog with a "
                    "count of {}.",
                    name(original.encoding.value()),
                    grouped(static_cast<std::uint64_t>(original.count.value()))));
  }
  if (!header || header->stale) {
    return;
  }
  if (!diagnosis.encoding) {
    report.add_note(
        "The cached count is marked as up to date, so PFCOUNT of this single key returns the "
        "cached count and does not detect the damage.");
  } else if (diagnosis.has(Defect::wrong_cached_count) || diagnosis.has_older_count) {
    report.add_note(
        fmt::format("The cached count is marked as up to date, but it disagrees with the "
                    "registers{}. PFCOUNT of this single key returns {} until the value changes.",
                    diagnosis.has_older_count
                        ? ", because it comes from the estimator that Redis used before 5.0"
                        : "",
                    grouped(header->cached_count)));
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
