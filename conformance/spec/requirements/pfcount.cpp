#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {

Topic pfcount_topic() {
  return {"pfcount",
          Level::commands,
          "PFCOUNT",
          {
              {"missing-key",
               "PFCOUNT of a missing key replies 0, and does not make it.",
               judged(Aspect::replies, "PFCOUNT k; PFCOUNT k other; EXISTS k; EXISTS other"),
               {Feature::keyspace}},
              {"follows-adds", "PFCOUNT sees every element that was added since it was last asked.",
               judged(Aspect::replies,
                      "PFADD k a; PFCOUNT k; PFCOUNT k; PFADD k b; PFCOUNT k; PFADD k c a; PFCOUNT "
                      "k; PFADD k a; PFCOUNT k")},
              {"union",
               "PFCOUNT of several keys counts their union, not their sum.",
               judged(Aspect::replies,
                      "PFADD a 1 2 3; PFADD b 3 4 5; PFADD c 5 6; PFCOUNT a b; PFCOUNT b a; "
                      "PFCOUNT a b c"),
               {Feature::union_count}},
              {"repeated-key",
               "A key that PFCOUNT names twice counts once.",
               judged(Aspect::replies, "PFADD a 1 2 3; PFCOUNT a a; PFADD b 4; PFCOUNT a b a"),
               {Feature::keyspace}},
              {"union-with-missing",
               "In a union, a missing key is empty, wherever it stands.",
               judged(Aspect::replies,
                      "PFADD a 1 2 3; PFADD b 4; PFCOUNT a m; PFCOUNT m a; PFCOUNT a m b"),
               {Feature::keyspace}},
              {"union-changes-nothing",
               "Counting a union leaves the count of each key as it was.",
               judged(Aspect::replies,
                      "PFADD a 1 2; PFADD b 3; PFCOUNT a b; PFCOUNT a; PFCOUNT b; PFADD b 4; "
                      "PFCOUNT a b; PFADD a 3"),
               {Feature::union_count}},
              {"many-keys",
               "PFCOUNT takes hundreds of keys.",
               judged(Aspect::replies,
                      "PFADD k1 a; PFADD k150 b; PFADD k300 c; PFCOUNT \"k\"+number(1..300)"),
               {Feature::keyspace}},
          }};
}

}  // namespace hllcheck::conformance
