#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/errors.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

void check_simd_switch(CheckContext& context) {
  const Case whole = case_of("PFDEBUG SIMD OFF; PFDEBUG SIMD ON");
  const std::vector<hll::Reply> replies = context.observe(whole);
  if (replies[0].is_error() && replies[1].is_error()) {
    throw Unsupported("it has no PFDEBUG SIMD");
  }
  if (replies[0].is_error() || replies[1].is_error()) {
    context.fail(whole, {Kind::reply, "no error", show(replies[replies[0].is_error() ? 0 : 1])});
  }
}

}  // namespace

Topic pfdebug_topic() {
  return {
      "pfdebug",
      Level::bytes,
      "PFDEBUG and PFSELFTEST",
      {
          {"encoding", "PFDEBUG ENCODING replies the status sparse or dense.",
           judged(Aspect::bytes,
                  "PFADD k a; PFDEBUG ENCODING k; PFADD k element(1,33); PFDEBUG ENCODING k")},
          {"todense",
           "PFDEBUG TODENSE replies 1 if it converted and 0 if not, and leaves the stale bit "
           "alone.",
           judged(Aspect::bytes,
                  "PFADD k a b; PFDEBUG TODENSE k; PFDEBUG TODENSE k; PFADD j a; PFCOUNT j; "
                  "PFDEBUG TODENSE j")},
          {"getreg", "PFDEBUG GETREG turns the key dense, and replies its 16,384 registers.",
           judged(Aspect::bytes,
                  "PFADD k a b c; PFCOUNT k; PFDEBUG GETREG k; PFADD k element(16383,51); PFDEBUG "
                  "GETREG k")},
          {"decode",
           "PFDEBUG DECODE spells out the opcodes without checking them, and refuses a dense key.",
           judged(Aspect::bytes,
                  "PFADD k a element(3..4,7); PFDEBUG DECODE k; SET j H'0083'; PFDEBUG DECODE j; "
                  "PFDEBUG TODENSE k; PFDEBUG DECODE k")},
          {"key-first", "PFDEBUG ignores the case of its subcommand, and checks the key before it.",
           judged(Aspect::bytes,
                  "PFDEBUG ENCODING k; PFDEBUG nonsense k; PFADD k a; PFDEBUG eNcOdInG k; PFDEBUG "
                  "nonsense k; SET s text; PFDEBUG DECODE s")},
          {"simd",
           "PFDEBUG SIMD takes ON or OFF.",
           check_simd_switch,
           {Feature::pfdebug},
           "from Redis 8 and Valkey 8.1"},
          {"one-reply", "PFDEBUG sends one reply, whatever its arguments.",
           judged(Aspect::survival,
                  "PFADD k a; PFDEBUG SIMD k; PFDEBUG SIMD; PFDEBUG GETREG k k; PFDEBUG")},
          {"selftest",
           "PFSELFTEST replies OK.",
           judged(Aspect::bytes, "PFSELFTEST"),
           {Feature::pfdebug}},
      }};
}

}  // namespace hllcheck::conformance
