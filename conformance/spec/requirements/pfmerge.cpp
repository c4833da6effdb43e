#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {

Topic pfmerge_topic() {
  return {
      "pfmerge",
      Level::commands,
      "PFMERGE",
      {
          {"unites-sources",
           "PFMERGE makes a missing destination the union of the sources, and replies OK.",
           judged(Aspect::replies,
                  "PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFCOUNT d; PFADD d 1 5; PFADD d 6; "
                  "PFCOUNT d")},
          {"keeps-destination",
           "PFMERGE adds to what the destination holds, and does not overwrite it.",
           judged(Aspect::replies,
                  "PFADD d 1 2; PFADD a 3; PFCOUNT d; PFMERGE d a; PFCOUNT d; PFADD d 1")},
          {"twice", "Merging the same sources again changes nothing.",
           judged(Aspect::replies,
                  "PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE d a b; PFCOUNT d; PFMERGE "
                  "d b; PFCOUNT d a")},
          {"keeps-sources",
           "PFMERGE leaves its sources as they were, and shares nothing with them.",
           judged(Aspect::replies,
                  "PFADD a 1 2; PFADD b 3; PFMERGE d a b; PFCOUNT a; PFCOUNT b; PFMERGE e a; PFADD "
                  "e 4; PFCOUNT a; PFADD a 5 6; PFCOUNT e")},
          {"into-itself",
           "The destination may be among the sources, and a source may be named twice.",
           judged(Aspect::replies,
                  "PFADD a 1 2; PFADD b 3; PFMERGE a a; PFCOUNT a; PFMERGE a b a b; PFCOUNT a"),
           {Feature::keyspace}},
          {"missing-sources",
           "A missing source is empty, and is not made.",
           judged(Aspect::replies,
                  "PFADD a 1 2; PFMERGE d m a m2; PFCOUNT d; PFMERGE d m; PFCOUNT d; EXISTS m"),
           {Feature::keyspace}},
          {"makes-empty-key",
           "PFMERGE makes its destination even if every source is missing.",
           judged(Aspect::replies, "PFMERGE d m; EXISTS d; PFCOUNT d"),
           {Feature::keyspace}},
          {"no-sources",
           "PFMERGE takes a destination alone, which it makes or keeps.",
           judged(Aspect::replies, "PFMERGE d; EXISTS d; PFADD d 1 2; PFMERGE d; PFCOUNT d"),
           {Feature::keyspace}},
          {"many-sources",
           "PFMERGE takes hundreds of sources.",
           judged(
               Aspect::replies,
               "PFADD k1 a; PFADD k150 b; PFADD k300 c; PFMERGE d \"k\"+number(1..300); PFCOUNT d"),
           {Feature::keyspace}},
      }};
}

}  // namespace hllcheck::conformance
