#include <fmt/format.h>

#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

// Servers hold numbers and short strings in forms of their own.
Checker on_other_types(Aspect aspect, const char* uses) {
  return [aspect, uses](CheckContext& context) {
    for (const char* maker : {"SET k text", R"(SET k "")", "SET k 7", "SET k 9223372036854775807",
                              "SET k HYLL", R"(SET k "x"*12304)", "RPUSH k a", "SADD k a",
                              "SADD k 1", "HSET k a b", "ZADD k 1 a", "XADD k 1 a b"}) {
      context.judge(aspect, fmt::format("{}; {}; TYPE k", maker, uses));
    }
  };
}

}  // namespace

Topic types_topic() {
  return {
      "types",
      Level::commands,
      "Keys of other types",
      {
          {"pfadd",
           "PFADD refuses a key that is no HyperLogLog, and leaves it alone.",
           on_other_types(Aspect::replies, "PFADD k a; PFADD k"),
           {Feature::keyspace}},
          {"pfcount",
           "PFCOUNT refuses a key that is no HyperLogLog.",
           on_other_types(Aspect::replies, "PFCOUNT k"),
           {Feature::keyspace}},
          {"union",
           "PFCOUNT refuses such a key at any place in a union.",
           on_other_types(Aspect::replies, "PFADD h a; PFCOUNT h k; PFCOUNT k h; PFCOUNT m h k"),
           {Feature::keyspace}},
          {"merge-source",
           "PFMERGE refuses such a source at any place, and then changes nothing.",
           on_other_types(Aspect::replies,
                          "PFADD h a; PFADD d b; PFMERGE d h k; PFMERGE d k h; PFCOUNT d; PFMERGE "
                          "new h k; EXISTS new"),
           {Feature::keyspace}},
          {"merge-destination",
           "PFMERGE refuses such a destination, and leaves it alone.",
           on_other_types(Aspect::replies, "PFADD h a; PFMERGE k h; PFMERGE k"),
           {Feature::keyspace}},
          {"error-code",
           "The error for such a key starts with WRONGTYPE.",
           judged(Aspect::error_codes,
                  "RPUSH k a; PFADD k a; PFCOUNT k; SET s text; PFADD s a; PFCOUNT s"),
           {Feature::keyspace}},
          {"is-a-string",
           "TYPE calls a HyperLogLog a string.",
           judged(Aspect::replies, "PFADD k a; TYPE k"),
           {Feature::keyspace}},
      }};
}

}  // namespace hllcheck::conformance
