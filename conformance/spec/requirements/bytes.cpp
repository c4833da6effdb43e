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

// The opcodes depend on the order of insertion, so every order of five adjacent registers is tried.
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
  context.record().comparisons = 0;  // the probe for SIMD must not count as a comparison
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
    throw Unsupported("the server does not support PFDEBUG SIMD");
  }
  if (replies[0].is_error() || replies[1].is_error()) {
    context.fail(whole, {Kind::reply, "no error", show(replies[replies[0].is_error() ? 0 : 1])});
  }
}

}  // namespace

Requirements sparse_requirements() {
  return {
      {"new-key",
       "PFADD creates a key as a sparse header with a stale cached count of 0, followed by one "
       "XZERO opcode for 16,384 registers.",
       same_bytes("PFADD k; PFADD j a b c")},
      {"split",
       "PFADD splits the opcode that covers a changed register into the run before, a VAL and the "
       "run after, each in its shortest form.",
       check_splits},
      {"keeps-spelling",
       "When PFADD changes a sparse value, the opcodes away from the change keep their bytes, even "
       "if a shorter form exists.",
       judged(Aspect::bytes, sweep_runs)},
      {"tidy-up",
       "After a change, PFADD joins adjacent equal VAL opcodes into runs of up to 4, in five steps "
       "that start at the previous opcode.",
       check_tidy_up},
      {"high-rank", "PFADD converts a sparse value to dense when an element has a rank above 32.",
       same_bytes("PFADD k element(5,32); PFADD k element(6,33); PFADD k element(5,1)")},
      {"default-limit",
       "PFADD permanently converts a sparse value to dense when it grows past hll-sparse-max-bytes "
       "(default 3000, including the header).",
       same_bytes("PFADD k \"e\"+number(0..999); PFADD k \"e\"+number(1000..1682); "
                  "PFADD k e1683; PFADD k e1684")},
      {"other-limits",
       "PFADD uses the current setting of hll-sparse-max-bytes to decide when to convert a value "
       "to dense.",
       check_other_limits},
      {"only-when-longer",
       "A sparse value that is already longer than hll-sparse-max-bytes stays sparse if PFADD does "
       "not make it longer.",
       same_bytes("SET k H'80'*16384; PFADD k element(9,2); SET k H'83'*4096; "
                  "PFADD k element(9,2)")},
      {"keeps-header",
       "PF commands preserve the reserved header bytes, and conversion to dense also preserves the "
       "cached count.",
       same_bytes("SET k x'48594c4c01a1b2c30700000000000000'+x'7fff'; PFADD k a; "
                  "PFADD k element(1,33); PFCOUNT k; PFMERGE k"),
       {Feature::load}},
      {"sequences",
       "Random sequences of PFADD, PFCOUNT and PFMERGE store exactly the same bytes as in Redis.",
       sequences_of(Aspect::bytes)},
  };
}

Requirements cache_requirements() {
  return {
      {"count-stores",
       "PFCOUNT of one key caches its result in header bytes 8 to 15, little-endian, with the "
       "stale bit cleared.",
       same_bytes("PFADD k a b c; PFCOUNT k; PFADD k number(1..70000); PFCOUNT k")},
      {"add-marks-stale",
       "When PFADD replies 1, it sets the stale bit of the cached count and leaves the other bits "
       "of that count unchanged.",
       same_bytes("PFADD k a; PFCOUNT k; PFADD k b; PFADD k element(1,33); PFCOUNT k; PFADD k c")},
      {"idle-add", "When PFADD replies 0, it does not change any byte of the value.",
       same_bytes("PFADD k a; PFCOUNT k; PFADD k a; PFADD k; PFADD k element(1,33); PFCOUNT k; "
                  "PFADD k a")},
      {"merge-marks-stale",
       "PFMERGE marks the cached count of the destination as stale, even if no register changes.",
       same_bytes("PFADD k a; PFCOUNT k; PFMERGE k k; PFADD k element(1,33); PFCOUNT k; "
                  "PFMERGE k")},
      {"union-has-none",
       "PFCOUNT of several keys does not use or update the cached count of any key.",
       same_bytes("SET k x'48594c4c010000000700000000000000'+x'7fff'; PFADD j a; PFCOUNT k k; "
                  "PFCOUNT j k"),
       {Feature::union_count}},
      {"is-trusted",
       "PFCOUNT of one key returns all 63 bits of a cached count that is not marked stale, even if "
       "that count is wrong.",
       judged(Aspect::bytes, sweep_cached_counts)},
      {"any-count",
       "PFCOUNT caches the same count that it returns, for every count up to 2,000 and for many "
       "larger counts.",
       judged(Aspect::bytes, sweep_stairs),
       {},
       kEstimatorVersions},
      {"any-number-of-changes",
       "PFADD marks the cached count as stale for any number of register changes, including "
       "exactly 256 and 65,536.",
       judged(Aspect::bytes, sweep_change_counts)},
  };
}

Requirements merging_requirements() {
  return {
      {"stays-sparse",
       "PFMERGE of small sparse values stores a sparse value, and PFMERGE of only a missing key "
       "stores an empty value of 18 bytes.",
       same_bytes("PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE a b; PFMERGE e"),
       {},
       "Redis 4.0.7 and later; older versions always store a dense value"},
      {"dense-input", "PFMERGE stores a dense value if the destination or any source key is dense.",
       same_bytes("PFADD s a; SET z x'48594c4c000000000000000000000080'+x'00'*12288; "
                  "PFMERGE d s z; PFMERGE e z s; PFMERGE s z; PFMERGE z")},
      {"index-order",
       "PFMERGE updates sparse registers one by one in index order, so it can convert to dense "
       "although the final value would fit.",
       check_merge_order,
       {},
       "Redis 4.0.7 and later; older versions always store a dense value"},
      {"dense-bodies",
       "PFMERGE of one dense value into a new key copies the registers exactly, with and without "
       "SIMD.",
       check_dense_bodies},
      {"any-two-ranks",
       "PFMERGE stores the higher rank in each register, for every pair of ranks and for both "
       "sparse and dense values.",
       judged(Aspect::bytes, sweep_rank_pairs),
       {},
       "Redis 5.0 and later"},
  };
}

Requirements pfdebug_requirements() {
  return {
      {"encoding", "PFDEBUG ENCODING replies with the simple string sparse or dense.",
       same_bytes("PFADD k a; PFDEBUG ENCODING k; PFADD k element(1,33); PFDEBUG ENCODING k")},
      {"todense",
       "PFDEBUG TODENSE replies 1 if it converted the value and 0 if the value was already dense, "
       "and does not change the stale bit.",
       same_bytes("PFADD k a b; PFDEBUG TODENSE k; PFDEBUG TODENSE k; PFADD j a; PFCOUNT j; "
                  "PFDEBUG TODENSE j")},
      {"getreg", "PFDEBUG GETREG converts the value to dense and returns its 16,384 registers.",
       same_bytes("PFADD k a b c; PFCOUNT k; PFDEBUG GETREG k; PFADD k element(16383,51); "
                  "PFDEBUG GETREG k")},
      {"decode",
       "PFDEBUG DECODE lists the opcodes of a sparse value without validating them, and rejects a "
       "dense value.",
       same_bytes("PFADD k a element(3..4,7); PFDEBUG DECODE k; SET j H'0083'; "
                  "PFDEBUG DECODE j; PFDEBUG TODENSE k; PFDEBUG DECODE k")},
      {"key-first",
       "PFDEBUG subcommands are case-insensitive, and PFDEBUG checks the key before it checks the "
       "subcommand.",
       same_bytes("PFDEBUG ENCODING k; PFDEBUG nonsense k; PFADD k a; PFDEBUG eNcOdInG k; "
                  "PFDEBUG nonsense k; SET s text; PFDEBUG DECODE s")},
      {"simd",
       "PFDEBUG SIMD accepts ON and OFF.",
       check_simd_switch,
       {Feature::pfdebug},
       "Redis 8 and later, Valkey 8.1 and later"},
      {"one-reply", "PFDEBUG sends exactly one reply, even when its arguments are invalid.",
       judged(Aspect::survival,
              "PFADD k a; PFDEBUG SIMD k; PFDEBUG SIMD; PFDEBUG GETREG k k; PFDEBUG")},
      {"selftest", "PFSELFTEST replies OK.", same_bytes("PFSELFTEST"), {Feature::pfdebug}},
  };
}

Requirements lenient_requirements() {
  return {
      {"error-texts",
       "The error messages for a wrong key type, an invalid header and a damaged sparse value have "
       "exactly the same text as in Redis.",
       judged(Aspect::everything,
              "RPUSH l a; PFADD l a; SET s text; PFCOUNT s; SET k H'00'; PFCOUNT k")},
      {"first-error",
       "PFCOUNT and PFMERGE check their keys in argument order, and reply with the error for the "
       "first invalid key.",
       same_bytes("RPUSH l a; SET s text; SET k H'00'; PFCOUNT k l; PFCOUNT l k; PFCOUNT s l; "
                  "PFMERGE k s; PFMERGE s k; PFMERGE d k l")},
      {"cut-xzero",
       "PFCOUNT and PFMERGE read an XZERO opcode that is truncated after its first byte as if the "
       "second byte were 00.",
       same_bytes("SET k H'7ffe40'; PFCOUNT k missing; PFMERGE d k; PFCOUNT k")},
      {"add-walks-so-far",
       "PFADD reads a sparse value only up to the element's register, so PFADD succeeds if the "
       "damage comes after that register.",
       same_bytes("SET k H'72c7'; PFADD k a; SET j H'7fff80'; PFADD j a")},
      {"add-stops-at-error",
       "On a damaged value, PFADD stops at the first element that fails, and keeps the elements "
       "that it added before.",
       same_bytes("SET k H'72c7'; PFADD k a e1 b"),
       {},
       "Redis 5.0.6 and later"},
      {"fresh-count-hides",
       "PFCOUNT of one key returns a cached count that is not marked stale, even if the rest of "
       "the value is damaged.",
       same_bytes("SET k x'48594c4c010000000700000000000000'+x'00'; PFCOUNT k")},
      {"forged-registers",
       "PFMERGE keeps dense registers that have the invalid ranks 52 to 63, and PFCOUNT leaves "
       "them out of the estimate.",
       same_bytes("SET k x'48594c4c000000000000000000000080'+x'ffffff344ddb'+x'411004'*4094; "
                  "PFCOUNT k; PFMERGE d k; PFCOUNT d k"),
       {},
       "Redis 5.0.4 and later"},
      {"every-walk",
       "For each kind of damage to the opcodes or registers, PF commands return the same replies "
       "and store the same bytes as in Redis.",
       judged(Aspect::bytes, sweep_bodies),
       {},
       "differs by profile, depending on the fixes for CVE-2019-10192 and CVE-2025-32023"},
      {"joined-surplus",
       "PFMERGE behaves as in Redis after a write has joined the last VAL opcode with an extra VAL "
       "that is past the last register.",
       same_bytes("SET k H'7ffe0080'; PFADD s element(16383,1); PFMERGE k s; PFMERGE d k; "
                  "SET k H'7ffe0080'; PFADD k element(16383,1); PFMERGE k s"),
       {},
       "differs by profile, depending on the fixes for CVE-2019-10192 and CVE-2025-32023"},
  };
}

}  // namespace hllcheck::conformance
