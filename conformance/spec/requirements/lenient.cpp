#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {

Topic lenient_topic() {
  return {
      "lenient",
      Level::bytes,
      "Damage, exactly as Redis treats it",
      {
          {"error-texts",
           "Errors for wrong types, wrong headers, bad bodies and missing keys have Redis's words.",
           judged(Aspect::everything,
                  "RPUSH l a; PFADD l a; SET s text; PFCOUNT s; SET k H'00'; PFCOUNT k"),
           {Feature::keyspace}},
          {"first-error",
           "Keys are checked one at a time in argument order, and the first error is the reply.",
           judged(Aspect::bytes,
                  "RPUSH l a; SET s text; SET k H'00'; PFCOUNT k l; PFCOUNT l k; PFCOUNT s l; "
                  "PFMERGE k s; PFMERGE s k; PFMERGE d k l"),
           {Feature::keyspace}},
          {"cut-xzero",
           "An XZERO that is cut off after its first byte reads as if 00 followed.",
           judged(Aspect::bytes, "SET k H'7ffe40'; PFCOUNT k missing; PFMERGE d k; PFCOUNT k"),
           {Feature::keyspace}},
          {"add-walks-so-far",
           "PFADD walks only as far as its register, and edits a body whose damage lies beyond.",
           judged(Aspect::bytes, "SET k H'72c7'; PFADD k a; SET j H'7fff80'; PFADD j a"),
           {Feature::keyspace}},
          {"add-stops-at-error",
           "PFADD stops at a failing element, and those before it stay added.",
           judged(Aspect::bytes, "SET k H'72c7'; PFADD k a e1 b"),
           {Feature::keyspace},
           "from 5.0.6"},
          {"fresh-count-hides",
           "PFCOUNT with a fresh cache does not read the body.",
           judged(Aspect::bytes, "SET k x'48594c4c010000000700000000000000'+x'00'; PFCOUNT k"),
           {Feature::keyspace}},
          {"forged-registers",
           "Dense registers of 52 to 63 are kept, and fall in no term of the estimate.",
           judged(Aspect::bytes,
                  "SET k x'48594c4c000000000000000000000080'+x'ffffff344ddb'+x'411004'*4094; "
                  "PFCOUNT k; PFMERGE d k; PFCOUNT d k"),
           {Feature::keyspace},
           "from 5.0.4"},
          {"every-walk",
           "Each walk treats each kind of malformed body as Redis does, down to the bytes that it "
           "leaves.",
           judged(Aspect::bytes, sweep_bodies),
           {Feature::keyspace},
           "by profile: with the 2025 fix, with only the 2019 fix, or with none"},
          {"joined-surplus",
           "A tidy-up can join a surplus VAL to a real one, and PFMERGE then treats the value as "
           "Redis does.",
           judged(Aspect::bytes,
                  "SET k H'7ffe0080'; PFADD s element(16383,1); PFMERGE k s; PFMERGE d k; SET k "
                  "H'7ffe0080'; PFADD k element(16383,1); PFMERGE k s"),
           {Feature::keyspace},
           "by profile: with the 2025 fix, with only the 2019 fix, or with none"},
      }};
}

}  // namespace hllcheck::conformance
