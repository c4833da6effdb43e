#include "harness/target/live_target.hpp"

#include <fmt/core.h>

#include <charconv>

#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/server.hpp"

namespace hllcheck {
namespace {

using Exchanges = std::span<const Exchange>;

constexpr Duration kQuestionPatience{5000};

// Echoed after commands. If it comes back early or late, a command had no reply, or two.
constexpr std::string_view kMarker = "hllcheck-marker-5f0c9d1e";

// How many times the usual patience a command gets.
Duration::rep slowness(const hll::Command& command) {
  std::size_t bytes = 0;
  for (const std::string& word : command) {
    bytes += word.size();
  }
  const bool self_test = hll::same_word(command[0], "PFSELFTEST");
  return static_cast<Duration::rep>((self_test ? 12 : 1) + command.size() / 8192 + (bytes >> 23U));
}

std::string info_field(std::string_view info, const std::string& field) {
  for (const std::string_view line : lines_of(info)) {
    if (line.starts_with(field + ":")) {
      return printable(abridged(line.substr(field.size() + 1), 40));
    }
  }
  return "";
}

// UBSan reports and carries on, so that a crash that follows is still seen as one.
Failure undefined_behaviour_in(std::string_view report) {
  const auto after_words = [&](std::string_view words, const char* until) {
    const std::size_t at = report.find(words);
    const std::string_view rest =
        at == std::string_view::npos ? "unknown" : report.substr(at + words.size());
    return printable(rest.substr(0, rest.find_first_of(until)));
  };
  return {.type = Failure::Type::undefined_behaviour,
          .detail = "has undefined behaviour: " + after_words("runtime error: ", "\n"),
          .log = log_excerpt(report),
          .check = after_words("UndefinedBehaviorSanitizer: ", " \n")};
}

// A question may cost the server its connection or its life; the next one then gets a new server.
class Interview {
 public:
  Interview(const Recipe& recipe, std::string name) : recipe_(recipe), facts_{std::move(name)} {}

  TargetFacts run() && {
    const std::string info = ask({"INFO", "server"}).text;
    for (const char* product : {"redis", "valkey", "kvrocks"}) {
      if (const std::string version = info_field(info, product + std::string("_version"));
          !version.empty()) {
        facts_.version = product + (" " + version);
      }
    }
    const hll::Reply limit = ask({"CONFIG", "GET", "hll-sparse-max-bytes"});
    if (limit.elements.size() == 2) {
      const std::string& text = limit.elements[1].text;
      std::from_chars(text.data(), text.data() + text.size(), facts_.sparse_limit);
      if (!ask(expand(set_sparse_limit(facts_.sparse_limit))).is_error()) {
        facts_.features.add(Feature::sparse_limit);
      }
    }
    if (knows({"PFDEBUG", "ENCODING", "missing"})) {
      facts_.features.add(Feature::pfdebug);
    }
    if (knows({"COPY", "missing", "other"})) {
      facts_.features.add(Feature::copy);
    }
    return std::move(facts_);
  }

 private:
  hll::Reply ask(const hll::Command& command) {
    if (!server_) {
      server_ = std::make_unique<Server>(recipe_, facts_.name);
    }
    std::optional<hll::Reply> reply = server_->connection().ask(command, kQuestionPatience);
    if (!reply || reply->is_error()) {
      server_.reset();
    }
    return reply.value_or(hll::Reply::error(""));
  }

  // A command that kills the server is known to it, and will be a finding.
  bool knows(const hll::Command& command) {
    const hll::Reply reply = ask(command);
    const std::string text = lower_case(reply.text);
    return !reply.is_error() ||
           (text.find("unknown") == std::string::npos &&
            text.find("not supported") == std::string::npos &&
            text.find("not allowed") == std::string::npos && reply.error_code() != "NOPERM");
  }

  const Recipe& recipe_;
  TargetFacts facts_;
  std::unique_ptr<Server> server_;
};

class LiveTarget final : public Target {
 public:
  LiveTarget(TargetFacts facts, Recipe recipe)
      : facts_(std::move(facts)), recipe_(std::move(recipe)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return facts_; }
  void discard() override { server_.reset(); }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<LiveTarget>(facts_, recipe_);
  }

  Transcript run(const Plan& plan, std::size_t count, Pace pace) override {
    if (!server_) {
      start();
    }
    const Exchanges exchanges = Exchanges(plan.exchanges).first(count);
    const std::vector<Exchange> clean_up = clean_up_after(plan, exchanges);
    Transcript transcript;
    if (pace.stepwise) {
      run_stepwise(exchanges, clean_up, pace.patience, transcript);
    } else {
      transcript.failure = send(exchanges, clean_up, pace.patience, transcript.replies);
    }
    // A server that would not clean up is not used again.
    const auto answered = std::min(count, transcript.replies.size());
    const bool cleaned =
        transcript.replies.size() == answered || !transcript.replies.back().is_error();
    transcript.replies.resize(answered);
    if (transcript.failure || !plan.can_be_undone || !cleaned) {
      discard();
    }
    return transcript;
  }

 private:
  void start() {
    server_ = std::make_unique<Server>(recipe_, facts_.name);
    if (facts_.features.has(Feature::sparse_limit)) {
      // The memory test in a crash report takes far longer than the crash. Not every build has it.
      server_->connection().ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"},
                                kQuestionPatience);
    }
  }

  // Freeing the values also gives a corrupted heap its chance to show, while the case is to blame.
  [[nodiscard]] std::vector<Exchange> clean_up_after(const Plan& plan, Exchanges exchanges) const {
    std::vector<Exchange> steps;
    if (!exchanges.empty() && exchanges.back().in_transaction) {
      steps.push_back({{"DISCARD"}});
    }
    if (plan.needs.has(Feature::sparse_limit)) {
      steps.push_back({expand(set_sparse_limit(facts_.sparse_limit))});
    }
    if (plan.needs.has(Feature::pfdebug)) {
      steps.push_back({{"PFDEBUG", "SIMD", "ON"}});
    }
    steps.push_back({{"DEL", "k"}});
    steps.back().command.insert(steps.back().command.end(), plan.keys.begin(), plan.keys.end());
    return steps;
  }

  void run_stepwise(Exchanges exchanges, Exchanges clean_up, Duration patience,
                    Transcript& transcript) {
    std::size_t last_pf_command = exchanges.size() - 1;
    Duration::rep slowest = 1;  // a large value also slows the commands that follow it
    for (std::size_t at = 0; at < exchanges.size(); ++at) {
      slowest = std::max(slowest, slowness(exchanges[at].command));
      transcript.failure =
          send(exchanges.subspan(at, 1), {}, patience * slowest, transcript.replies);
      if (transcript.failure) {
        transcript.failure->exchange = at;
        transcript.replies.resize(at);
        return;
      }
      last_pf_command = is_pf_command(exchanges[at].command) ? at : last_pf_command;
    }
    transcript.failure = send({}, clean_up, patience, transcript.replies);
    if (transcript.failure) {
      transcript.failure->exchange = last_pf_command;
    }
  }

  // Sends both lists in one pipeline, and adds one reply for each command unless there is a
  // failure.
  std::optional<Failure> send(Exchanges first, Exchanges second, Duration patience,
                              std::vector<hll::Reply>& replies) {
    wire_.clear();
    Duration::rep slowest = 1;
    for (const Exchanges part : {first, second}) {
      for (const Exchange& exchange : part) {
        append_command(wire_, exchange.command);
        slowest = std::max(slowest, slowness(exchange.command));
      }
    }
    const bool marked = !(second.empty() ? first : second).back().in_transaction;
    if (marked) {
      append_command(wire_, {"ECHO", std::string(kMarker)});
    }
    const std::size_t start = replies.size();
    const std::size_t commands = first.size() + second.size();
    patience *= slowest;
    const Connection::Outcome outcome = server_->connection().exchange(
        wire_, {commands + (marked ? 1 : 0), kMarker, patience}, replies);
    if (outcome != Connection::Outcome::done) {
      return failure_of(outcome, patience);
    }
    if (const std::string report = server_->sanitizer_report(); !report.empty()) {
      return undefined_behaviour_in(report);
    }
    return marked ? take_marker(replies, start, commands) : std::nullopt;
  }

  static std::optional<Failure> take_marker(std::vector<hll::Reply>& replies, std::size_t start,
                                            std::size_t commands) {
    const hll::Reply last = std::move(replies.back());
    replies.pop_back();
    if (last.text != kMarker) {
      return Failure{Failure::Type::extra_reply, fmt::format("sends two replies: {}, then {}",
                                                             show(replies[start]), show(last))};
    }
    if (replies.size() < start + commands) {
      return Failure{Failure::Type::no_reply, "sends no reply, and goes on to the next command"};
    }
    return std::nullopt;
  }

  Failure failure_of(Connection::Outcome outcome, Duration patience) {
    Failure failure;
    if (outcome == Connection::Outcome::broken) {
      failure = {Failure::Type::broken_reply,
                 "breaks the protocol: " + server_->connection().problem()};
    } else if (outcome == Connection::Outcome::timed_out) {
      failure = {Failure::Type::hang, fmt::format("gives no reply within {:g} seconds",
                                                  static_cast<double>(patience.count()) / 1000)};
    } else if (server_->has_died()) {
      failure = {Failure::Type::crash, server_->end().describe(), {}, server_->end().signal};
    } else {
      failure = {Failure::Type::disconnect, "closes the connection"};
    }
    failure.log = log_excerpt(server_->end().output + server_->sanitizer_report());
    return failure;
  }

  TargetFacts facts_;
  Recipe recipe_;
  std::unique_ptr<Server> server_;
  std::string wire_;
};

}  // namespace

std::unique_ptr<Target> make_live_target(std::string name, Recipe recipe) {
  TargetFacts facts = Interview(recipe, std::move(name)).run();
  return std::make_unique<LiveTarget>(std::move(facts), std::move(recipe));
}

}  // namespace hllcheck
