#include <fmt/format.h>
#include <poll.h>

#include "harness/base/text.hpp"
#include "harness/case/sketch_keys.hpp"
#include "harness/fixture/failures.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/machine.hpp"
#include "harness/system/secrets.hpp"
#include "harness/target/adapter_sketches.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::harness {
namespace {

constexpr const char* kHello = R"({"op":"hello","protocol":1})";
constexpr Duration kLongestHello{30000};
// A reply holds at most one value, in hex.
constexpr std::size_t kLongestAdapterLine = std::size_t{80} << 20;

// The process behind an adapter.
class AdapterChild final : public AdapterLine {
 public:
  explicit AdapterChild(const std::vector<std::string>& command,
                        std::optional<Sandbox> sandbox = {})
      : process_({.command = command, .talks = true, .sandbox = std::move(sandbox)}, folder_) {}

 private:
  std::string end() override { return log_excerpt(without_secrets(process_.end().output)); }

  [[noreturn]] void report_crash() {
    if (!process_.ends_by(after(Duration(2000)))) {
      give_up(Failure::Type::disconnect, "closes its standard output");
    }
    const Ending& ending = process_.end();
    machine_.rule_out_as_cause_of(ending);
    throw AdapterFailed({Failure::Type::crash, ending.describe(), {}, ending.signal, end()});
  }

  std::string exchange_line(std::string_view request, Duration timeout) override {
    const Deadline deadline = after(timeout);
    for (std::size_t end = unread_.find('\n');;) {
      if (end != std::string::npos) {
        if (!request.empty()) {
          give_up(Failure::Type::extra_reply,
                  "writes an extra line that is not a reply to a request: " +
                      shown_line(unread_.substr(0, end)));
        }
        return std::exchange(unread_, unread_.substr(end + 1)).substr(0, end);
      }
      if (unread_.size() > kLongestAdapterLine) {
        give_up(Failure::Type::broken_reply,
                fmt::format("breaks the protocol: a reply line is longer than {} MiB",
                            kLongestAdapterLine >> 20));
      }
      if (Clock::now() > deadline) {
        give_up(Failure::Type::hang, fmt::format("does not reply within {:g} seconds (check that "
                                                 "the adapter flushes its output after each reply)",
                                                 static_cast<double>(timeout.count()) / 1000));
      }
      if (request.empty()) {
        wait_for(process_.output(), POLLIN, deadline);
      } else if (const ssize_t sent = write(process_.input(), request.data(), request.size());
                 sent >= 0 || errno != EAGAIN) {
        request.remove_prefix(sent < 0 ? request.size() : static_cast<std::size_t>(sent));
      } else {
        wait_for(process_.input(), POLLOUT, after(Duration(20)));
      }
      const std::size_t searched = unread_.size();
      if (append_read(process_.output(), unread_) == 0) {
        report_crash();
      }
      end = unread_.find('\n', searched);
    }
  }

  ScratchFolder folder_;
  MachineWatch machine_;
  Process process_;
  std::string unread_;
};

struct AdapterFacts {
  TargetFacts facts;
  std::vector<std::string> command;
  Hello hello;
  std::optional<Sandbox> sandbox;
};

class AdapterTarget final : public Target {
 public:
  explicit AdapterTarget(AdapterFacts adapter) : adapter_(std::move(adapter)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return adapter_.facts; }
  void discard() override { child_.reset(); }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<AdapterTarget>(adapter_);
  }
  [[nodiscard]] std::optional<FilesRead> files_read(Duration timeout) const override {
    return watch(
        [&](const fs::path& list) {
          AdapterFacts watched = adapter_;
          watched.sandbox = {.list_of_files = list, .only_lists = true};
          return std::make_unique<AdapterTarget>(std::move(watched));
        },
        timeout);
  }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& /*options*/) const override {
    throw Unsupported(lack_of(name(Feature::keyspace)).reason);
  }

  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    const std::optional<SkipReason> skip_reason = reason_to_skip_on_library(adapter_.hello, plan);
    return skip_reason ? skip_reason : Target::reason_to_skip(plan);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    Transcript transcript;
    if (reason_to_skip(plan)) {
      return transcript;
    }
    std::size_t at = 0;
    try {
      if (!child_) {
        child_ = std::make_unique<AdapterChild>(adapter_.command, adapter_.sandbox);
        check_for_extra_lines(kLongestHello);
      }
      AdapterSketches library(*child_, adapter_.hello.claims.says_changed);
      SketchKeys keys(library, adapter_.hello.claims);
      Duration timeout = sending.timeout;
      for (; at < count; ++at) {
        timeout = std::max(timeout, timeout_for({&plan.exchanges[at], 1}, sending.timeout));
        library.set_timeout(timeout);
        const hll::Command& command = plan.exchanges[at].command;
        hll::Reply reply = keys.run(command);
        transcript.refused_to_load |= keys.has_refused(command[1]);
        if (sending.stepwise) {
          check_for_extra_lines(sending.timeout);
        }
        transcript.replies.push_back(std::move(reply));
      }
      child_->ask(R"({"op":"reset"})", timeout);
      check_for_extra_lines(sending.timeout);
    } catch (const AdapterFailed& failed) {
      transcript.failure = failed.failure;
      transcript.failure->exchange =
          sending.stepwise ? std::optional(std::min(at, count - 1)) : std::nullopt;
      discard();
    }
    return transcript;
  }

 private:
  // Only the reply to hello has this field, so an earlier extra line is noticed here.
  void check_for_extra_lines(Duration timeout) {
    if (!child_->ask(kHello, timeout).contains("protocol")) {
      child_->give_up(Failure::Type::extra_reply,
                      "writes more than one line in reply to a request (an adapter must write its "
                      "log to standard error)");
    }
  }

  AdapterFacts adapter_;
  std::unique_ptr<AdapterChild> child_;
};

nlohmann::json greet_adapter(const std::string& name, const std::vector<std::string>& command) {
  try {
    return AdapterChild(command).ask(kHello, kLongestHello);
  } catch (const AdapterFailed& failed) {
    const std::string& log = failed.failure.log;
    throw CheckError(fmt::format("{} does not start: it {}{}", name, failed.failure.detail,
                                 log.empty() ? "" : ". The last lines of its log:\n" + log));
  }
}

}  // namespace

std::unique_ptr<Target> make_adapter_target(const std::string& written) {
  const std::string name = shown_name(written);
  std::vector<std::string> command =
      command_words(written.substr(kAdapterPrefix.size()), "adapter:");
  nlohmann::json reply = greet_adapter(name, command);
  if (reply["protocol"] != 1) {
    throw CheckError(name + R"( cannot be used: its hello reply must contain "protocol": 1)");
  }
  const Hello hello = read_hello(reply, name);
  TargetFacts facts = facts_of_library({.name = name, .program = command.front()}, hello);
  return std::make_unique<AdapterTarget>(AdapterFacts{std::move(facts), std::move(command), hello});
}

}  // namespace hllcheck::harness
