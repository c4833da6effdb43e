#include "conformance/audit/workload/traffic.hpp"

#include "conformance/data/backup/aof_commands.hpp"
#include "harness/base/resp_stream.hpp"
#include "hll/hash.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kCommandsInBatch = 1024;
constexpr std::size_t kBytesInBatch = 1 << 20;

std::uint32_t selected_by(const hll::Command& select) {
  return static_cast<std::uint32_t>(std::stoul(select[1]));
}

}  // namespace

void NameFilter::add(std::string_view name) {
  const std::uint64_t hash = hll::hash(name);
  bits_[hash % bits_.size()] = true;
  bits_[(hash >> kIndexBits) % bits_.size()] = true;
}

bool NameFilter::may_contain(std::string_view name) const {
  const std::uint64_t hash = hll::hash(name);
  return bits_[hash % bits_.size()] && bits_[(hash >> kIndexBits) % bits_.size()];
}

std::vector<std::uint32_t> Batch::databases() const {
  std::vector<std::uint32_t> all;
  std::uint32_t current = database;
  for (const hll::Command& command : commands) {
    current = command[0] == "SELECT" ? selected_by(command) : current;
    all.push_back(current);
  }
  return all;
}

void Traffic::Spool::write(std::uint32_t database, const hll::Command& command) {
  if (std::exchange(database_, database) != database) {
    append_command(buffer_, {"SELECT", std::to_string(database)});
  }
  append_command(buffer_, command);
  if (buffer_.size() > kBytesInBatch) {
    throw_if_interrupted();
    finished();
  }
}

const fs::path& Traffic::Spool::finished() {
  if (!file_.write(buffer_.data(), std::ssize(buffer_)).flush()) {
    throw CheckError(
        "cannot write the workload to a temporary folder. Set TMPDIR to a folder with enough free "
        "disk space");
  }
  buffer_.clear();
  return path_;
}

bool Traffic::uses_hyperloglogs(const hll::Command& command) const {
  return command[0].starts_with("PF") ||
         (is_script_call(command) && scripts.may_use_hyperloglogs(command));
}

bool Traffic::accept(TrafficCall& call) {
  hll::Command& command = call.command;
  scripts.learn_from(command);
  if (is_left_out(command)) {
    ++left_out[command[0]];
    return false;
  }
  const bool carries_a_value = command.size() > 2 &&
                               (command[0].starts_with("RENAME") || command[0] == "COPY") &&
                               keys_.may_contain(command[1]);
  if (carries_a_value || uses_hyperloglogs(command)) {
    for (const std::string& key : key_arguments(command)) {
      keys_.add(key);
    }
  } else {
    postpone_expiry(command);
  }
  last_database_ = std::max(last_database_, call.database);
  ++commands_;
  return true;
}

void Traffic::add(TrafficCall& call) {
  if (may_block(call.command)) {
    add_transaction({&call, 1});
  } else if (accept(call)) {
    calls_.write(call.database, call.command);
  }
}

void Traffic::add_transaction(std::span<TrafficCall> calls) {
  if (calls.empty()) {
    return;
  }
  std::uint32_t database = calls.front().database;
  calls_.write(database, {"MULTI"});
  for (TrafficCall& call : calls) {
    if (accept(call)) {
      database = call.database;
      calls_.write(database, call.command);
    }
  }
  calls_.write(database, {"EXEC"});
}

void Traffic::note_line(const hll::Command& command, const std::string& file, std::uint64_t line) {
  if (is_script_call(command)) {
    script_lines_ << scripts.shape_of(command).slug << " line " << line << " of " << file << '\n';
  }
}

std::string Traffic::title_of(const Shape& shape) const {
  script_lines_.clear();
  script_lines_.seekg(0);
  for (std::string line; shape.is_script && std::getline(script_lines_, line);) {
    if (line.starts_with(shape.slug + " ")) {
      return shape.title + " at" + line.substr(shape.slug.size());
    }
  }
  return shape.title;
}

void Traffic::note_call_by_script(const hll::Command& command) {
  for (const std::string& key :
       command[0].starts_with("PF") ? key_arguments(command) : std::span<const std::string>()) {
    keys_.add(key);
  }
}

void Traffic::start_from(const StoredValue& value) {
  if (value.is_whole() && keys_.may_contain(value.key)) {
    last_database_ = std::max(last_database_, value.database);
    keys_before_.write(value.database, {"SET", value.key, value.bytes});
  }
}

void Traffic::replay(const std::function<bool(const Batch&)>& visit) {
  Batch batch;
  std::uint32_t database = 0;
  for (Spool* spool : {&keys_before_, &calls_}) {
    FileInput input(spool->finished(), "the workload");
    batch.is_preparation = spool == &keys_before_;
    for (; !input.peek().empty(); ++batch.number) {
      batch.database = database;
      const std::uint64_t start = input.offset();
      std::size_t size = 0;
      bool in_transaction = false;
      while (
          !input.peek().empty() &&
          (in_transaction || (size < kCommandsInBatch && input.offset() - start < kBytesInBatch))) {
        batch.commands.resize(std::max(batch.commands.size(), size + 1));  // their memory is reused
        hll::Command& command = batch.commands[size++];
        read_command(input, command);
        in_transaction = command[0] == "MULTI" || (in_transaction && command[0] != "EXEC");
        database = command[0] == "SELECT" ? selected_by(command) : database;
      }
      batch.commands.resize(size);
      if (!visit(batch)) {
        return;
      }
    }
  }
}

}  // namespace hllcheck::conformance
