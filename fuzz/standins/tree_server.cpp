#include "fuzz/standins/tree_server.hpp"

#include <charconv>
#include <map>
#include <memory>

#include "fuzz/standins/standins.h"
#include "harness/case/commands.hpp"
#include "hll/editor.hpp"

namespace hllcheck::tree_server {
namespace {

using hll::Reply;

struct FreeValue {
  void operator()(void* value) const { standin_free(value); }
};

struct State {
  State() { standin_set_sparse_limit(hll::kDefaultSparseLimit); }

  std::map<std::string, std::unique_ptr<void, FreeValue>, std::less<>> keys;
  std::vector<Reply>* replies = nullptr;
  /// How many of the next replies are items of the last array.
  long long items_due = 0;
  bool may_have_changed_simd = false;
};

State& state() {
  static State only;
  return only;
}

StandinText text_of(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

std::optional<long> whole_number(const std::string& text) {
  long number = 0;
  if (text.size() > 20) {
    return std::nullopt;
  }
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

void set(const std::string& key, const std::string& bytes) {
  const std::optional<long> number = whole_number(bytes);
  standin_store(text_of(key), number ? standin_number(*number) : standin_string(text_of(bytes)));
}

// GET, APPEND or SETRANGE.
Reply run_on_string(const hll::Command& command) {
  const StandinText key = text_of(command[1]);
  void* value = standin_find(key);
  if (value != nullptr && standin_is_string(value) == 0) {
    return Reply::error(hll::kWrongTypeError);
  }
  if (command.size() == 2) {
    const StandinText bytes = value == nullptr ? StandinText{} : standin_bytes(value);
    return value == nullptr ? Reply{} : Reply::bulk({bytes.bytes, bytes.size});
  }
  if (command.size() == 3 && value == nullptr) {
    set(command[1], command[2]);
  } else if (command.size() == 3) {
    standin_append(key, value, text_of(command[2]));
  } else if (const long offset = whole_number(command[2]).value_or(-1);
             offset < 0 || offset > 1 << 20) {
    return Reply::error("ERR offset is out of range");
  } else if (!command[3].empty()) {
    standin_overwrite(key, value, static_cast<std::size_t>(offset), text_of(command[3]));
  }
  value = standin_find(key);
  return Reply::integer(value == nullptr ? 0
                                         : static_cast<std::int64_t>(standin_bytes(value).size));
}

Reply copy(const std::string& from, const std::string& to, bool replace) {
  if (from == to) {
    return Reply::error("ERR source and destination objects are the same");
  }
  void* value = standin_find(text_of(from));
  const bool copies = value != nullptr && (replace || standin_find(text_of(to)) == nullptr);
  if (copies) {
    standin_store(text_of(to), standin_copy(value));
  }
  return Reply::integer(copies ? 1 : 0);
}

// A set is only there to be of the wrong type, so it keeps no members.
Reply add_member(const std::string& key) {
  void* value = standin_find(text_of(key));
  if (value == nullptr) {
    standin_store(text_of(key), standin_set());
    return Reply::integer(1);
  }
  return standin_is_string(value) == 0 ? Reply::integer(0) : Reply::error(hll::kWrongTypeError);
}

Reply configure(const hll::Command& command) {
  if (command.size() == 3) {
    return Reply::array(
        {Reply::bulk(command[2]), Reply::bulk(std::to_string(hll::kDefaultSparseLimit))});
  }
  standin_set_sparse_limit(static_cast<std::size_t>(whole_number(command[3]).value_or(0)));
  return Reply::ok();
}

Reply run_plain(const hll::Command& command) {
  const auto is = [&](std::string_view name, std::size_t size) {
    return command.size() == size && hll::same_word(command[0], name);
  };
  if (is("GET", 2) || is("APPEND", 3) || is("SETRANGE", 4)) {
    return run_on_string(command);
  }
  if (is("SET", 3)) {
    set(command[1], command[2]);
    return Reply::ok();
  }
  if (is("DEL", std::max<std::size_t>(command.size(), 2))) {
    std::size_t removed = 0;
    for (const std::string& key : std::span(command).subspan(1)) {
      removed += state().keys.erase(key);
    }
    return Reply::integer(static_cast<std::int64_t>(removed));
  }
  if (is("COPY", 3) || is("COPY", 4)) {
    return copy(command[1], command[2], command.size() == 4);
  }
  if (is("SADD", 3)) {
    return add_member(command[1]);
  }
  if ((is("CONFIG", 3) || is("CONFIG", 4)) && command[2] == "hll-sparse-max-bytes") {
    return configure(command);
  }
  if (is("PING", 1) || is("ECHO", 2)) {
    return command.size() == 1 ? Reply::status("PONG") : Reply::bulk(command[1]);
  }
  return Reply::error("ERR unknown command, or wrong number of arguments");
}

bool has_pf_arity(const hll::Command& command) {
  if (hll::same_word(command[0], "PFSELFTEST")) {
    return command.size() == 1;
  }
  // From Redis 7.0 a longer PFDEBUG never reaches the tree's code, so no fault there is real.
  return hll::same_word(command[0], "PFDEBUG") ? command.size() == 3 : command.size() >= 2;
}

}  // namespace

std::optional<std::string> run(const hll::Command& command, std::vector<Reply>& replies) {
  State& server = state();
  if (!is_pf_command(command) || !has_pf_arity(command)) {
    replies.push_back(run_plain(command));
    return std::nullopt;
  }
  std::vector<StandinText> words;
  words.reserve(command.size());
  for (const std::string& word : command) {
    words.push_back(text_of(word));
  }
  server.replies = &replies;
  server.items_due = 0;
  server.may_have_changed_simd |= command.size() > 1 && hll::same_word(command[1], "SIMD");
  const char* failure = standin_run(words.data(), words.size());
  return failure == nullptr ? std::nullopt : std::optional<std::string>(failure);
}

void reset() {
  state().keys.clear();
  standin_set_sparse_limit(hll::kDefaultSparseLimit);
  if (state().may_have_changed_simd) {
    std::vector<Reply> ignored;
    run({"PFDEBUG", "SIMD", "ON"}, ignored);
    state().may_have_changed_simd = false;
  }
}

extern "C" void* standin_find(StandinText key) {
  const auto found = state().keys.find(std::string_view(key.bytes, key.size));
  return found == state().keys.end() ? nullptr : found->second.get();
}

extern "C" void standin_store(StandinText key, void* value) {
  state().keys[{key.bytes, key.size}].reset(value);
}

extern "C" void standin_reply(char mark, StandinText text, long long number) {
  State& server = state();
  const bool is_item = server.items_due > 0;
  Reply& reply = (is_item ? server.replies->back().elements : *server.replies).emplace_back();
  server.items_due -= is_item ? 1 : 0;
  if (mark == ':') {
    reply = Reply::integer(number);
  } else if (mark == '*') {
    reply = Reply::array({});
    server.items_due = is_item ? server.items_due : number;
  } else if (mark == '$') {
    reply = Reply::bulk({text.bytes, text.size});
  } else {
    reply = (mark == '-' ? Reply::error : Reply::status)({text.bytes, text.size});
  }
}

}  // namespace hllcheck::tree_server
