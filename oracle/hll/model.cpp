#include "hll/model.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "hll/key_commands.hpp"
#include "hll/pf_commands.hpp"

namespace hll {
namespace {

using detail::Keyspace;

Prediction reply_ok(Keyspace& /*keyspace*/, const Command& /*command*/) { return {Reply::ok()}; }

Prediction ping(Keyspace& /*keyspace*/, const Command& command) {
  return {command.size() == 1 ? Reply::status("PONG") : Reply::bulk(command[1])};
}

Prediction only_reads(Keyspace& /*keyspace*/, const Command& /*command*/) {
  return detail::not_defined();
}

constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();

struct Modelled {
  std::string_view name;
  /// The sizes that it takes, its name included.
  std::size_t least;
  std::size_t most;
  Prediction (*run)(Keyspace&, const Command&);
};

constexpr auto kModelled = std::to_array<Modelled>({
    {"GET", 2, 2, detail::get},
    {"PFADD", 2, kAny, detail::pfadd},
    {"PFCOUNT", 2, kAny, detail::pfcount},
    {"PFMERGE", 2, kAny, detail::pfmerge},
    {"PFDEBUG", 3, kAny, detail::pfdebug},
    {"PFSELFTEST", 1, 1, reply_ok},
    {"SET", 3, kAny, detail::set},
    {"STRLEN", 2, 2, detail::strlen},
    {"APPEND", 3, 3, detail::append},
    {"SETRANGE", 4, 4, detail::setrange},
    {"DEL", 2, kAny, detail::del},
    {"EXISTS", 2, kAny, detail::exists},
    {"TYPE", 2, 2, detail::type},
    {"COPY", 3, kAny, detail::copy},
    {"RENAME", 3, 3, detail::rename},
    {"EXPIRE", 3, kAny, detail::expire},
    {"PERSIST", 2, 2, detail::persist},
    {"LPUSH", 3, kAny, detail::add_to_collection},
    {"RPUSH", 3, kAny, detail::add_to_collection},
    {"SADD", 3, kAny, detail::add_to_collection},
    {"HSET", 4, kAny, detail::add_to_collection},
    {"ZADD", 4, kAny, detail::add_to_collection},
    {"XADD", 5, kAny, detail::add_to_collection},
    {"FLUSHALL", 1, 2, detail::flush},
    {"FLUSHDB", 1, 2, detail::flush},
    {"CONFIG", 2, kAny, detail::config},
    {"PING", 1, 2, ping},
    {"ECHO", 2, 2, ping},
    {"GETRANGE", 1, kAny, only_reads},
    {"TTL", 1, kAny, only_reads},
    {"PTTL", 1, kAny, only_reads},
    {"DUMP", 1, kAny, only_reads},
    {"OBJECT", 1, kAny, only_reads},
    {"MEMORY", 1, kAny, only_reads},
    {"INFO", 1, kAny, only_reads},
    {"DBSIZE", 1, kAny, only_reads},
});

}  // namespace

Model::Model(const Profile& profile, std::uint64_t sparse_limit)
    : keyspace_(std::make_unique<Keyspace>(Keyspace{profile, sparse_limit, {}, false})) {}

Model::Model(const Model& other) : keyspace_(std::make_unique<Keyspace>(*other.keyspace_)) {}

Model& Model::operator=(const Model& other) {
  if (this != &other) {
    *keyspace_ = *other.keyspace_;
  }
  return *this;
}

Model::~Model() = default;

Prediction Model::run(const Command& command) {
  if (keyspace_->lost || command.empty()) {
    return detail::not_defined();
  }
  const auto* modelled = std::find_if(kModelled.begin(), kModelled.end(), [&](const Modelled& one) {
    return same_word(one.name, command[0]);
  });
  if (modelled == kModelled.end()) {
    return detail::lose_track(*keyspace_);
  }
  if (command.size() < modelled->least || command.size() > modelled->most) {
    return detail::argument_error();
  }
  Prediction prediction = modelled->run(*keyspace_, command);
  keyspace_->lost = keyspace_->lost || prediction.unsafe;
  return prediction;
}

std::optional<std::string_view> Model::stored(std::string_view key) const {
  const detail::Entry* entry = keyspace_->lost ? nullptr : keyspace_->find(key);
  if (entry == nullptr || !entry->is_known() || !entry->is_string()) {
    return std::nullopt;
  }
  return entry->bytes;
}

std::uint64_t Model::sparse_limit() const { return keyspace_->sparse_limit; }

}  // namespace hll
