#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {

Topic cache_topic() {
  return {
      "cache",
      Level::bytes,
      "The cached count",
      {
          {"count-stores",
           "PFCOUNT of one key stores its result in bytes 8 to 15, little-endian and not stale.",
           judged(Aspect::bytes, "PFADD k a b c; PFCOUNT k; PFADD k number(1..70000); PFCOUNT k")},
          {"add-marks-stale",
           "PFADD sets the stale bit when it replies 1, and leaves the old count beside it.",
           judged(Aspect::bytes,
                  "PFADD k a; PFCOUNT k; PFADD k b; PFADD k element(1,33); PFCOUNT k; PFADD k c")},
          {"idle-add", "PFADD changes no byte when it replies 0.",
           judged(Aspect::bytes,
                  "PFADD k a; PFCOUNT k; PFADD k a; PFADD k; PFADD k element(1,33); PFCOUNT k; "
                  "PFADD k a")},
          {"merge-marks-stale", "PFMERGE sets the stale bit, even if no register rises.",
           judged(
               Aspect::bytes,
               "PFADD k a; PFCOUNT k; PFMERGE k k; PFADD k element(1,33); PFCOUNT k; PFMERGE k")},
          {"union-has-none",
           "PFCOUNT of several keys neither reads nor writes a cache.",
           judged(Aspect::bytes,
                  "SET k x'48594c4c010000000700000000000000'+x'7fff'; PFADD j a; PFCOUNT k k; "
                  "PFCOUNT j k"),
           {Feature::union_count}},
          {"is-trusted",
           "PFCOUNT of one key replies with a fresh cached count, forged or not, over all 63 bits.",
           judged(Aspect::bytes, sweep_cached_counts)},
          {"any-count",
           "Each count up to 2,000, and a fine ladder of larger ones, is cached as it is replied.",
           judged(Aspect::bytes, sweep_stairs),
           {},
           "Ertl from 5.0; LogLog-Beta in 4.0; the classic one before"},
          {"any-number-of-changes",
           "PFADD marks the cache stale however many registers it raises, 256 and 65,536 included.",
           judged(Aspect::bytes, sweep_change_counts)},
      }};
}

}  // namespace hllcheck::conformance
