#include "harness/target/adapter_target.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/target/adapter_child.hpp"
#include "harness/target/pipeline.hpp"
#include "harness/target/recipes.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

using hll::Reply;
using AdapterReply = nlohmann::json;

constexpr const char* kHello = R"({"op":"hello","protocol":1})";
constexpr Duration kLongestHello{30000};

// The library's own error, which ends one command.
struct LibraryRefusal {
  Reply reply;
};

// A library has sketches, not keys, so the keys are kept here. One lasts for one plan.
class AdapterKeys {
 public:
  AdapterKeys(AdapterChild& child, bool says_changed)
      : child_(child), says_changed_(says_changed) {}

  Reply run(const hll::Command& command, Duration patience) {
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

 private:
  struct Sketch {
    int id = 0;
    /// If the library would not load it: the bytes, and the error that each use then gets.
    std::optional<std::pair<std::string, Reply>> refused;
  };

  AdapterReply ask(const char* op, int id, const std::string& more = "") {
    AdapterReply reply =
        child_.ask(fmt::format(R"({{"op":"{}","id":{}{}}})", op, id, more), patience_);
    if (const AdapterReply& error = reply["error"]; !error.is_null()) {
      throw LibraryRefusal{Reply::error(
          "INVALIDOBJ " + (error.is_string() ? error.get<std::string>() : error.dump()))};
    }
    return reply;
  }

  void require_field(bool is_there, const char* op, const char* what) {
    if (!is_there) {
      child_.give_up(Failure::Type::broken_reply,
                     fmt::format("breaks the protocol: the reply to {} needs {}", op, what));
    }
  }

  int new_sketch() {
    ask("new", ++last_id_);
    return last_id_;
  }

  // 0 for a missing key.
  [[nodiscard]] int id_of(const std::string& key) const {
    const auto found = sketches_.find(key);
    if (found != sketches_.end() && found->second.refused) {
      throw LibraryRefusal{found->second.refused->second};
    }
    return found == sketches_.end() ? 0 : found->second.id;
  }

  Reply add(const std::string& key, std::span<const std::string> elements) {
    const bool is_new = id_of(key) == 0;
    if (is_new) {
      sketches_[key] = {new_sketch()};
    }
    std::string list;
    for (const std::string& element : elements) {
      list.append(list.empty() ? "\"" : ",\"").append(to_hex(element)).push_back('"');
    }
    AdapterReply reply = ask("add", id_of(key), R"(,"elements":[)" + list + "]");
    require_field(!says_changed_ || reply["changed"].is_boolean(), "add",
                  "\"changed\", true or false");
    return Reply::integer(reply["changed"] == true || (is_new && elements.empty()) ? 1 : 0);
  }

  // A library is never asked to merge a sketch with itself, or one source twice.
  int united(int id, std::span<const std::string> keys) {
    std::set<int> sources;
    for (const std::string& key : keys) {
      sources.insert(id_of(key));
    }
    sources.erase(0);
    sources.erase(id);
    id = id == 0 ? new_sketch() : id;
    ask("merge", id, fmt::format(R"(,"sources":[{}])", fmt::join(sources, ",")));
    return id;
  }

  Reply count(std::span<const std::string> keys) {
    const int id = keys.size() == 1 ? id_of(keys[0]) : united(0, keys);
    const AdapterReply count = ask("count", id == 0 ? new_sketch() : id)["count"];
    require_field(count.is_number(), "count", "a number as \"count\"");
    if (count.is_number_float()) {  // some languages have no other numbers
      constexpr double kLargest = 9.2e18;
      return Reply::integer(std::llround(std::clamp(count.get<double>(), -kLargest, kLargest)));
    }
    return Reply::integer(count.get<std::int64_t>());
  }

  Reply merge(const std::string& key, std::span<const std::string> sources) {
    const int id = united(id_of(key), sources);
    sketches_[key] = {id};
    return Reply::ok();
  }

  Reply load(const std::string& key, const std::string& bytes) {
    Sketch& sketch = sketches_[key] = {++last_id_};
    try {
      ask("load", sketch.id, R"(,"bytes":")" + to_hex(bytes) + '"');
    } catch (const LibraryRefusal& refusal) {
      sketch.refused = {bytes,
                        hll::read_header(bytes) ? refusal.reply : Reply::error(hll::kNotHllError)};
    }
    return Reply::ok();
  }

  Reply dump(const std::string& key) {
    const auto found = sketches_.find(key);
    if (found == sketches_.end()) {
      return {};
    }
    if (found->second.refused) {
      return Reply::bulk(found->second.refused->first);
    }
    const AdapterReply digits = ask("dump", found->second.id)["bytes"];
    std::optional<std::string> bytes =
        digits.is_string() ? from_hex(digits.get<std::string>()) : std::nullopt;
    require_field(bytes.has_value(), "dump", "hex digits as \"bytes\"");
    return Reply::bulk(std::move(*bytes));
  }

  AdapterChild& child_;
  bool says_changed_;
  Duration patience_{};
  std::map<std::string, Sketch> sketches_;
  int last_id_ = 0;
};

bool adapter_can_run(const std::string& name, std::size_t size) {
  return (size >= 2 && (name == "PFADD" || name == "PFCOUNT" || name == "PFMERGE")) ||
         (size == 3 && name == "SET") || (size == 2 && name == "GET");
}

struct AdapterFacts {
  TargetFacts facts;
  std::vector<std::string> command;
  bool merges = false;
};

class AdapterTarget final : public Target {
 public:
  explicit AdapterTarget(AdapterFacts adapter) : adapter_(std::move(adapter)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return adapter_.facts; }
  void discard() override { child_.reset(); }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<AdapterTarget>(adapter_);
  }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& /*options*/) const override {
    throw Unsupported(lack_of(name(Feature::keyspace)).reason);
  }

  [[nodiscard]] std::optional<Obstacle> obstacle_to(const Plan& plan) const override {
    if (std::optional<Obstacle> obstacle = Target::obstacle_to(plan)) {
      return obstacle;
    }
    for (const Exchange& exchange : plan.exchanges) {
      const std::string word = upper_case(exchange.command[0]);
      if (!adapter_can_run(word, exchange.command.size())) {
        return lack_of(name(Feature::keyspace));
      }
      if (word == "SET" && !facts().features.has(Feature::load)) {
        return lack_of(name(Feature::load));
      }
      if (!adapter_.merges &&
          (word == "PFMERGE" || (word == "PFCOUNT" && exchange.command.size() > 2))) {
        return lack_of("merging");
      }
    }
    return std::nullopt;
  }

  Transcript run(const Plan& plan, std::size_t count, const Pace& pace) override {
    Transcript transcript;
    if (obstacle_to(plan)) {
      return transcript;
    }
    std::size_t at = 0;
    try {
      if (!child_) {
        child_ = std::make_unique<AdapterChild>(adapter_.command);
        check_in_step(kLongestHello);
      }
      AdapterKeys keys(*child_, facts().features.has(Feature::changed));
      Duration patience = pace.patience;
      for (; at < count; ++at) {
        patience = std::max(patience, patience_for({&plan.exchanges[at], 1}, pace.patience));
        Reply reply = keys.run(plan.exchanges[at].command, patience);
        if (pace.stepwise) {
          check_in_step(pace.patience);
        }
        transcript.replies.push_back(std::move(reply));
      }
      child_->ask(R"({"op":"reset"})", patience);
      check_in_step(pace.patience);
    } catch (const AdapterFailed& failed) {
      transcript.failure = failed.failure;
      transcript.failure->exchange =
          pace.stepwise ? std::optional(std::min(at, count - 1)) : std::nullopt;
      discard();
    }
    return transcript;
  }

 private:
  // Only the reply to hello has this field, so a line too many shows here.
  void check_in_step(Duration patience) {
    if (!child_->ask(kHello, patience).contains("protocol")) {
      child_->give_up(Failure::Type::extra_reply, "writes more lines than it was asked for");
    }
  }

  AdapterFacts adapter_;
  std::unique_ptr<AdapterChild> child_;
};

AdapterReply greet_adapter(const std::string& name, const std::vector<std::string>& command) {
  try {
    return AdapterChild(command).ask(kHello, kLongestHello);
  } catch (const AdapterFailed& failed) {
    const std::string& log = failed.failure.log;
    throw CheckError(fmt::format("{} does not start: it {}{}", name, failed.failure.detail,
                                 log.empty() ? "" : ". Its log ends:\n" + log));
  }
}

}  // namespace

std::unique_ptr<Target> make_adapter_target(const std::string& name) {
  AdapterFacts adapter{{name}, command_words(name.substr(kAdapterPrefix.size()), "adapter:")};
  AdapterReply hello = greet_adapter(name, adapter.command);
  if (hello["protocol"] != 1 || !hello["supports"].is_array()) {
    throw CheckError(
        name +
        R"( cannot be used: its reply to hello needs "protocol": 1 and a list as "supports")");
  }
  TargetFacts& facts = adapter.facts;
  facts.program = adapter.command.front();
  facts.version =
      hello["name"].is_string() ? printable(abridged(hello["name"].get<std::string>(), 60)) : "";
  const std::map<std::string, Feature> features{{"changed", Feature::changed},
                                                {"dump", Feature::dump},
                                                {"load", Feature::load},
                                                {"identical", Feature::identical}};
  for (const AdapterReply& word : hello["supports"]) {
    if (word == "merge") {
      adapter.merges = true;
    } else if (word.is_string() && features.contains(word.get<std::string>())) {
      facts.features.add(features.at(word.get<std::string>()));
    } else if (word != "add" && word != "count") {
      throw CheckError(fmt::format(
          "{} says that it supports {}; the protocol has changed, merge, dump, load and identical",
          name, abridged(word.dump(), 40)));
    }
  }
  return std::make_unique<AdapterTarget>(std::move(adapter));
}

}  // namespace hllcheck
