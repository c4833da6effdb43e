// The level `bytes`: exactly what Redis stores.
#include <fmt/format.h>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

void check_splits(CheckContext& context) {
  for (const std::uint32_t run : kEdgeRuns) {
    context.judge(Aspect::bytes, fmt::format("PFADD k element({},2); PFADD j element({},2)",
                                             run - 1, hll::kRegisterCount - run));
  }
  for (int index = 10; index < 14; ++index) {
    context.judge(Aspect::bytes,
                  fmt::format("PFADD k element(10..13,1); PFADD k element({},2)", index));
  }
}

// The spelling depends on the order of insertion, so every order of five neighbours is tried.
void check_tidy_up(CheckContext& context) {
  std::array<std::size_t, 5> order{0, 1, 2, 3, 4};
  do {
    Step step{"PFADD", "k"};
    for (const std::size_t index : order) {
      step.push_back(Argument::element({index, 1}));
    }
    context.judge(Aspect::bytes, Case{{step}});
  } while (std::next_permutation(order.begin(), order.end()));
  for (int index = 0; index < 16 && context.has(Feature::load); ++index) {
    for (const char* body :
         {"80808080808080808080808080808080", "80848084808480848084848484848484"}) {
      context.judge(Aspect::bytes, fmt::format("SET k H'{}7fef'; PFADD k element({},{})", body,
                                               index, index < 10 ? 2 : 3));
    }
  }
}

void check_other_limits(CheckContext& context) {
  for (const auto& [limit, last] : {std::pair{0, 0}, {100, 28}, {1000, 400}, {20000, 9999}}) {
    context.judge(
        Aspect::bytes,
        fmt::format(R"(CONFIG SET hll-sparse-max-bytes {}; PFADD k "e"+number(0..{}); PFADD k e{})",
                    limit, std::max(last - 1, 0), last));
  }
}

// Filling the gaps of `d` first lengthens it past the limit, and later joins would shorten it
// again.
void check_merge_order(CheckContext& context) {
  context.judge(
      Aspect::bytes,
      "PFADD a element(4..0,1) element(9..7,1); PFADD b element(5..6,1); PFMERGE d a; PFMERGE a b");
  context.judge(Aspect::bytes,
                "SET d H'4063'+x'8000'*1490+x'73f7'; PFADD s element(50,1) element(100..3079,1); "
                "PFMERGE d s");
}

void check_dense_bodies(CheckContext& context) {
  const bool has_switch = context.admits(case_of("PFDEBUG SIMD ON")) &&
                          !context.observe(case_of("PFDEBUG SIMD ON")).front().is_error();
  context.record().comparisons = 0;  // that probe is no evidence
  for (int round = 0; round < 20; ++round) {
    hll::Registers registers;
    std::generate(registers.begin(), registers.end(),
                  [&] { return static_cast<std::uint8_t>(context.random().between(0, 48)); });
    Case whole = has_switch && round % 2 == 1 ? case_of("PFDEBUG SIMD OFF") : Case{};
    whole.add_all(with_value(dense_value(registers), case_of("PFMERGE d k; PFCOUNT k missing")));
    context.judge(Aspect::bytes, whole);
  }
}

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

Requirements sparse_requirements() {
  return {
      {"new-key", "A new key is a sparse header with a stale count of 0, then one XZERO of 16,384.",
       same_bytes("PFADD k; PFADD j a b c")},
      {"split",
       "Raising a register replaces its opcode with what came before, a VAL of 1 and what "
       "comes after, each in its shortest form.",
       check_splits},
      {"keeps-spelling", "Nothing else is normalised: the other opcodes keep their spelling.",
       judged(Aspect::bytes, sweep_runs)},
      {"tidy-up",
       "After an edit, five steps from the opcode before join neighbouring VALs of one value, "
       "up to a run of 4.",
       check_tidy_up},
      {"high-rank", "A rank above 32 turns the value dense.",
       same_bytes("PFADD k element(5,32); PFADD k element(6,33); PFADD k element(5,1)")},
      {"default-limit",
       "An edit that makes a value longer than hll-sparse-max-bytes, 3000 with the header, "
       "turns it dense for good.",
       same_bytes("PFADD k \"e\"+number(0..999); PFADD k \"e\"+number(1000..1682); "
                  "PFADD k e1683; PFADD k e1684")},
      {"other-limits", "The limit is whatever hll-sparse-max-bytes says at the time.",
       check_other_limits},
      {"only-when-longer",
       "A value over the limit stays sparse through an edit that does not lengthen it.",
       same_bytes("SET k H'80'*16384; PFADD k element(9,2); SET k H'83'*4096; "
                  "PFADD k element(9,2)")},
      {"keeps-header",
       "Every command keeps the reserved bytes, and turning dense keeps the cached count too.",
       same_bytes("SET k x'48594c4c01a1b2c30700000000000000'+x'7fff'; PFADD k a; "
                  "PFADD k element(1,33); PFCOUNT k; PFMERGE k"),
       {Feature::load}},
      {"sequences", "Any sequence of commands leaves the very bytes that Redis would hold.",
       sequences_of(Aspect::bytes)},
  };
}

Requirements cache_requirements() {
  return {
      {"count-stores",
       "PFCOUNT of one key stores its result in bytes 8 to 15, little-endian and not stale.",
       same_bytes("PFADD k a b c; PFCOUNT k; PFADD k number(1..70000); PFCOUNT k")},
      {"add-marks-stale",
       "PFADD sets the stale bit when it replies 1, and leaves the old count beside it.",
       same_bytes("PFADD k a; PFCOUNT k; PFADD k b; PFADD k element(1,33); PFCOUNT k; PFADD k c")},
      {"idle-add", "PFADD changes no byte when it replies 0.",
       same_bytes("PFADD k a; PFCOUNT k; PFADD k a; PFADD k; PFADD k element(1,33); PFCOUNT k; "
                  "PFADD k a")},
      {"merge-marks-stale", "PFMERGE sets the stale bit, even if no register rises.",
       same_bytes("PFADD k a; PFCOUNT k; PFMERGE k k; PFADD k element(1,33); PFCOUNT k; "
                  "PFMERGE k")},
      {"union-has-none",
       "PFCOUNT of several keys neither reads nor writes a cache.",
       same_bytes("SET k x'48594c4c010000000700000000000000'+x'7fff'; PFADD j a; PFCOUNT k k; "
                  "PFCOUNT j k"),
       {Feature::union_count}},
      {"is-trusted",
       "PFCOUNT of one key replies with a fresh cached count, forged or not, over all 63 bits.",
       judged(Aspect::bytes, sweep_cached_counts)},
      {"any-count",
       "Each count up to 2,000, and a fine ladder of larger ones, is cached as it is replied.",
       judged(Aspect::bytes, sweep_stairs),
       {},
       kEstimatorVersions},
      {"any-number-of-changes",
       "PFADD marks the cache stale however many registers it raises, 256 and 65,536 included.",
       judged(Aspect::bytes, sweep_change_counts)},
  };
}

Requirements merging_requirements() {
  return {
      {"stays-sparse",
       "Merging sparse values gives a sparse value, and with no input an empty one of 18 "
       "bytes.",
       same_bytes("PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE a b; PFMERGE e"),
       {},
       "from 4.0.7; always dense before"},
      {"dense-input", "If any input is dense, so is the result.",
       same_bytes("PFADD s a; SET z x'48594c4c000000000000000000000080'+x'00'*12288; "
                  "PFMERGE d s z; PFMERGE e z s; PFMERGE s z; PFMERGE z")},
      {"index-order",
       "Sparse registers are raised one at a time in index order, so the result can turn "
       "dense although it would have fitted.",
       check_merge_order,
       {},
       "from 4.0.7; always dense before"},
      {"dense-bodies",
       "Merging one dense value into a new key copies its body, on the vector path and the "
       "scalar one.",
       check_dense_bodies},
      {"any-two-ranks",
       "Of any two ranks in a register, in either encoding, the higher is stored.",
       judged(Aspect::bytes, sweep_rank_pairs),
       {},
       "from 5.0"},
  };
}

Requirements pfdebug_requirements() {
  return {
      {"encoding", "PFDEBUG ENCODING replies the status sparse or dense.",
       same_bytes("PFADD k a; PFDEBUG ENCODING k; PFADD k element(1,33); PFDEBUG ENCODING k")},
      {"todense",
       "PFDEBUG TODENSE replies 1 if it converted and 0 if not, and leaves the stale bit "
       "alone.",
       same_bytes("PFADD k a b; PFDEBUG TODENSE k; PFDEBUG TODENSE k; PFADD j a; PFCOUNT j; "
                  "PFDEBUG TODENSE j")},
      {"getreg", "PFDEBUG GETREG turns the key dense, and replies its 16,384 registers.",
       same_bytes("PFADD k a b c; PFCOUNT k; PFDEBUG GETREG k; PFADD k element(16383,51); "
                  "PFDEBUG GETREG k")},
      {"decode",
       "PFDEBUG DECODE spells out the opcodes without checking them, and refuses a dense key.",
       same_bytes("PFADD k a element(3..4,7); PFDEBUG DECODE k; SET j H'0083'; "
                  "PFDEBUG DECODE j; PFDEBUG TODENSE k; PFDEBUG DECODE k")},
      {"key-first", "PFDEBUG ignores the case of its subcommand, and checks the key before it.",
       same_bytes("PFDEBUG ENCODING k; PFDEBUG nonsense k; PFADD k a; PFDEBUG eNcOdInG k; "
                  "PFDEBUG nonsense k; SET s text; PFDEBUG DECODE s")},
      {"simd",
       "PFDEBUG SIMD takes ON or OFF.",
       check_simd_switch,
       {Feature::pfdebug},
       "from Redis 8 and Valkey 8.1"},
      {"one-reply", "PFDEBUG sends one reply, whatever its arguments.",
       judged(Aspect::survival,
              "PFADD k a; PFDEBUG SIMD k; PFDEBUG SIMD; PFDEBUG GETREG k k; PFDEBUG")},
      {"selftest", "PFSELFTEST replies OK.", same_bytes("PFSELFTEST"), {Feature::pfdebug}},
  };
}

Requirements lenient_requirements() {
  return {
      {"error-texts",
       "Errors for wrong types, wrong headers, bad bodies and missing keys have Redis's words.",
       judged(Aspect::everything,
              "RPUSH l a; PFADD l a; SET s text; PFCOUNT s; SET k H'00'; PFCOUNT k")},
      {"first-error",
       "Keys are checked one at a time in argument order, and the first error is the reply.",
       same_bytes("RPUSH l a; SET s text; SET k H'00'; PFCOUNT k l; PFCOUNT l k; PFCOUNT s l; "
                  "PFMERGE k s; PFMERGE s k; PFMERGE d k l")},
      {"cut-xzero", "An XZERO that is cut off after its first byte reads as if 00 followed.",
       same_bytes("SET k H'7ffe40'; PFCOUNT k missing; PFMERGE d k; PFCOUNT k")},
      {"add-walks-so-far",
       "PFADD walks only as far as its register, and edits a body whose damage lies beyond.",
       same_bytes("SET k H'72c7'; PFADD k a; SET j H'7fff80'; PFADD j a")},
      {"add-stops-at-error",
       "PFADD stops at a failing element, and those before it stay added.",
       same_bytes("SET k H'72c7'; PFADD k a e1 b"),
       {},
       "from 5.0.6"},
      {"fresh-count-hides", "PFCOUNT with a fresh cache does not read the body.",
       same_bytes("SET k x'48594c4c010000000700000000000000'+x'00'; PFCOUNT k")},
      {"forged-registers",
       "Dense registers of 52 to 63 are kept, and fall in no term of the estimate.",
       same_bytes("SET k x'48594c4c000000000000000000000080'+x'ffffff344ddb'+x'411004'*4094; "
                  "PFCOUNT k; PFMERGE d k; PFCOUNT d k"),
       {},
       "from 5.0.4"},
      {"every-walk",
       "Each walk treats each kind of malformed body as Redis does, down to the bytes that it "
       "leaves.",
       judged(Aspect::bytes, sweep_bodies),
       {},
       "by profile: with the 2025 fix, with only the 2019 fix, or with none"},
      {"joined-surplus",
       "A tidy-up can join a surplus VAL to a real one, and PFMERGE then treats the value as "
       "Redis does.",
       same_bytes("SET k H'7ffe0080'; PFADD s element(16383,1); PFMERGE k s; PFMERGE d k; "
                  "SET k H'7ffe0080'; PFADD k element(16383,1); PFMERGE k s"),
       {},
       "by profile: with the 2025 fix, with only the 2019 fix, or with none"},
  };
}

}  // namespace hllcheck::conformance
