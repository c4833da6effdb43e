#include "harness/target/adapter_keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

using hll::Reply;

// Parsing and printing JSON take memory and stack for each bracket and comma.
constexpr std::ptrdiff_t kMostPunctuation = 1000;

// The library's own error, which ends one command.
struct LibraryRefusal {
  Reply reply;
};

}  // namespace

void AdapterLine::give_up(Failure::Type type, const std::string& detail) {
  throw AdapterFailed({.type = type, .detail = detail, .log = end()});
}

nlohmann::json AdapterLine::ask(std::string request, Duration patience) {
  request += '\n';
  const std::string line = exchange_line(request, patience);
  const bool is_flat = std::count_if(line.begin(), line.end(), [](char c) {
                         return c == '[' || c == '{' || c == ',';
                       }) <= kMostPunctuation;
  nlohmann::json reply = nlohmann::json::parse(is_flat ? line : "", nullptr, false);
  if (!reply.is_object()) {
    give_up(
        Failure::Type::broken_reply,
        "breaks the protocol: a line that is no small JSON object: " + quote(abridged(line, 80)));
  }
  return reply;
}

bool AdapterKeys::can_run(const hll::Command& command) {
  const std::string name = upper_case(command[0]);
  const std::size_t size = command.size();
  return (size >= 2 && (name == "PFADD" || name == "PFCOUNT" || name == "PFMERGE")) ||
         (size == 3 && name == "SET") || (size == 2 && name == "GET");
}

Reply AdapterKeys::run(const hll::Command& command, Duration patience) {
  patience_ = patience;
  const std::string name = upper_case(command[0]);
  const auto rest = std::span(command).subspan(2);
  try {
    if (name == "PFADD") {
      return add(command[1], rest);
    }
    if (name == "PFCOUNT") {
      return count(std::span(command).subspan(1));
    }
    if (name == "PFMERGE") {
      return merge(command[1], rest);
    }
    return name == "SET" ? load(command[1], command[2]) : dump(command[1]);
  } catch (const LibraryRefusal& refusal) {
    return refusal.reply;
  }
}

nlohmann::json AdapterKeys::ask(const char* op, int id, const std::string& more) {
  return ask(fmt::format(R"("op":"{}","id":{}{})", op, id, more));
}

nlohmann::json AdapterKeys::ask(const std::string& fields) {
  nlohmann::json reply = line_.ask("{" + fields + "}", patience_);
  if (const nlohmann::json& error = reply["error"]; !error.is_null()) {
    throw LibraryRefusal{Reply::error(
        "INVALIDOBJ " + (error.is_string() ? error.get<std::string>() : error.dump()))};
  }
  return reply;
}

void AdapterKeys::require_field(bool is_there, const char* op, const char* what) {
  if (!is_there) {
    line_.give_up(Failure::Type::broken_reply,
                  fmt::format("breaks the protocol: the reply to {} needs {}", op, what));
  }
}

int AdapterKeys::new_sketch() {
  ask("new", ++last_id_);
  return last_id_;
}

int AdapterKeys::id_of(const std::string& key) const {
  const auto found = sketches_.find(key);
  if (found != sketches_.end() && found->second.refused) {
    throw LibraryRefusal{found->second.refused->second};
  }
  return found == sketches_.end() ? 0 : found->second.id;
}

Reply AdapterKeys::add(const std::string& key, std::span<const std::string> elements) {
  const bool is_new = id_of(key) == 0;
  if (is_new) {
    sketches_[key] = {new_sketch()};
  }
  std::string list;
  for (const std::string& element : elements) {
    list.append(list.empty() ? "\"" : ",\"").append(to_hex(element)).push_back('"');
  }
  nlohmann::json reply = ask("add", id_of(key), R"(,"elements":[)" + list + "]");
  require_field(!features_.has(Feature::changed) || reply["changed"].is_boolean(), "add",
                "\"changed\", true or false");
  return Reply::integer(reply["changed"] == true || (is_new && elements.empty()) ? 1 : 0);
}

std::set<int> AdapterKeys::ids_of(std::span<const std::string> keys) const {
  std::set<int> ids;
  for (const std::string& key : keys) {
    ids.insert(id_of(key));
  }
  ids.erase(0);
  return ids;
}

// A library is never asked to merge a sketch with itself, or one source twice.
int AdapterKeys::united(int id, std::span<const std::string> keys) {
  std::set<int> sources = ids_of(keys);
  sources.erase(id);
  id = id == 0 ? new_sketch() : id;
  ask("merge", id, fmt::format(R"(,"sources":[{}])", fmt::join(sources, ",")));
  return id;
}

nlohmann::json AdapterKeys::ask_for_count(std::span<const std::string> keys) {
  if (keys.size() > 1 && features_.has(Feature::union_count)) {
    std::set<int> ids = ids_of(keys);
    while (ids.size() < 2) {  // a missing key is an empty sketch
      ids.insert(new_sketch());
    }
    return ask(fmt::format(R"("op":"count_union","ids":[{}])", fmt::join(ids, ",")));
  }
  const int id = keys.size() == 1 ? id_of(keys[0]) : united(0, keys);
  return ask("count", id == 0 ? new_sketch() : id);
}

Reply AdapterKeys::count(std::span<const std::string> keys) {
  const nlohmann::json count = ask_for_count(keys)["count"];
  require_field(count.is_number(), "count", "a number as \"count\"");
  if (count.is_number_float()) {  // some languages have no other numbers
    constexpr double kLargest = 9.2e18;
    return Reply::integer(std::llround(std::clamp(count.get<double>(), -kLargest, kLargest)));
  }
  return Reply::integer(count.get<std::int64_t>());
}

Reply AdapterKeys::merge(const std::string& key, std::span<const std::string> sources) {
  const int id = united(id_of(key), sources);
  sketches_[key] = {id};
  return Reply::ok();
}

Reply AdapterKeys::load(const std::string& key, const std::string& bytes) {
  Sketch& sketch = sketches_[key] = {++last_id_};
  try {
    ask("load", sketch.id, R"(,"bytes":")" + to_hex(bytes) + '"');
  } catch (const LibraryRefusal& refusal) {
    refused_to_load_ = true;
    sketch.refused = {bytes,
                      hll::read_header(bytes) ? refusal.reply : Reply::error(hll::kNotHllError)};
  }
  return Reply::ok();
}

Reply AdapterKeys::dump(const std::string& key) {
  const auto found = sketches_.find(key);
  if (found == sketches_.end()) {
    return {};
  }
  if (found->second.refused) {
    return Reply::bulk(found->second.refused->first);
  }
  const nlohmann::json digits = ask("dump", found->second.id)["bytes"];
  std::optional<std::string> bytes =
      digits.is_string() ? from_hex(digits.get<std::string>()) : std::nullopt;
  require_field(bytes.has_value(), "dump", "hex digits as \"bytes\"");
  return Reply::bulk(std::move(*bytes));
}

}  // namespace hllcheck
