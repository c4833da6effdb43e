#include "conformance/scan/diagnosis.hpp"

#include <fmt/format.h>

#include <numeric>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

using namespace std::string_view_literals;

// How the magic and a valid encoding look after each way of writing bytes as text.
constexpr auto kTextStarts = std::to_array<std::pair<std::string_view, const char*>>(
    {{"48594c4c0", "hex"},
     {"48594C4C0", "hex"},
     {"SFlMTA", "base64"},
     {"HYLL\\x0", "escapes"},
     {"HYLL\\u000", "escapes"},
     {"\"HYLL\\", "escapes"},
     {"b'HYLL\\", "escapes"},
     {"H\0Y\0L\0L\0"sv, "UTF-16"},
     {"\xff\xfeH\0Y\0L\0L\0"sv, "UTF-16"},
     {"\xef\xbb\xbfHYLL", "UTF-8 with a byte order mark"}});

const char* text_form_of(std::string_view bytes) {
  const auto* form = std::find_if(kTextStarts.begin(), kTextStarts.end(),
                                  [&](const auto& one) { return bytes.starts_with(one.first); });
  return form == kTextStarts.end() ? nullptr : form->second;
}

// Nothing unless it is UTF-8 for characters below 256.
std::optional<std::string> as_latin_1(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<std::uint8_t>(text[at]);
    if (lead >= 0x80 && ((lead & 0xfeU) != 0xc2 || ++at == text.size())) {
      return std::nullopt;
    }
    bytes += lead < 0x80 ? text[at]
                         : static_cast<char>(static_cast<unsigned>(lead) << 6U |
                                             (static_cast<std::uint8_t>(text[at]) & 0x3fU));
  }
  return bytes;
}

std::optional<std::string> sign_of_text(std::string_view bytes, bool is_whole) {
  if (const char* form = text_form_of(bytes)) {
    return fmt::format("it is written in {}", form);
  }
  const bool is_ascii =
      std::all_of(bytes.begin(), bytes.end(), [](char c) { return (c & 0x80) == 0; });
  if (is_ascii && bytes.size() > hll::kHeaderSize && bytes[hll::kHeaderSize - 1] == '?') {
    return "its high bytes were replaced by ?, and are lost";
  }
  if (is_whole || is_ascii) {
    return std::nullopt;
  }
  if (const std::optional<std::string> decoded = as_latin_1(bytes);
      decoded && hll::parse(*decoded)) {
    return "it was read as Latin-1 and written as UTF-8, which can be undone";
  }
  if (bytes.find("\xef\xbf\xbd") != std::string_view::npos) {
    return "its high bytes were replaced by U+FFFD, and are lost";
  }
  return std::nullopt;
}

Finding data_finding(const char* id, Severity severity, const char* title, std::string expected,
                     std::string actual) {
  return {.id = id,
          .signature = {Kind::data},
          .title = title,
          .severity = severity,
          .expected = {"expected", std::move(expected)},
          .actual = {"found", std::move(actual)}};
}

Finding damage_finding(const StoredValue& stored, const hll::Error& error) {
  const std::string where = fmt::format("at offset {}, {}", error.offset, describe(error.damage));
  Finding finding =
      stored.run_total >= hll::kWrappingTotal
          ? data_finding("data.can-crash", Severity::critical,
                         "A value can crash a server without the fix for CVE-2025-32023",
                         "runs that total 16,384", where + "; they total 2^31 or more")
          : data_finding("data.damaged", Severity::high, "A value is damaged", "a whole value",
                         where);
  if (stored.size == stored.bytes.size() &&
      hll::classify(stored.bytes) == hll::InputClass::surplus_val) {
    finding.actual.what += "; only a server without the 2025 fix merges it";
  }
  finding.remarks.push_back({"offset", error.offset});
  return finding;
}

void diagnose_content(Diagnosis& diagnosis, const hll::Header& header) {
  const hll::Histogram& counts = diagnosis.counts;
  const std::optional<std::int64_t> count = hll::estimate(counts);
  if (const auto forged = std::accumulate(counts.begin() + hll::kMaxRank + 1, counts.end(), 0U);
      forged > 0) {
    diagnosis.findings.push_back(data_finding("data.impossible-registers", Severity::high,
                                              "A value has registers that no element can give",
                                              "no register above 51",
                                              counted(forged, "register") + " above 51"));
  } else if (!count) {
    diagnosis.findings.push_back(data_finding("data.saturated", Severity::medium,
                                              "A value is saturated, so its count is not defined",
                                              "an estimate below 2^63", "2^63 or more"));
  }
  const auto cached = static_cast<std::int64_t>(header.cached_count);
  if (header.stale || !count || cached == *count) {
    return;
  }
  diagnosis.has_older_count =
      std::any_of(hll::kEstimators.begin(), hll::kEstimators.end(),
                  [&](hll::Estimator one) { return hll::estimate(counts, one) == cached; });
  if (!diagnosis.has_older_count) {
    diagnosis.findings.push_back(
        data_finding("data.wrong-cached-count", Severity::medium,
                     "PFCOUNT replies with a cached count that disagrees with the registers",
                     std::to_string(*count),
                     fmt::format("{} is cached, and the registers give {}", cached, *count)));
  }
}

}  // namespace

// "HYLL" and then plain text is somebody's word, not a damaged value.
bool starts_like_a_value(std::string_view start) {
  const std::string_view header = start.substr(0, hll::kHeaderSize);
  return text_form_of(header) != nullptr ||
         (header.starts_with(hll::kMagic) && std::any_of(header.begin(), header.end(), [](char c) {
            return static_cast<std::uint8_t>(c) < '\t';
          }));
}

Diagnosis diagnose(const StoredValue& stored) {
  Diagnosis diagnosis;
  const hll::Result<hll::Value> value = hll::parse(stored.bytes);
  if (const std::optional<std::string> sign =
          sign_of_text(stored.bytes, static_cast<bool>(value))) {
    diagnosis.findings.push_back(data_finding("data.passed-through-text", Severity::high,
                                              "A value has passed through a text encoding",
                                              "its bytes as they were", *sign));
  } else if (!value) {
    diagnosis.findings.push_back(damage_finding(stored, value.error()));
  } else {
    diagnosis.encoding = value->header.encoding;
    diagnosis.counts = hll::histogram(value->registers);
    diagnose_content(diagnosis, value->header);
  }
  for (Finding& finding : diagnosis.findings) {
    finding.evidence.key = {stored.key, stored.database};
  }
  return diagnosis;
}

}  // namespace hllcheck
