// A model of a Redis server, as far as HyperLogLogs go.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "hll/editor.hpp"
#include "hll/prediction.hpp"
#include "hll/profile.hpp"

namespace hll {

namespace detail {
struct Keyspace;
}

/// Starts empty, and predicts each reply and the stored bytes. Once a key's content is not defined,
/// nothing that depends on it is predicted until it is overwritten. After an unsafe command, or one
/// that is not modelled and may write, nothing is predicted at all.
class Model {
 public:
  explicit Model(const Profile& profile = newest_profile(),
                 std::uint64_t sparse_limit = kDefaultSparseLimit);
  Model(const Model& other);
  Model& operator=(const Model& other);
  ~Model();

  Prediction run(const Command& command);

  /// The string that a key holds, if it is known to hold one. Valid until the next run().
  [[nodiscard]] std::optional<std::string_view> stored(std::string_view key) const;
  [[nodiscard]] std::uint64_t sparse_limit() const;

 private:
  std::unique_ptr<detail::Keyspace> keyspace_;
};

}  // namespace hll
