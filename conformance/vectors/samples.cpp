#include "conformance/vectors/samples.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "hll/hash.hpp"

namespace hllcheck::conformance {

std::vector<VectorSample> hash_samples() {
  std::vector<VectorSample> samples{
      {"empty", "the empty element is skipped", "\"\""},
      {"one-letter", "another hash or seed, such as MurmurHash3", "a"},
      {"one-word", "words are read big-endian", "12345678"},
      {"word-and-tail", "the tail after a whole word is dropped", "user:1001"},
      {"inner-nul", "an element ends at a NUL", "x'610062'"},
      {"long", "the length is cut to 16 bits", "\"ab\"*32772"},
  };
  for (int length = 1; length <= 16; ++length) {
    samples.push_back({fmt::format("high-bytes-{}", length), "bytes are taken as signed",
                       fmt::format("x'fe'*{}", length)});
  }
  for (const hll::Placement one : std::initializer_list<hll::Placement>{
           {0, 1}, {1, 2}, {8192, 18}, {255, 19}, {256, 32}, {5, 33}, {16382, 50}, {16383, 51}}) {
    samples.push_back(
        {fmt::format("index-{}-rank-{}", one.index, one.rank),
         one.rank > 50
             ? "the rank stops at 50"
             : "the index is the top bits, or the rank counts leading zeros or only 32 bits",
         "x'" + to_hex(hll::element_for(one)) + "'"});
  }
  return samples;
}

std::vector<VectorSample> value_samples() {
  return {
      {"empty-sparse", "encoding 1 is taken for dense", "H'7fff'"},
      {"a-b-c", "XZERO's length is read low byte first", "H'60f38050b1844bfb80425a'"},
      {"longest-runs", "a run or a value is off by one", "H'3fff40409c7f79'"},
      {"short-xzero", "only the shortest spelling is accepted", "H'400284847ffa'"},
      {"last-register", "the last register is dropped", "H'7ffefc'"},
      {"longer-than-the-limit", "a long sparse value is refused", "H'80'*16384"},
      {"reserved-bytes", "reserved bytes are checked",
       "x'48594c4c01ffffff0000000000000080'+x'807ffe'"},
      {"stale-count", "a stale cached count is used",
       "x'48594c4c01000000e703000000000080'+x'807ffe'"},
      {"empty-dense", "an empty dense value is counted as more than 0",
       "x'48594c4c000000000000000000000080'+x'00'*12288"},
      {"dense-offsets", "registers are packed high bit first",
       "x'48594c4c000000000000000000000080'+x'813010f33ccf'+x'00'*12279+x'0000cc'"},
      {"first-sixteen", "a vector path skips the first registers",
       "x'48594c4c000000000000000000000080'+x'411004'*4+x'00'*12276"},
      {"all-at-one", "linear counting, or another constant",
       "x'48594c4c000000000000000000000080'+x'411004'*4096"},
      {"one-zero-left", "the correction for zeros is left out",
       "x'48594c4c000000000000000000000080'+x'004551'+x'144551'*4095"},
      {"many-at-the-top", "the correction for rank 51 is left out",
       "x'48594c4c000000000000000000000080'+x'f33ccf'*2048+x'effbbe'*2048"},
      {"saturated", "a crash on an estimate of 2^63 or more",
       "x'48594c4c000000000000000000000080'+x'b22ccb'*4096"},
  };
}

std::vector<VectorSample> operation_samples() {
  std::vector<VectorSample> samples{
      {"add-a-b-c", "another spelling of a split", "PFADD k a b c"},
      {"no-arguments", "forms without arguments are refused", "PFADD k; PFADD k; PFMERGE d"},
      {"new-element-replies-0", "a reply of 1 means a new element",
       "PFADD k element(5,9); PFADD k element(5,3)"},
      {"cache", "the cache is not stored, or not marked stale",
       "PFADD k a; PFCOUNT k; PFADD k b; PFADD j a; PFCOUNT j; PFADD j a"},
      {"forged-cache", "a fresh cache is not trusted, or a union uses it",
       "SET k x'48594c4c010000000700000000000000'+x'7fff'; PFCOUNT k; PFCOUNT k k"},
      {"tidy-up", "runs are joined in another order, or not at all",
       "PFADD k element(0..5,1); PFADD j element(5..0,1)"},
      {"rank-33", "a rank above 32 is put in a sparse value",
       "PFADD k element(5,32); PFADD j element(5,33)"},
      {"promotion", "the limit is off by one, or leaves out the header",
       "PFADD k \"e\"+number(0..1682); STRLEN k; PFADD k e1683; STRLEN k"},
      {"union", "counts are summed",
       "PFADD a 1 2 3; PFADD b 3 4 5; PFCOUNT a a; PFCOUNT a b missing"},
      {"merge-twice", "a merge raises the wrong registers",
       "PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE d a b; PFCOUNT d"},
      {"merge-keeps-destination", "the destination is overwritten",
       "PFADD d 1; PFADD s 2; PFMERGE d s; PFCOUNT d"},
      {"merge-dense", "a dense input gives a sparse result",
       "SET z x'48594c4c000000000000000000000080'+x'00'*12288; PFADD s a; PFMERGE d s z"},
      {"failed-merge", "a failed merge changes its destination",
       "PFADD d a; PFADD s b; SET k H'00'; PFMERGE d s k"},
      {"failed-add", "elements before a failing one are taken back", "SET k H'72c7'; PFADD k a e1"},
  };
  for (const int size : {10, 1000, 10000, 40000, 45000, 60000, 100000, 1000000}) {
    samples.push_back({fmt::format("count-{}", size), "another estimator, or another rounding",
                       fmt::format("PFADD k number(0..{}); PFCOUNT k", size - 1)});
  }
  return samples;
}

std::vector<VectorSample> malformed_samples() {
  return {
      {"magic-alone", "any string gets a count", "HYLL"},
      {"integer", "a crash on an integer-encoded string", "9223372036854775807"},
      {"wrong-magic", "the magic is not checked", "x'48594c4d010000000000000000000080'+x'7fff'"},
      {"encoding-2", "an unknown encoding is read", "x'48594c4c020000000000000000000080'+x'7fff'"},
      {"short-dense", "a read past the end of a dense body",
       "x'48594c4c000000000000000000000080'+x'00'*12287"},
      {"long-dense", "the dense length is only a minimum",
       "x'48594c4c000000000000000000000080'+x'00'*12289"},
      {"no-body", "a read past the header", "x'48594c4c010000000000000000000080'"},
      {"short-body", "an error is turned into success", "H'00'"},
      {"one-too-few", "the total is not checked", "H'7ffe'"},
      {"appended-byte", "a crash on appended bytes", "H'7fff00'"},
      {"val-over-the-end", "a write past the last register", "H'7ffe83'"},
      {"surplus-val", "a walk stops early and succeeds", "H'7fff80'"},
      {"cut-xzero", "a read past the last byte", "H'7ffe40'"},
      {"total-wraps-16-bits", "the total is kept in 16 bits", "H'7fff'*5"},
      {"total-wraps-32-bits", "the total is kept in 32 bits (CVE-2025-32023)", "H'7fff'*262145"},
  };
}

}  // namespace hllcheck::conformance
