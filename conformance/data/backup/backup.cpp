#include "conformance/data/backup/backup.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "conformance/data/backup/aof_commands.hpp"
#include "conformance/data/backup/aof_effects.hpp"
#include "conformance/data/backup/rdb.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr const char* kUseAServer = "--with names a server that can load the file instead";

// The keys that the increments may change. All others need not be held in memory, and they are
// most of a large base. It may be wrong only by naming too many.
class MentionedKeys {
 public:
  void add(const hll::Command& command) {
    const std::string& name = command[0];
    has_all_ = has_all_ || name == "FLUSHALL" || name == "FLUSHDB" || name == "SWAPDB";
    if (spares_strings(name)) {
      return;
    }
    bits_.resize(kBits);
    const std::size_t end = name == "PFADD" || name == "SET" ? 2 : command.size();
    for (std::size_t i = 1; i < std::min(end, command.size()); ++i) {
      bits_[std::hash<std::string>()(command[i]) % kBits] = true;
    }
  }

  [[nodiscard]] bool has(const std::string& key) const {
    return has_all_ || (!bits_.empty() && bits_[std::hash<std::string>()(key) % kBits]);
  }

 private:
  static constexpr std::size_t kBits = 1 << 26;
  std::vector<bool> bits_;
  bool has_all_ = false;
};

class BackupReader {
 public:
  BackupReader(const Backup& backup, const BackupOptions& options, const ValueVisitor& visitor,
               Reading& reading)
      : backup_(backup), options_(options), visitor_(visitor), reading_(reading) {
    stored_.node = backup.name;
  }

  void read() {
    const std::uint64_t keys_before = reading_.keys;
    preview_increments();
    Input& start = backup_.start;
    bool is_whole = true;
    while (is_whole && rdb_dialect_of(start.peek(16))) {  // cat may have joined several
      is_whole = read_rdb(start);
    }
    is_whole = is_whole && read_tail(start);
    for (std::size_t i = 0; is_whole && i < backup_.increments.size(); ++i) {
      FileInput increment(backup_.increments[i].path, backup_.increments[i].name);
      is_whole = follow_commands(increment, previewed_[i]);
    }
    const std::uint64_t other_keys = reading_.keys - keys_before;
    if (unfollowed_ > 0 && is_whole && !has_passed_strings_on_ && options_.hand_over &&
        options_.hand_over()) {
      reading_.keys -= other_keys;  // the server has counted them again
      return;
    }
    visit_held_strings();
    if (unfollowed_ > 0) {
      reading_.gaps.push_back(
          {fmt::format("The effect of {} in {}", counted(unfollowed_, "command"), backup_.name),
           fmt::format("only a server can run {}; {}", first_unfollowed_, kUseAServer)});
    }
  }

 private:
  void preview_increments() {
    for (const Backup::Increment& increment : backup_.increments) {
      FileInput input(increment.path, increment.name);
      std::uint64_t& commands = previewed_.emplace_back(0);
      try {
        for (hll::Command command; read_command(input, command); ++commands) {
          mentioned_.add(command);
        }
      } catch (const BadBackup&) {
        ++commands;  // so that it is met again, and reported, in its turn
      }
    }
  }

  bool read_rdb(Input& input) {
    RdbReader reader(input, [&](const RdbReader& so_far, const std::string& key) {
      return is_to_hold(so_far, key) ? kLongestString : visitor_.most_bytes;
    });
    const auto add_gap = [&](const std::string& why) {
      reading_.gaps.push_back(
          {fmt::format("All after byte {} of {}", grouped(reader.offset()), input.name()),
           why + "; " + kUseAServer});
    };
    const std::string unknown_format =
        fmt::format("RDB format {} is not one that hllcheck knows", reader.format());
    try {
      while (const std::optional<KeyKind> kind = reader.next(stored_)) {
        if (*kind != KeyKind::other_type && is_to_hold(reader, stored_.key)) {
          held_.put(stored_.database, stored_.key,
                    {stored_.bytes, stored_.size, stored_.expiry.at});
        } else {
          has_passed_strings_on_ = has_passed_strings_on_ || *kind != KeyKind::other_type;
          visit(*kind);
        }
      }
    } catch (const UnknownFormat& unknown) {
      add_gap(fmt::format("hllcheck does not know {}", unknown.what()));
      return false;
    } catch (const BadBackup&) {
      if (reader.knows_format()) {
        throw;
      }
      add_gap(unknown_format);
      return false;
    }
    if (!reader.knows_format()) {
      reading_.gaps.push_back({"Whatever is new in the format of " + input.name(),
                               unknown_format + ", though it read to its end; " + kUseAServer});
    } else if (!reader.was_verified()) {
      reading_.notes.push_back(input.name() + " has no checksum, so damage to it may go unseen.");
    }
    reading_.writer = reader.writer();
    return true;
  }

  // Commands that follow in the same stream cannot be previewed.
  [[nodiscard]] bool is_to_hold(const RdbReader& reader, const std::string& key) const {
    return backup_.may_be_log ||
           (backup_.increments.empty() ? reader.starts_a_log() : mentioned_.has(key));
  }

  // What follows the RDB data, or all of a file that has none.
  bool read_tail(Input& input) {
    constexpr std::size_t kEndMarkSize = 40;
    const std::string_view tail = input.peek(kEndMarkSize + 1);
    // redis-cli --rdb cannot take the primary's end mark back from a pipe.
    if (tail.empty() || (tail.size() == kEndMarkSize && from_hex(tail))) {
      return true;
    }
    const bool has_commands = tail[0] == '*' || tail[0] == '#';
    if (has_commands && !has_passed_strings_on_) {
      return follow_commands(input, ~std::uint64_t{0});
    }
    reading_.gaps.push_back(
        {fmt::format("All after byte {} of {}", grouped(input.offset()), input.name()),
         has_commands
             ? "commands follow RDB data that gave no sign of them; give it as a file "
               "whose name ends in .aof"
             : "it follows the end of the RDB data, and is neither commands nor more data"});
    return false;
  }

  // A server that crashes leaves a last command that is cut, and loads all before it.
  bool follow_commands(Input& input, std::uint64_t most) {
    held_.selected = 0;
    std::optional<std::vector<hll::Command>> transaction;
    try {
      for (hll::Command command; most-- > 0 && read_command(input, command);) {
        if (command[0] == "MULTI") {
          transaction.emplace();
        } else if (!transaction) {
          follow(command);
        } else if (command[0] != "EXEC") {
          transaction->push_back(std::move(command));
        } else {
          std::for_each(transaction->begin(), transaction->end(), [&](auto& one) { follow(one); });
          transaction.reset();
        }
      }
    } catch (const BadBackup& error) {
      reading_.gaps.push_back({"The last commands of " + backup_.name, error.what()});
      return false;
    }
    if (transaction) {
      reading_.gaps.push_back({"The last commands of " + input.name(),
                               "it is truncated: it ends within a transaction"});
    }
    return true;
  }

  void follow(const hll::Command& command) {
    if (!apply_command(held_, command) && unfollowed_++ == 0) {
      first_unfollowed_ = quote(abridged(command[0], 40));
    }
  }

  void visit_held_strings() {
    std::uint64_t lost = 0;
    std::string first_lost;
    for (auto& [database, strings] : held_.databases) {
      for (auto& [key, string] : strings) {
        stored_.database = database;
        stored_.key = key;
        stored_.expiry = {string.expires_at};
        ValueBuilder(stored_, visitor_.most_bytes).add(string.bytes);
        stored_.size = string.size;
        const bool is_lost = string.is_value() && !string.is_whole();
        if (is_lost && matches(key) && lost++ == 0) {
          first_lost = quote(abridged(key, 60));
        }
        visit(string.is_value() && !is_lost ? KeyKind::value : KeyKind::other_string);
      }
    }
    if (lost > 0) {
      reading_.gaps.push_back(
          {fmt::format("{} of {}, such as {}", counted(lost, "HyperLogLog"), backup_.name,
                       first_lost),
           std::string("only a server can tell what the commands made of it; ") + kUseAServer});
    }
  }

  [[nodiscard]] bool matches(const std::string& key) const {
    if (options_.pattern.empty()) {
      return true;
    }
    std::string name = key;
    std::replace(name.begin(), name.end(), '\0', '\1');  // fnmatch would stop at it
    return fnmatch(options_.pattern.c_str(), name.c_str(), 0) == 0;
  }

  void visit(KeyKind kind) {
    ++reading_.keys;
    if (!matches(stored_.key)) {
      return;
    }
    reading_.strings += kind == KeyKind::other_type ? 0 : 1;
    if (kind == KeyKind::value) {
      stored_.has_expired = stored_.expiry.is_before(now_);
      visitor_.on_value(stored_);
    } else if (visitor_.on_other_key) {
      visitor_.on_other_key(stored_.database, stored_.key);
    }
  }

  const Backup& backup_;
  const BackupOptions& options_;
  const ValueVisitor& visitor_;
  Reading& reading_;
  const std::int64_t now_ = unix_milliseconds();
  StoredValue stored_;

  MentionedKeys mentioned_;
  /// The commands in each increment. A server may add more meanwhile, which are left out.
  std::vector<std::uint64_t> previewed_;
  StringKeys held_{backup_.name};
  bool has_passed_strings_on_ = false;
  std::uint64_t unfollowed_ = 0;
  std::string first_unfollowed_;
};

}  // namespace

void read_backup(const Backup& backup, const BackupOptions& options, const ValueVisitor& visitor,
                 Reading& reading) {
  BackupReader(backup, options, visitor, reading).read();
}

}  // namespace hllcheck
