#include "harness/judge/contrast.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "hll/sparse.hpp"
#include "hll/value.hpp"

namespace hllcheck::harness {
namespace {

using Type = hll::Reply::Type;

template <typename Sequence>
std::size_t first_mismatch(const Sequence& first, const Sequence& second) {
  const auto at = std::mismatch(first.begin(), first.end(), second.begin(), second.end()).first;
  return static_cast<std::size_t>(at - first.begin());
}

// These have one wording in every build, so one in place of another is a different error.
bool is_fixed_wording(std::string_view text) {
  return text == hll::kWrongTypeError || text == hll::kNotHllError ||
         text == hll::kNoSuchKeyError || text == hll::kNotSparseError;
}

std::string_view reply_field(const hll::Reply& expected, const hll::Reply& actual) {
  if (expected.is_error() != actual.is_error()) {
    return kAcceptanceField;
  }
  if (!expected.is_error()) {
    return expected.type == actual.type ? "value" : "type";
  }
  const bool other_error = expected.error_code() != actual.error_code() ||
                           (is_fixed_wording(expected.text) && is_fixed_wording(actual.text));
  return other_error ? "error" : kWordingField;
}

// Builds a contrast by describing each side in the same way.
template <typename Side, typename Describe>
Contrast both(Kind kind, std::string_view field, const Side& expected, const Side& actual,
              Describe describe) {
  return {kind, std::string(field), describe(expected), describe(actual)};
}

std::string_view header_field(const hll::Header& expected, const hll::Header& actual) {
  if (expected.encoding != actual.encoding) {
    return "encoding";
  }
  if (expected.stale != actual.stale) {
    return "stale-bit";
  }
  return expected.cached_count != actual.cached_count ? "cached-count" : "reserved";
}

std::string header_text(const hll::Header& header) {
  const std::string reserved(header.reserved.begin(), header.reserved.end());
  return std::string(name(header.encoding)) + ", cached count " +
         std::to_string(header.cached_count) + (header.stale ? " (stale)" : " (not stale)") +
         (header.reserved == hll::Header{}.reserved ? "" : ", reserved bytes " + to_hex(reserved));
}

Contrast contrast_values(const std::string& expected, const std::string& actual) {
  const hll::Result<hll::Value> first = hll::parse(expected);
  const hll::Result<hll::Value> second = hll::parse(actual);
  const std::size_t offset = first_mismatch(expected, actual);
  const auto around = [&](const std::string& bytes) { return excerpt(bytes, offset); };
  if (!first || !second) {
    return both(Kind::state, first || second ? "damage" : "content", expected, actual, around);
  }
  if (first->registers != second->registers) {
    const std::size_t index = first_mismatch(first->registers, second->registers);
    return both(Kind::registers, "value", *first, *second, [&](const hll::Value& value) {
      return "register " + std::to_string(index) + " is " + std::to_string(value.registers[index]);
    });
  }
  if (first->header != second->header) {
    return both(Kind::bytes, header_field(first->header, second->header), first->header,
                second->header, header_text);
  }
  return both(Kind::bytes, "spelling", expected, actual, around);
}

}  // namespace

std::optional<Contrast> contrast_replies(const hll::Command& command, const hll::Reply& expected,
                                         const hll::Reply& actual, bool any_wording) {
  if (expected == actual) {
    return std::nullopt;
  }
  const std::string_view field = reply_field(expected, actual);
  if (field == kWordingField && any_wording) {
    return std::nullopt;
  }
  const bool same_type = expected.type == actual.type;
  if (same_type && expected.type == Type::integer && hll::same_word(command[0], "PFCOUNT")) {
    return both(Kind::estimate, field, expected, actual, show);
  }
  if (same_type && expected.type == Type::bulk) {
    const std::size_t offset = first_mismatch(expected.text, actual.text);
    return both(Kind::reply, field, expected.text, actual.text,
                [&](const std::string& text) { return excerpt(text, offset); });
  }
  const std::size_t at = first_mismatch(expected.elements, actual.elements);
  return both(Kind::reply, field, expected, actual, [&](const hll::Reply& reply) {
    const bool points = same_type && at < reply.elements.size();
    return show(reply) +
           (points ? ", item " + std::to_string(at) + ": " + show(reply.elements[at]) : "");
  });
}

std::optional<Contrast> contrast_stored(const std::string& key, const hll::Reply& expected,
                                        const hll::Reply& actual) {
  if (&expected == &actual || expected == actual || (expected.is_error() && actual.is_error())) {
    return std::nullopt;
  }
  const bool missing = expected.type == Type::nil || actual.type == Type::nil;
  Contrast contrast =
      expected.type == Type::bulk && actual.type == Type::bulk
          ? contrast_values(expected.text, actual.text)
          : both(Kind::state, missing ? "existence" : "type", expected, actual, show);
  const std::string prefix = "key " + abridged(to_text(Argument(key)), 40) + ": ";
  contrast.expected.insert(0, prefix);
  contrast.actual.insert(0, prefix);
  return contrast;
}

}  // namespace hllcheck::harness
