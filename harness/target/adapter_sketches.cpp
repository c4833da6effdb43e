#include "harness/target/adapter_sketches.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "harness/base/text.hpp"
#include "harness/system/secrets.hpp"

namespace hllcheck::harness {
namespace {

// Parsing and printing JSON take memory and stack for each bracket and comma.
constexpr std::ptrdiff_t kMostPunctuation = 1000;

}  // namespace

void AdapterLine::give_up(Failure::Type type, const std::string& detail) {
  throw AdapterFailed({.type = type, .detail = detail, .log = end()});
}

// A usage message may repeat the adapter's arguments.
std::string AdapterLine::shown_line(std::string_view line) {
  return quote(abridged(without_secrets(line.substr(0, 1000)), 80));
}

nlohmann::json AdapterLine::ask(std::string request, Duration timeout) {
  request += '\n';
  const std::string line = exchange_line(request, timeout);
  const bool is_flat = std::ranges::count_if(line, [](char c) {
                         return c == '[' || c == '{' || c == ',';
                       }) <= kMostPunctuation;
  nlohmann::json reply = nlohmann::json::parse(is_flat ? line : "", nullptr, false);
  if (!reply.is_object()) {
    give_up(Failure::Type::broken_reply,
            "breaks the protocol: each reply must be one JSON object with at most 1,000 brackets "
            "and commas, but it wrote " +
                shown_line(line));
  }
  return reply;
}

Sketches::Answer<nlohmann::json> AdapterSketches::ask(const char* op, Id sketch,
                                                      const std::string& more) {
  return ask(fmt::format(R"("op":"{}","id":{}{})", op, sketch, more));
}

Sketches::Answer<nlohmann::json> AdapterSketches::ask(const std::string& fields) {
  Answer<nlohmann::json> reply;
  reply.value = line_.ask("{" + fields + "}", timeout_);
  if (const nlohmann::json& error = reply.value["error"]; !error.is_null()) {
    reply.refusal = error.is_string() ? error.get<std::string>() : error.dump();
  }
  return reply;
}

void AdapterSketches::require_field(bool is_there, const char* op, const char* what) {
  if (!is_there) {
    line_.give_up(Failure::Type::broken_reply,
                  fmt::format("breaks the protocol: the reply to {} must have {}", op, what));
  }
}

Sketches::Answer<Sketches::Id> AdapterSketches::create(std::optional<unsigned> precision) {
  const Id sketch = ++last_id_;
  const std::string more = precision ? fmt::format(R"(,"precision":{})", *precision) : "";
  return {sketch, ask("new", sketch, more).refusal};
}

Sketches::Answer<Sketches::Id> AdapterSketches::load(std::string_view bytes) {
  const Id sketch = ++last_id_;
  return {sketch, ask("load", sketch, R"(,"bytes":")" + to_hex(bytes) + '"').refusal};
}

// The items go in several requests, each with its own timeout, so that a slow adapter is not
// reported as hung.
Sketches::Answer<bool> AdapterSketches::add_in_parts(
    const char* op, const char* field, Id sketch, std::size_t items,
    const std::function<std::string(std::size_t)>& digits) {
  constexpr std::size_t kMostInRequest = 1000;
  // A request of long elements is no longer than one of many short ones.
  constexpr std::size_t kEnoughBytes = 200'000;
  Answer<bool> all;
  std::size_t at = 0;
  do {
    std::string list;
    for (const std::size_t end = std::min(items, at + kMostInRequest);
         at < end && list.size() < kEnoughBytes; ++at) {
      list.append(list.empty() ? "\"" : ",\"").append(digits(at)).push_back('"');
    }
    auto [reply, refusal] = ask(op, sketch, fmt::format(R"(,"{}":[{}])", field, list));
    require_field(refusal || !says_changed_ || reply["changed"].is_boolean(), op,
                  "the field \"changed\" with true or false");
    all = {all.value || reply["changed"] == true, std::move(refusal)};
  } while (at < items && !all.refusal);
  return all;
}

Sketches::Answer<bool> AdapterSketches::add(Id sketch, std::span<const std::string> elements) {
  return add_in_parts("add", "elements", sketch, elements.size(),
                      [&](std::size_t at) { return to_hex(elements[at]); });
}

Sketches::Answer<bool> AdapterSketches::add_hashes(Id sketch,
                                                   std::span<const std::uint64_t> hashes) {
  return add_in_parts("add_hash", "hashes", sketch, hashes.size(),
                      [&](std::size_t at) { return fmt::format("{:016x}", hashes[at]); });
}

Sketches::Refusal AdapterSketches::merge(Id into, Ids sources) {
  return ask("merge", into, fmt::format(R"(,"sources":[{}])", fmt::join(sources, ","))).refusal;
}

Sketches::Answer<std::int64_t> AdapterSketches::count_in(Answer<nlohmann::json> reply) {
  if (reply.refusal) {
    return {.refusal = std::move(reply.refusal)};
  }
  // JavaScript writes NaN and infinity as null.
  if (reply.value.contains("count") && reply.value["count"].is_null()) {
    return {.refusal = "the count is not a number"};
  }
  const nlohmann::json& number = reply.value["count"];
  require_field(number.is_number(), "count", "the field \"count\" with a number");
  if (number.is_number_float()) {  // some languages have no other numbers
    constexpr double kLargest = 9.2e18;
    return {std::llround(std::clamp(number.get<double>(), -kLargest, kLargest))};
  }
  return {number.get<std::int64_t>()};
}

Sketches::Answer<std::int64_t> AdapterSketches::count(Id sketch) {
  return count_in(ask("count", sketch));
}

Sketches::Answer<std::int64_t> AdapterSketches::count_union(Ids sketches) {
  std::vector<Id> ids(sketches.begin(), sketches.end());
  if (ids.size() == 1) {  // the protocol guarantees at least two ids
    ids.push_back(create(std::nullopt).value);
  }
  return count_in(ask(fmt::format(R"("op":"count_union","ids":[{}])", fmt::join(ids, ","))));
}

Sketches::Answer<std::string> AdapterSketches::dump(Id sketch) {
  auto [reply, refusal] = ask("dump", sketch);
  const nlohmann::json& digits = reply["bytes"];
  std::optional<std::string> bytes =
      digits.is_string() ? from_hex(digits.get<std::string>()) : std::nullopt;
  require_field(refusal || bytes, "dump", "the field \"bytes\" with a string of hex digits");
  return {std::move(bytes).value_or(""), std::move(refusal)};
}

}  // namespace hllcheck::harness
