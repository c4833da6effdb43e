// Sends each case to the server in this process, as one pipeline.
#include "fuzz/runtime/linked_server.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "fuzz/runtime/linked_code.hpp"
#include "fuzz/runtime/runtime.hpp"
#include "harness/judge/leak.hpp"

// Only a sanitizer's runtime has it.
extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*on_malloc)(const volatile void*, std::size_t), void (*on_free)(const volatile void*));

namespace hllcheck::fuzz::linked_code {
namespace {

// Echoed after commands. If it comes back early or late, one of them had no reply, or two.
constexpr std::string_view kEndMark = "hllcheck-end-of-case";

// Crash reports and statistics only cost time here. Not every build has these.
constexpr auto kThriftySettings =
    std::to_array<std::pair<const char*, const char*>>({{"crash-memcheck-enabled", "no"},
                                                        {"crash-log-enabled", "no"},
                                                        {"latency-tracking", "no"},
                                                        {"slowlog-log-slower-than", "-1"}});

constexpr std::size_t kUsualWireSize = 1000;

std::atomic<std::int64_t> live_blocks{0};

// Another thread may lose a count now and then, which costs less than a lock on each.
void count_blocks(std::int64_t more) {
  live_blocks.store(live_blocks.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
}

// An engine keeps the input that the process crashes on.
[[noreturn]] void abort_on_lost_connection() {
  std::fputs("hllcheck: the server closed the connection, or broke the protocol\n", stderr);
  std::abort();
}

void send_or_abort(RespStream& stream, std::string_view wire) {
  if (!stream.send(wire)) {
    abort_on_lost_connection();
  }
}

hll::Reply receive_or_abort(RespStream& stream) {
  std::optional<hll::Reply> reply = stream.receive();
  if (!reply) {
    abort_on_lost_connection();
  }
  return std::move(*reply);
}

// Sends `wire`, and returns all replies that are still to come.
std::vector<hll::Reply> receive_the_rest(RespStream& stream, std::string wire) {
  append_command(wire, {"ECHO", std::string(kEndMark)});
  send_or_abort(stream, wire);
  std::vector<hll::Reply> replies;
  for (hll::Reply reply; (reply = receive_or_abort(stream)).text != kEndMark;) {
    replies.push_back(std::move(reply));
  }
  return replies;
}

// The end mark costs as much as any command, so it is sent only if the number of replies is wrong.
std::vector<hll::Reply> send_and_receive(RespStream& stream, std::string_view wire,
                                         std::size_t commands) {
  std::vector<hll::Reply> replies;
  replies.reserve(commands);
  send_or_abort(stream, wire);
  do {
    replies.push_back(receive_or_abort(stream));
  } while (!stream.is_drained());
  if (replies.size() != commands) {
    extend(replies, receive_the_rest(stream, ""));
  }
  return replies;
}

std::vector<hll::Reply> ask(RespStream& stream, const hll::Command& command) {
  std::string wire;
  append_command(wire, command);
  return receive_the_rest(stream, std::move(wire));
}

RespStream& server() {
  static RespStream& stream = []() -> RespStream& {
    RespStream& connected = start_linked_server();
    for (const auto& [name, value] : kThriftySettings) {
      ask(connected, {"CONFIG", "SET", name, value});
    }
    if (__sanitizer_install_malloc_and_free_hooks != nullptr) {
      __sanitizer_install_malloc_and_free_hooks(
          [](const volatile void* /*block*/, std::size_t /*size*/) { count_blocks(1); },
          [](const volatile void* /*block*/) { count_blocks(-1); });
    }
    return connected;
  }();
  return stream;
}

// Gives the number of commands.
std::size_t append_clean_up(std::string& wire, const Plan& plan) {
  std::size_t commands = 0;
  if (plan.needs.has(Feature::sparse_limit)) {
    append_command(wire, expand(set_sparse_limit(hll::kDefaultSparseLimit)));
    ++commands;
  }
  const auto sets_simd = [](const Exchange& one) {
    return one.command.size() > 1 && hll::same_word(one.command[1], "SIMD");
  };
  if (std::ranges::any_of(plan.exchanges, sets_simd)) {
    append_command(wire, {"PFDEBUG", "SIMD", "ON"});
    ++commands;
  }
  hll::Command removal{"DEL"};
  extend(removal, plan.keys);
  // Even without a key it gets a reply, so there is always one to wait for.
  append_command(wire, removal);
  return commands + 1;
}

// Finds the command that does not get one reply.
Transcript run_stepwise(const Plan& plan) {
  Transcript transcript;
  for (std::size_t at = 0; at < plan.exchanges.size() && !transcript.failure; ++at) {
    std::vector<hll::Reply> replies = ask(server(), plan.exchanges[at].command);
    if (replies.size() == 1) {
      transcript.replies.push_back(std::move(replies[0]));
    } else {
      transcript.failure = {replies.empty() ? Failure::Type::no_reply : Failure::Type::extra_reply,
                            "does not send exactly one reply", at};
    }
  }
  std::string wire;
  append_clean_up(wire, plan);
  receive_the_rest(server(), std::move(wire));
  return transcript;
}

// Old versions have no COPY, and a build may have no scripts.
bool lacks_a_command(const Plan& plan, const std::vector<hll::Reply>& replies) {
  for (std::size_t at = 0; at < replies.size(); ++at) {
    if (replies[at].is_error() && replies[at].text.starts_with("ERR unknown command") &&
        !is_pf_command(plan.exchanges[at].command)) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::optional<SketchClaims> claims() { return std::nullopt; }

std::optional<Transcript> run(const Plan& plan) {
  std::string wire;
  wire.reserve(kUsualWireSize);
  for (const Exchange& exchange : plan.exchanges) {
    append_command(wire, exchange.command);
  }
  const std::size_t commands = plan.exchanges.size() + append_clean_up(wire, plan);
  Transcript transcript{send_and_receive(server(), wire, commands)};
  if (transcript.replies.size() != commands) {
    // Inside a transaction, the end mark would be queued.
    const auto is_open = [](const Exchange& one) { return one.in_transaction; };
    return std::ranges::any_of(plan.exchanges, is_open) ? std::nullopt
                                                        : std::optional(run_stepwise(plan));
  }
  transcript.replies.resize(plan.exchanges.size());
  return lacks_a_command(plan, transcript.replies) ? std::nullopt
                                                   : std::optional(std::move(transcript));
}

// Asking for the server's memory costs more than a case, so it is done only when more blocks are in
// use than ever before.
bool leaks(const Plan& plan) {
  static std::int64_t most_blocks = 0;
  const std::int64_t blocks = live_blocks;
  const bool is_record = blocks > most_blocks;
  // A script leaves garbage, which must not hide the leaks that come after it.
  most_blocks = is_record || !plan.can_be_undone ? blocks : most_blocks;
  if (!is_record || !is_cheap_to_repeat(plan)) {
    return false;
  }
  const std::uint64_t leaked = bytes_leaked([&] {
    run(plan);
    const std::optional<Transcript> answer = run(memory_question());
    return answer && !answer->replies.empty() ? used_memory_in(answer->replies.back()) : 0;
  });
  most_blocks = std::max<std::int64_t>(most_blocks, live_blocks);
  return leaked > 0;
}

}  // namespace hllcheck::fuzz::linked_code
