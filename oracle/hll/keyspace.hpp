// Internal: the state that Model's commands work on.
#pragma once

#include <map>
#include <string>

#include "hll/editor.hpp"
#include "hll/prediction.hpp"
#include "hll/profile.hpp"

namespace hll::detail {

struct Entry {
  /// As TYPE replies.
  std::string_view type = "string";
  std::string bytes;
  /// Kept beside the bytes because working it out takes a walk.
  InputClass input = InputClass::unknown;
  bool expires = false;

  static Entry of_string(std::string bytes) {
    const InputClass input = classify(bytes);
    return {"string", std::move(bytes), input, false};
  }
  [[nodiscard]] bool is_known() const { return input != InputClass::unknown; }
  [[nodiscard]] bool is_string() const { return type == "string"; }
};

struct Keyspace {
  Profile profile;
  std::uint64_t sparse_limit = kDefaultSparseLimit;
  /// An entry that is not known may stand for a key that does not exist.
  std::map<std::string, Entry, std::less<>> entries;
  /// Something happened whose effects are not known, so nothing more is predicted.
  bool lost = false;

  /// Null for a missing key.
  Entry* find(std::string_view key) {
    const auto found = entries.find(key);
    return found == entries.end() ? nullptr : &found->second;
  }
  void forget(const std::string& key) { entries[key] = Entry{}; }
};

inline Prediction not_defined(InputClass input = InputClass::unknown) { return {{}, input}; }

inline Prediction argument_error() {
  return {Reply::error("ERR wrong arguments"), InputClass::bad_arguments, true};
}

/// For a command whose effects the oracle cannot follow.
inline Prediction lose_track(Keyspace& keyspace) {
  keyspace.lost = true;
  return not_defined();
}

}  // namespace hll::detail
