#include "hll/pf_commands.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "hll/dense.hpp"
#include "hll/hash.hpp"
#include "hll/value.hpp"
#include "hll/walk.hpp"

namespace hll::detail {
namespace {

using Keys = std::span<const std::string>;

Prediction corrupt(InputClass input) { return {Reply::error(kCorruptError), input}; }

Prediction unsafe(InputClass input) { return {{}, input, false, true}; }

// The outcome for a key that is turned away before its body is looked at.
std::optional<Prediction> turned_away(const Entry& entry) {
  switch (entry.input) {
    case InputClass::unknown:
      return not_defined();
    case InputClass::wrong_type:
      return Prediction{Reply::error(kWrongTypeError), entry.input};
    case InputClass::bad_header:
      return Prediction{Reply::error(kNotHllError), entry.input};
    default:
      return std::nullopt;
  }
}

std::optional<Prediction> failed_walk(Walked walked, InputClass input) {
  if (walked == Walked::accepted) {
    return std::nullopt;
  }
  return walked == Walked::refused ? corrupt(input) : unsafe(input);
}

// Nothing if the command goes on after this edit.
std::optional<Prediction> failed_edit(Edit edit, InputClass input) {
  switch (edit) {
    case Edit::refused:
      return corrupt(input);
    case Edit::undefined:
      return not_defined(input);
    case Edit::unsafe:
      return unsafe(input);
    default:
      return std::nullopt;
  }
}

bool is_dense(const Entry& entry) { return read_header(entry.bytes)->encoding == Encoding::dense; }

Entry& create(Keyspace& keyspace, const std::string& key) {
  static const Entry kEmpty = Entry::of_string(serialize(Value{}));
  return keyspace.entries[key] = kEmpty;
}

// Only an edit of a sparse value looks at the limit.
InputClass class_for_editing(const Entry& entry, InputClass input, const Keyspace& keyspace) {
  const bool over = input == InputClass::sparse && entry.bytes.size() > keyspace.sparse_limit;
  return over ? InputClass::over_limit : input;
}

// Brings an entry's class up to date after a command edited it, and completes the prediction.
Prediction after_edits(Entry& entry, Prediction prediction) {
  const InputClass before = entry.input;
  if (!prediction.reply) {
    entry = Entry{};
  } else if (!is_valid_data(before) || !is_valid_data(prediction.input)) {
    entry.input = classify(entry.bytes);
  } else if (before == InputClass::sparse && is_dense(entry)) {
    entry.input = InputClass::dense;
    if (prediction.input <= InputClass::sparse) {
      prediction.input = InputClass::promotion;
    }
  }
  return prediction;
}

Prediction count_of(const Histogram& counts, const Profile& profile, InputClass input) {
  const bool forged = std::any_of(counts.begin() + kMaxRank + 1, counts.end(),
                                  [](std::uint32_t count) { return count > 0; });
  if (forged && profile.estimator == Estimator::ertl && profile.walks == Walks::unfixed) {
    return unsafe(InputClass::forged_registers);  // CVE-2019-10193
  }
  const std::optional<std::int64_t> count = estimate(counts, profile.estimator);
  if (!count) {
    return not_defined(std::max(input, InputClass::saturated));
  }
  return {Reply::integer(*count), input};
}

Prediction count_one(Keyspace& keyspace, const std::string& key) {
  Entry* entry = keyspace.find(key);
  if (entry == nullptr) {
    return {Reply::integer(0), InputClass::missing_key};
  }
  if (auto outcome = turned_away(*entry)) {
    return *outcome;
  }
  Editor editor(entry->bytes, keyspace.profile, keyspace.sparse_limit);
  if (!editor.header().stale) {
    return {Reply::integer(static_cast<std::int64_t>(editor.header().cached_count)), entry->input};
  }
  Histogram counts{};
  const std::string_view body = body_of(entry->bytes);
  if (is_dense(*entry)) {
    counts = histogram(dense::decode(body));
  } else if (auto outcome =
                 failed_walk(count_walk(body, keyspace.profile.walks, counts), entry->input)) {
    return *outcome;
  }
  Prediction prediction = count_of(counts, keyspace.profile, entry->input);
  if (prediction.reply) {
    editor.cache_count(static_cast<std::uint64_t>(prediction.reply->number));
  } else {
    *entry = Entry{};
  }
  return prediction;
}

struct Union {
  Registers registers{};
  bool any_dense = false;
  /// The first input that today's Redis refuses, or else the oddest. So every profile agrees on it.
  InputClass input = InputClass::missing_key;
  std::optional<Prediction> failure;
};

Union unite(Keyspace& keyspace, Keys keys) {
  Union all;
  for (const std::string& key : keys) {
    const Entry* entry = keyspace.find(key);
    if (entry == nullptr) {
      continue;
    }
    if (all.input < InputClass::wrong_type) {
      all.input = std::max(all.input, entry->input);
    }
    all.failure = turned_away(*entry);
    if (!all.failure && is_dense(*entry)) {
      all.any_dense = true;
      merge_into(all.registers, dense::decode(body_of(entry->bytes)));
    } else if (!all.failure) {
      const Walked walked = copy_walk(body_of(entry->bytes), keyspace.profile.walks, all.registers);
      all.failure = failed_walk(walked, entry->input);
    }
    if (all.failure) {
      if (all.failure->reply) {
        all.failure->input = all.input;
      }
      break;
    }
  }
  return all;
}

// Most registers of a sparse value are zero, so they are passed eight at a time.
std::size_t next_raised(const Registers& registers, std::size_t index) {
  constexpr std::array<std::uint8_t, 8> kZeros{};
  while (index + kZeros.size() <= kRegisterCount &&
         std::memcmp(&registers[index], kZeros.data(), kZeros.size()) == 0) {
    index += kZeros.size();
  }
  while (index < kRegisterCount && registers[index] == 0) {
    ++index;
  }
  return index;
}

// A raise that is refused is skipped: PFMERGE takes no notice of it.
Prediction store_union(Entry& dest, const Union& all, const Keyspace& keyspace) {
  Editor editor(dest.bytes, keyspace.profile, keyspace.sparse_limit);
  if (all.any_dense || !keyspace.profile.sparse_merge) {
    if (auto outcome = failed_edit(editor.turn_dense(), all.input)) {
      return *outcome;
    }
  }
  for (std::size_t index = next_raised(all.registers, 0);
       index < kRegisterCount && editor.header().encoding == Encoding::sparse;
       index = next_raised(all.registers, index + 1)) {
    const Edit edit = editor.raise({index, all.registers[index]});
    if (edit == Edit::undefined || edit == Edit::unsafe) {
      return *failed_edit(edit, dest.input);
    }
  }
  if (editor.header().encoding == Encoding::dense) {
    dest.bytes.replace(kHeaderSize, std::string::npos, dense::encode(all.registers));
  }
  editor.mark_stale();
  return {Reply::ok(), all.input};
}

Prediction add_elements(Entry& entry, Keys elements, const Keyspace& keyspace, InputClass input) {
  Editor editor(entry.bytes, keyspace.profile, keyspace.sparse_limit);
  bool changed = input == InputClass::missing_key;
  for (const std::string& element : elements) {
    const Edit edit = editor.raise(place(element, keyspace.profile.max_rank));
    if (auto outcome = failed_edit(edit, input)) {
      return *outcome;
    }
    changed = changed || edit == Edit::changed;
  }
  if (changed) {
    editor.mark_stale();
  }
  return {Reply::integer(changed ? 1 : 0), input};
}

Reply registers_reply(const Entry& entry) {
  std::vector<Reply> integers;
  integers.reserve(kRegisterCount);
  for (const std::uint8_t value : dense::decode(body_of(entry.bytes))) {
    integers.push_back(Reply::integer(value));
  }
  return Reply::array(std::move(integers));
}

Prediction debug_turn_dense(Entry& entry, const Keyspace& keyspace, bool list_registers) {
  const Edit edit = Editor(entry.bytes, keyspace.profile, keyspace.sparse_limit).turn_dense();
  if (auto outcome = failed_edit(edit, entry.input)) {
    return *outcome;
  }
  Reply reply =
      list_registers ? registers_reply(entry) : Reply::integer(edit == Edit::changed ? 1 : 0);
  return after_edits(entry, {std::move(reply), entry.input});
}

}  // namespace

Prediction pfadd(Keyspace& keyspace, const Command& command) {
  Entry* entry = keyspace.find(command[1]);
  const InputClass input = entry == nullptr ? InputClass::missing_key
                                            : class_for_editing(*entry, entry->input, keyspace);
  if (entry == nullptr) {
    entry = &create(keyspace, command[1]);
  } else if (auto outcome = turned_away(*entry)) {
    return *outcome;
  }
  return after_edits(*entry, add_elements(*entry, Keys(command).subspan(2), keyspace, input));
}

Prediction pfcount(Keyspace& keyspace, const Command& command) {
  if (command.size() == 2) {
    return count_one(keyspace, command[1]);
  }
  const Union all = unite(keyspace, Keys(command).subspan(1));
  return all.failure ? *all.failure
                     : count_of(histogram(all.registers), keyspace.profile, all.input);
}

Prediction pfmerge(Keyspace& keyspace, const Command& command) {
  Union all = unite(keyspace, Keys(command).subspan(1));
  if (all.failure) {
    if (!all.failure->reply) {
      keyspace.forget(command[1]);
    }
    return *all.failure;
  }
  Entry* found = keyspace.find(command[1]);
  if (found != nullptr) {
    all.input = class_for_editing(*found, all.input, keyspace);
  }
  Entry& dest = found != nullptr ? *found : create(keyspace, command[1]);
  return after_edits(dest, store_union(dest, all, keyspace));
}

Prediction pfdebug(Keyspace& keyspace, const Command& command) {
  const std::string& action = command[1];
  // Only some builds have SIMD, and they differ on whether the key or a surplus argument is looked
  // at first. Neither changes a key.
  if (same_word(action, "SIMD") || command.size() > 3) {
    return not_defined(InputClass::bad_arguments);
  }
  Entry* entry = keyspace.find(command[2]);
  if (entry == nullptr) {
    return {Reply::error(kNoSuchKeyError), InputClass::missing_key};
  }
  if (auto outcome = turned_away(*entry)) {
    return *outcome;
  }
  if (same_word(action, "ENCODING")) {
    return {Reply::status(name(read_header(entry->bytes)->encoding)), entry->input};
  }
  if (same_word(action, "DECODE")) {
    return {is_dense(*entry) ? Reply::error(kNotSparseError)
                             : Reply::bulk(sparse::to_text(body_of(entry->bytes))),
            entry->input};
  }
  if (same_word(action, "TODENSE") || same_word(action, "GETREG")) {
    return debug_turn_dense(*entry, keyspace, same_word(action, "GETREG"));
  }
  return argument_error();
}

}  // namespace hll::detail
