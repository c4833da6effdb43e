#include "conformance/data/backup/backup.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "conformance/data/backup/aof_commands.hpp"
#include "conformance/data/backup/aof_effects.hpp"
#include "conformance/data/backup/rdb.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kUseAServer = "Use --with to name a server that can load the file";

// The keys that the increments may change. Other keys, which are most of a large base, need not be
// held in memory. A hash collision only makes us hold one key more.
class MentionedKeys {
 public:
  void add(const hll::Command& command) {
    const auto named = keys_named_in(command);
    has_all_ = has_all_ || !named;
    if (!has_all_) {
      for (const std::string& key : *named) {
        hashes_.insert(std::hash<std::string>()(key));
      }
    }
  }

  [[nodiscard]] bool has(const std::string& key) const {
    return has_all_ || hashes_.contains(std::hash<std::string>()(key));
  }

 private:
  std::unordered_set<std::size_t> hashes_;
  bool has_all_ = false;
};

class BackupReader {
 public:
  BackupReader(const Backup& backup, const KeySelection& selection, const ValueVisitor& visitor,
               Reading& reading)
      : backup_(backup), selection_(selection), visitor_(visitor), reading_(reading) {
    stored_.node = holder_.name = backup.name;
  }

  void read(const ServerFallback& fall_back) {
    try {
      if (read_itself(fall_back)) {
        reading_.holders.push_back(std::move(holder_));
      }
    } catch (const std::exception&) {
      reading_.holders.push_back(std::move(holder_));  // its keys so far were visited
      throw;
    }
  }

 private:
  // Returns false if a server has read the backup instead.
  bool read_itself(const ServerFallback& fall_back) {
    preview_increments();
    Input& start = backup_.start;
    bool is_complete = true;
    while (is_complete && rdb_dialect_of(start.peek(16))) {  // cat may have joined several
      is_complete = read_rdb(start);
    }
    is_complete = is_complete && read_tail(start);
    for (std::size_t i = 0; is_complete && i < backup_.increments.size(); ++i) {
      FileInput increment(backup_.increments[i].path, backup_.increments[i].name);
      is_complete = replay_commands(increment, previewed_[i]);
    }
    if (not_replayed_ > 0 && is_complete && !has_passed_keys_on_ && fall_back && fall_back()) {
      reading_.notes.push_back(
          fmt::format("{} contains the command {}, which hllcheck cannot replay, so a test server "
                      "loaded the file.",
                      backup_.name, first_not_replayed_));
      return false;
    }
    visit_held_keys();
    if (not_replayed_ > 0) {
      reading_.gaps.push_back(
          {fmt::format("The effect of {} in {}", counted(not_replayed_, "command"), backup_.name),
           fmt::format("hllcheck cannot replay the command {} without a server. {}",
                       first_not_replayed_, kUseAServer)});
    }
    return true;
  }

  void give_up_after(std::uint64_t offset, const Input& input, const std::string& why) {
    reading_.gaps.push_back(
        {fmt::format("The data after byte {} of {}", grouped(offset), input.name()), why});
  }

  void preview_increments() {
    for (const Backup::Increment& increment : backup_.increments) {
      FileInput input(increment.path, increment.name);
      std::uint64_t& commands = previewed_.emplace_back(0);
      try {
        for (hll::Command command; read_command(input, command); ++commands) {
          mentioned_.add(command);
        }
      } catch (const BadBackup&) {
        ++commands;  // so that the replay reaches the bad command and reports it
      }
    }
  }

  bool read_rdb(Input& input) {
    RdbReader reader(input, [&](const RdbReader& so_far, const std::string& key) {
      return is_to_hold(so_far, key) ? BytesWanted{kLongestString, held_.most_of_other_strings()}
                                     : BytesWanted{visitor_.most_bytes,
                                                   visitor_.is_expected(key) ? kEnoughOfAValue : 0};
    });
    const auto add_gap = [&](const std::string& why) {
      give_up_after(reader.offset(), input, why + ". " + kUseAServer);
    };
    const std::string unknown_format =
        fmt::format("hllcheck does not know RDB format {}", reader.format());
    try {
      while (reader.next(stored_)) {
        if (is_to_hold(reader, stored_.key)) {
          const bool is_string = stored_.kind != KeyKind::other_type;
          held_.put(stored_.database, stored_.key,
                    {stored_.bytes, stored_.size, stored_.expiry.at,
                     is_string ? HeldKey::Type::string : HeldKey::Type::other});
        } else {
          has_passed_keys_on_ = true;
          visit();
        }
      }
    } catch (const UnknownFormat& unknown) {
      add_gap(fmt::format("the file uses RDB {}, which hllcheck does not support", unknown.what()));
      return false;
    } catch (const BadBackup& error) {
      if (reader.knows_format()) {
        throw;
      }
      add_gap(unknown_format +
              ", and could not parse the rest of the file. Either the format has changed, or " +
              reason_for_gap(error, input.name()));
      return false;
    }
    if (!reader.knows_format() && !reader.was_verified()) {
      reading_.gaps.push_back(
          {"Any data that uses new RDB features in " + input.name(),
           unknown_format +
               ", and the file has no checksum to confirm that it was read correctly. " +
               kUseAServer});
    } else if (!reader.knows_format()) {
      reading_.notes.push_back(
          fmt::format("{} is in RDB format {}, which is newer than this version of hllcheck. "
                      "hllcheck recognised everything in the file, and the checksum is correct.",
                      input.name(), reader.format()));
    } else if (!reader.was_verified() && !backup_.has_outer_checksum) {
      reading_.notes.push_back(input.name() +
                               " has no checksum, so hllcheck may not detect damage to the file.");
    }
    holder_.version = reader.writer();
    holder_.saved_at = reader.saved_at();
    for (const auto& [database, count] : reader.key_counts()) {
      if (selection_.database.value_or(database) == database) {
        holder_.databases.push_back(count);
      }
    }
    return true;
  }

  // Commands that follow in the same stream cannot be previewed, so then every key is held.
  [[nodiscard]] bool is_to_hold(const RdbReader& reader, const std::string& key) const {
    return backup_.may_be_log ||
           (backup_.increments.empty() ? reader.starts_a_log() : mentioned_.has(key));
  }

  // Reads what follows the RDB data, or the whole of a file that has none.
  bool read_tail(Input& input) {
    constexpr std::size_t kEndMarkSize = 40;
    const std::string_view tail = input.peek(kEndMarkSize + 1);
    // When redis-cli --rdb writes to a pipe, it cannot remove the primary's end marker.
    if (tail.empty() || (tail.size() == kEndMarkSize && from_hex(tail))) {
      return true;
    }
    const bool has_commands = tail[0] == '*' || tail[0] == '#';
    if (has_commands && !has_passed_keys_on_) {
      return replay_commands(input, ~std::uint64_t{0});
    }
    give_up_after(input.offset(), input,
                  has_commands ? "commands follow the RDB data, but the RDB data is not marked as "
                                 "the start of an append-only file. Save the data in a file whose "
                                 "name ends in .aof, and give that file to hllcheck"
                               : "the RDB data ends at this byte, and the rest is neither AOF "
                                 "commands nor more RDB data");
    return false;
  }

  // A crash can leave the last command truncated. A server then loads all commands before it.
  bool replay_commands(Input& input, std::uint64_t most) {
    holder_.kind = Holder::Kind::log;
    held_.selected = 0;
    std::optional<std::vector<hll::Command>> transaction;
    try {
      for (hll::Command command; most-- > 0 && read_command(input, command, &logged_at_);) {
        holder_.saved_at = logged_at_ ? logged_at_ : holder_.saved_at;
        holder_.has_later_writes = !logged_at_;
        if (command[0] == "MULTI") {
          transaction.emplace();
        } else if (!transaction) {
          replay(command);
        } else if (command[0] != "EXEC") {
          transaction->push_back(std::move(command));
        } else {
          std::ranges::for_each(*transaction, [&](auto& one) { replay(one); });
          transaction.reset();
        }
      }
    } catch (const BadBackup& error) {
      reading_.gaps.push_back(
          {"The last commands in " + backup_.name, reason_for_gap(error, backup_.name)});
      return false;
    }
    if (transaction) {
      reading_.gaps.push_back(
          {"The last commands in " + input.name(),
           "the file is truncated in the middle of a transaction (MULTI without EXEC)"});
    }
    return true;
  }

  void replay(const hll::Command& command) {
    if (!apply_command(held_, command) && not_replayed_++ == 0) {
      first_not_replayed_ = quote(abridged(command[0], 40));
    }
  }

  void visit_held_keys() {
    std::uint64_t unsure = 0;
    std::string first_unsure;
    for (const auto& [database, keys] : held_.databases) {
      for (const auto& [key, held] : keys) {
        stored_.database = database;
        stored_.key = key;
        stored_.expiry = {held.expires_at};
        ValueBuilder(stored_, visitor_.most_bytes).add(held.bytes);
        stored_.size = held.size;
        stored_.kind = held.is_value() ? KeyKind::value : KeyKind::other_string;
        stored_.kind = held.type == HeldKey::Type::string ? stored_.kind : KeyKind::other_type;
        const bool may_be_gone = held.type == HeldKey::Type::other_or_gone;
        if (!may_be_gone && (held.is_complete() || !held.is_value())) {
          visit();
        } else if (count_key() && (!may_be_gone || visitor_.is_expected(key)) && unsure++ == 0) {
          first_unsure = quote(abridged(key, 60));
        }
      }
    }
    if (unsure > 0) {
      reading_.gaps.push_back(
          {fmt::format("{} in {}, such as {}", counted(unsure, "key"), backup_.name, first_unsure),
           std::string(
               "hllcheck cannot work out the result of the logged commands without a server. ") +
               kUseAServer});
    }
  }

  // Counts the key, and returns whether it is selected.
  bool count_key() {
    if (selection_.database.value_or(stored_.database) != stored_.database) {
      return false;
    }
    ++holder_.keys;
    if (!is_selected(selection_.match, stored_.key)) {
      return false;
    }
    ++reading_.selected;
    reading_.strings += stored_.kind == KeyKind::other_type ? 0 : 1;
    return true;
  }

  void visit() {
    if (!count_key()) {
      return;
    }
    holder_.values += stored_.kind == KeyKind::value ? 1 : 0;
    if (stored_.kind == KeyKind::value || visitor_.is_expected(stored_.key)) {
      stored_.has_expired = stored_.expiry.is_before(now_);
      visitor_.on_value(stored_);
    } else if (visitor_.on_other_key) {
      visitor_.on_other_key(stored_.database, stored_.key);
    }
  }

  const Backup& backup_;
  const KeySelection& selection_;
  const ValueVisitor& visitor_;
  Reading& reading_;
  const std::int64_t now_ = unix_milliseconds();
  StoredValue stored_;
  Holder holder_{Holder::Kind::snapshot};

  MentionedKeys mentioned_;
  /// The number of commands previewed in each increment. Any that a server adds later are ignored.
  std::vector<std::uint64_t> previewed_;
  HeldKeys held_{backup_.name, visitor_.expects ? kEnoughOfAValue : HeldKeys::kStartOfAString};
  bool has_passed_keys_on_ = false;
  std::optional<std::int64_t> logged_at_;
  std::uint64_t not_replayed_ = 0;
  std::string first_not_replayed_;
};

}  // namespace

void read_backup(const Backup& backup, const KeySelection& selection, const ValueVisitor& visitor,
                 Reading& reading, const ServerFallback& fall_back) {
  BackupReader(backup, selection, visitor, reading).read(fall_back);
}

}  // namespace hllcheck::conformance
