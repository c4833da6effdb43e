#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

void check_arity(CheckContext& context) {
  for (const char* text : {"PFADD", "PFCOUNT", "PFMERGE"}) {
    context.judge(Aspect::replies, text);
  }
}

}  // namespace

Topic keys_topic() {
  return {
      "keys",
      Level::commands,
      "Keys and arguments",
      {
          {"arity",
           "A PF command without a key gets an error, and does nothing.",
           check_arity,
           {Feature::keyspace}},
          {"name-case",
           "The names of commands are read without regard to case.",
           judged(Aspect::replies, "pfadd k a; PfMerge d k; pfCOUNT d"),
           {Feature::keyspace}},
          {"only-keys",
           "No other word of a command is taken for a key, and no key for an element.",
           judged(Aspect::replies,
                  "PFADD PFCOUNT 1; PFADD PFMERGE 2; PFADD a 3; PFADD k a; PFADD k k; PFCOUNT k m; "
                  "PFMERGE d k; PFCOUNT d"),
           {Feature::keyspace}},
          {"delete",
           "A deleted HyperLogLog leaves nothing behind for the next of that name.",
           judged(Aspect::replies,
                  "PFADD k a b; PFCOUNT k; DEL k; PFCOUNT k; PFADD k a; PFCOUNT k; DEL k; PFADD s "
                  "c; PFMERGE k s; PFCOUNT k"),
           {Feature::keyspace}},
          {"rename",
           "RENAME carries a HyperLogLog whole.",
           judged(
               Aspect::replies,
               "PFADD k a b; PFADD r c; RENAME k r; PFCOUNT r; PFCOUNT k; PFADD r a; PFCOUNT r k"),
           {Feature::keyspace}},
          {"copy",
           "COPY makes a HyperLogLog of its own with the same elements.",
           judged(Aspect::replies,
                  "PFADD k a b; COPY k c; PFCOUNT c; PFADD c a; PFADD c d; PFCOUNT k; PFCOUNT c k"),
           {Feature::keyspace},
           "from 6.2"},
          {"add-keeps-expiry",
           "PFADD and PFCOUNT keep a key's expiry.",
           judged(Aspect::replies,
                  "PFADD k a; EXPIRE k 1000; PFADD k b; PFCOUNT k; PFADD k number(1..3000); "
                  "PERSIST k"),
           {Feature::keyspace}},
          {"merge-keeps-expiry",
           "PFMERGE keeps its destination's expiry.",
           judged(Aspect::replies, "PFADD d a; PFADD s b; EXPIRE d 1000; PFMERGE d s; PERSIST d"),
           {Feature::keyspace}},
          {"merge-takes-no-expiry",
           "PFMERGE takes no expiry from a source.",
           judged(Aspect::replies, "PFADD s b; EXPIRE s 1000; PFMERGE d s; PERSIST d; PERSIST s"),
           {Feature::keyspace}},
      }};
}

}  // namespace hllcheck::conformance
