#include "harness/target/detect_facts.hpp"

#include <charconv>

#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

std::optional<std::string> setting_of(const Ask& ask, const char* name) {
  const std::optional<hll::Reply> pair = ask({"CONFIG", "GET", name});
  return pair && pair->elements.size() == 2 ? std::optional(pair->elements[1].text) : std::nullopt;
}

// A feature is absent only if the server says so. A command that kills it will be a finding.
void ask_about_bytes(TargetFacts& facts, const Ask& ask, const std::string& prefix) {
  const std::string key = prefix + "k";
  const std::optional<hll::Reply> added = ask({"PFADD", key, "a"});
  ask({"EXPIRE", key, "600"});
  // To a server that keeps them as a type of their own, GET is a command of the wrong type.
  const bool may_get = facts.is_ours || ask({"TYPE", key}) == hll::Reply::status("string");
  const std::optional<hll::Reply> stored = may_get ? ask({"GET", key}) : hll::Reply{};
  bool loads = !added || !stored || stored->text.starts_with(hll::kMagic);
  if (loads) {
    facts.features.add(Feature::dump);
    facts.features.add(Feature::identical);
  } else if (facts.is_ours) {  // to any other server, this may be a key of the wrong type
    hll::Value value;
    value.add("a");
    ask({"SET", prefix + "c", hll::serialize(value)});
    loads = ask({"PFCOUNT", prefix + "c"}) == hll::Reply::integer(1);
  }
  if (loads) {
    facts.features.add(Feature::load);
  }
  ask({"DEL", key, prefix + "c"});
}

}  // namespace

std::string version_in(std::string_view info) {
  // Others give a redis_version too, for their clients.
  for (const char* product : {"kvrocks", "dragonfly", "garnet", "pika", "valkey", "redis"}) {
    if (const std::string version = info_field(info, product + std::string("_version"));
        !version.empty()) {
      return product + (" " + version);
    }
  }
  return "";
}

std::optional<std::uint64_t> sparse_limit_of(const Ask& ask) {
  const std::optional<std::string> text = setting_of(ask, "hll-sparse-max-bytes");
  std::uint64_t limit = 0;
  if (!text ||
      std::from_chars(text->data(), text->data() + text->size(), limit).ec != std::errc{}) {
    return std::nullopt;
  }
  return limit;
}

bool keeps_data_elsewhere(const Ask& ask, const fs::path& folder) {
  const std::optional<std::string> own = setting_of(ask, "dir");
  std::error_code ignored;
  return own && !fs::equivalent(*own, folder, ignored);
}

TargetFacts detect_facts(std::string name, const Ask& ask, const std::string& prefix,
                         bool may_administer) {
  const auto answer = [&](const hll::Command& command) {
    return ask(command).value_or(hll::Reply::error(""));
  };
  TargetFacts facts{.name = std::move(name),
                    .version = version_in(answer({"INFO", "server"}).text),
                    .features = {Feature::changed, Feature::keyspace},
                    .is_ours = prefix.empty()};
  if (const std::optional<std::uint64_t> limit = sparse_limit_of(ask)) {
    facts.sparse_limit = *limit;
    if (may_administer && !answer(expand(set_sparse_limit(facts.sparse_limit))).is_error()) {
      facts.features.add(Feature::sparse_limit);
    }
  }
  if (may_administer && !disowns_command(answer({"PFDEBUG", "ENCODING", prefix + "k"}))) {
    facts.features.add(Feature::pfdebug);
  }
  if (!disowns_command(answer({"COPY", prefix + "k", prefix + "c"}))) {
    facts.features.add(Feature::copy);
  }
  ask_about_bytes(facts, ask, prefix);
  return facts;
}

}  // namespace hllcheck
