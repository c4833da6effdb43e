// An explanation as JSON, and for a terminal.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "conformance/data/explain/explain.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report_parts.hpp"
#include "hll/sparse.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kOpcodesShown = 24;

struct PlacedOpcode {
  hll::sparse::Opcode opcode;
  /// The offset from the start of the value.
  std::size_t offset = 0;
  std::size_t first_register = 0;
};

// The opcodes up to the damage, and the damaged one; a valid value has at most 16,384.
std::vector<PlacedOpcode> placed_opcodes(const Explanation& explanation) {
  std::vector<PlacedOpcode> placed;
  if (!explanation.header || explanation.header->encoding != hll::Encoding::sparse) {
    return placed;
  }
  const std::string& bytes = explanation.file.bytes;
  const std::size_t end =
      explanation.damage ? std::min(explanation.damage->offset + 1, bytes.size()) : bytes.size();
  for (PlacedOpcode next{{}, hll::kHeaderSize}; next.offset < end;) {
    next.opcode = hll::sparse::opcode_at(bytes, next.offset);
    placed.push_back(next);
    next.offset += next.opcode.size();
    next.first_register += next.opcode.run;
  }
  return placed;
}

std::string reserved_hex(const hll::Header& header) {
  return to_hex(std::string(header.reserved.begin(), header.reserved.end()));
}

Json estimate_json(const Explanation& explanation, hll::Estimator estimator) {
  const auto count =
      explanation.histogram ? hll::estimate(*explanation.histogram, estimator) : std::nullopt;
  return count ? Json(*count) : Json();
}

void print_header(Page& page, const Explanation& explanation) {
  const std::string& bytes = explanation.file.bytes;
  page.heading("Header");
  std::vector<Row> rows{{"size", fmt::format("{} (input format: {})", counted(bytes.size(), "byte"),
                                             name(explanation.file.format))},
                        {"bytes", to_hex(bytes.substr(0, hll::kHeaderSize))}};
  if (const std::optional<hll::Header>& header = explanation.header) {
    rows.push_back({"encoding", std::string(name(header->encoding))});
    rows.push_back({"reserved", reserved_hex(*header)});
    rows.push_back(
        {"cached count", grouped(header->cached_count) +
                             (header->stale ? " (marked as stale)" : " (marked as up to date)")});
  }
  page.table(2, rows);
}

void print_opcodes(Page& page, const Explanation& explanation, bool all) {
  const std::vector<PlacedOpcode> placed = placed_opcodes(explanation);
  if (placed.empty()) {
    return;
  }
  const std::size_t shown = all ? placed.size() : std::min(placed.size(), kOpcodesShown);
  const std::size_t first = explanation.damage ? placed.size() - shown : 0;
  page.heading(explanation.damage ? "Opcodes, up to the damage" : "Opcodes");
  std::vector<Row> rows{{"offset", "bytes", "opcode", "run", "value", "registers"}};
  for (const PlacedOpcode& one : std::span(placed).subspan(first, shown)) {
    const hll::sparse::Opcode& opcode = one.opcode;
    const std::string last =
        opcode.run > 1 ? fmt::format("-{}", one.first_register + opcode.run - 1) : "";
    rows.push_back({std::to_string(one.offset),
                    to_hex(explanation.file.bytes.substr(one.offset, opcode.size())),
                    std::string(name(opcode.kind)), std::to_string(opcode.run),
                    std::to_string(opcode.value), std::to_string(one.first_register) + last});
    if (explanation.damage && explanation.damage->offset == one.offset) {
      rows.back().emplace_back("<- damaged here", Tone::bad);
    }
  }
  page.table(2, rows);
  if (shown < placed.size()) {
    page.line(2, {{fmt::format("Only {} of the {} opcodes are shown. Add --all to list them all.",
                               shown, grouped(placed.size())),
                   Tone::faint}});
  }
}

void print_registers(Page& page, const hll::Histogram& counts, hll::Estimator chosen) {
  constexpr std::size_t kLongestBar = 50;
  const std::uint32_t most = *std::max_element(counts.begin(), counts.end());
  page.heading("Registers");
  std::vector<Row> rows{{"value", "registers"}};
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (counts[value] > 0) {
      rows.push_back({fmt::format("{:>5}", value), fmt::format("{:>9}", grouped(counts[value])),
                      std::string((counts[value] * kLongestBar + most - 1) / most, '#')});
    }
  }
  page.table(2, rows);

  page.heading("Count by estimator");
  constexpr std::array<const char*, 3> kEras{"Redis 2.8.9 to 3.2", "Redis 4.0",
                                             "Redis 5.0 and later, and Valkey"};
  rows.clear();
  for (const hll::Estimator estimator : hll::kEstimators) {
    const std::optional<std::int64_t> count = hll::estimate(counts, estimator);
    rows.push_back({std::string(name(estimator)),
                    {count ? grouped(static_cast<std::uint64_t>(*count)) : "undefined",
                     estimator == chosen ? Tone::strong : Tone::plain},
                    {kEras.at(static_cast<std::size_t>(estimator)), Tone::faint}});
  }
  page.table(2, rows);
}

}  // namespace

Json to_json(const Explanation& explanation) {
  Json json = to_json(explanation.report);
  const std::optional<hll::Header>& header = explanation.header;
  json["valid"] = explanation.histogram.has_value();
  json["encoding"] = header ? Json(name(header->encoding)) : Json();
  json["estimate"] = estimate_json(explanation, explanation.estimator);
  json["estimator"] = name(explanation.estimator);
  json["format"] = name(explanation.file.format);
  json["ambiguous"] = !explanation.file.ambiguities.empty();
  json["size"] = explanation.file.bytes.size();
  if (header) {
    json["header"] = {{"reserved", reserved_hex(*header)},
                      {"cached_count", header->cached_count},
                      {"stale", header->stale}};
  }
  if (const std::optional<hll::Error>& damage = explanation.damage) {
    json["damage"] = {{"kind", name(damage->damage)},
                      {"offset", damage->offset},
                      {"reason", describe(damage->damage)}};
  }
  if (explanation.histogram) {
    json["histogram"] = *explanation.histogram;
    for (const hll::Estimator estimator : hll::kEstimators) {
      json["estimates"][std::string(name(estimator))] = estimate_json(explanation, estimator);
    }
  }
  for (const PlacedOpcode& one : placed_opcodes(explanation)) {
    json["opcodes"].push_back({{"offset", one.offset},
                               {"kind", name(one.opcode.kind)},
                               {"run", one.opcode.run},
                               {"value", one.opcode.value}});
  }
  return json;
}

void print_explanation(Page& page, const Explanation& explanation, bool all_opcodes) {
  const ReportParts parts(explanation.report, page);
  page.add(parts.verdict());
  page.add(parts.findings());
  page.add(parts.remarks());
  print_header(page, explanation);
  print_opcodes(page, explanation, all_opcodes);
  if (explanation.histogram) {
    print_registers(page, *explanation.histogram, explanation.estimator);
  }
}

}  // namespace hllcheck::conformance
