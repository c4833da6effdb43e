#include "conformance/explain/explain.hpp"

#include <fmt/core.h>

#include <numeric>

#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

// What servers make of damage that not all of them refuse.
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

void report_damage(Explanation& explanation, const hll::Error& error) {
  const hll::InputClass input = hll::classify(explanation.file.bytes);
  Report& report = explanation.report;

  report.headline = fmt::format("damaged at offset {}: {}.", error.offset, describe(error.damage));
  const Signature signature{Kind::data, "GET", input, std::string(name(error.damage))};
  report.findings.push_back({.id = signature.id(),
                             .signature = signature,
                             .title = "The value is " + report.headline,
                             .expected = {"expected", "a whole value"},
                             .actual = {"the file", std::string(describe(input))}});
  if (std::optional<std::string> remark = remark_on(input)) {
    report.notes.push_back(std::move(*remark));
  }
  if (explanation.header && !explanation.header->stale) {
    report.notes.emplace_back(
        "The cached count is fresh, so PFCOUNT of this key alone replies with it and does not "
        "notice the damage.");
  }
}

void report_content(Explanation& explanation, const hll::Header& header,
                    const hll::Histogram& counts) {
  Report& report = explanation.report;
  const std::optional<std::int64_t> count = hll::estimate(counts, explanation.estimator);
  report.headline = fmt::format(
      "a valid {} value; its registers give {}.", name(header.encoding),
      count ? "a count of " + grouped(static_cast<std::uint64_t>(*count)) : "no defined count");
  if (!count) {
    report.notes.emplace_back(
        "The estimate is 2^63 or more, so what PFCOUNT replies is not defined.");
  }
  if (const auto forged = std::accumulate(counts.begin() + hll::kMaxRank + 1, counts.end(), 0U);
      forged > 0) {
    report.notes.push_back(fmt::format(
        "No element has a rank above 51, yet {} above it: this value was not made by PFADD.",
        counted(forged, "register") + (forged == 1 ? " is" : " are")));
  }
  if (!header.stale && count != static_cast<std::int64_t>(header.cached_count)) {
    report.notes.push_back(
        fmt::format("The cached count is fresh but disagrees with the registers. PFCOUNT of this "
                    "key alone replies {} until the value changes.",
                    header.cached_count));
  }
}

}  // namespace

Explanation explain(ValueFile file, hll::Estimator estimator) {
  Explanation explanation{.file = std::move(file), .estimator = estimator};
  explanation.report.notes = explanation.file.ambiguities;
  if (const hll::Result<hll::Header> header = hll::read_header(explanation.file.bytes)) {
    explanation.header = *header;
  }
  if (const hll::Result<hll::Value> value = hll::parse(explanation.file.bytes)) {
    report_content(explanation, value->header,
                   explanation.histogram.emplace(hll::histogram(value->registers)));
  } else {
    report_damage(explanation, explanation.damage.emplace(value.error()));
  }
  explanation.report.settle();
  return explanation;
}

}  // namespace hllcheck
