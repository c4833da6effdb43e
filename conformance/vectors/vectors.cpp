#include "conformance/vectors/vectors.hpp"

#include <fmt/format.h>

#include "conformance/spec/check/context.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kVectorsFormatVersion = 1;

// The input of a vector. The oracle gives its results.
struct VectorSample {
  std::string name;
  /// The bug that it catches.
  std::string catches;
  /// An argument, or for an operation a whole case, as case_of() reads it.
  std::string text;
};

std::string dense_sample(const std::string& body) {
  return "x'48594c4c000000000000000000000080'+" + body;
}

std::vector<VectorSample> hash_samples() {
  std::vector<VectorSample> samples{
      {"empty", "the empty element is skipped", "\"\""},
      {"one-letter", "a different hash function or seed is used, such as MurmurHash3", "a"},
      {"one-word", "8-byte words are read as big-endian", "12345678"},
      {"word-and-tail", "the bytes after the last complete 8-byte word are ignored", "user:1001"},
      {"inner-nul", "an element is truncated at a NUL byte", "x'610062'"},
      {"long", "the element's length is truncated to 16 bits", "\"ab\"*32772"},
  };
  for (int length = 1; length <= 16; ++length) {
    samples.push_back({fmt::format("high-bytes-{}", length), "bytes are treated as signed",
                       fmt::format("x'fe'*{}", length)});
  }
  for (const hll::Placement one : std::initializer_list<hll::Placement>{
           {0, 1}, {1, 2}, {8192, 18}, {255, 19}, {256, 32}, {5, 33}, {16382, 50}, {16383, 51}}) {
    samples.push_back({fmt::format("index-{}-rank-{}", one.index, one.rank),
                       one.rank > 50 ? "the rank is limited to 50 instead of 51"
                                     : "the index is taken from the top bits of the hash, or the "
                                       "rank counts leading zeros or uses only 32 bits",
                       "x'" + to_hex(hll::element_for(one)) + "'"});
  }
  return samples;
}

std::vector<VectorSample> value_samples() {
  return {
      {"empty-sparse", "encoding 1 is treated as dense", "H'7fff'"},
      {"a-b-c", "XZERO's length is read low byte first", "H'60f38050b1844bfb80425a'"},
      {"longest-runs", "a run length or a register value is off by one", "H'3fff40409c7f79'"},
      {"short-xzero", "sparse opcodes are accepted only in their shortest form", "H'400284847ffa'"},
      {"last-register", "the last register is dropped", "H'7ffefc'"},
      {"longer-than-the-limit", "a sparse value longer than hll-sparse-max-bytes is rejected",
       "H'80'*16384"},
      {"reserved-bytes", "a value with non-zero reserved bytes is rejected",
       "x'48594c4c01ffffff0000000000000080'+x'807ffe'"},
      {"stale-count", "a stale cached count is used",
       "x'48594c4c01000000e703000000000080'+x'807ffe'"},
      {"empty-dense", "an empty dense value is counted as more than 0",
       dense_sample("x'00'*12288")},
      {"dense-offsets", "registers are packed high bit first",
       dense_sample("x'813010f33ccf'+x'00'*12279+x'0000cc'")},
      {"first-sixteen", "the SIMD code skips the first registers",
       dense_sample("x'411004'*4+x'00'*12276")},
      {"all-at-one", "linear counting or a different constant is used",
       dense_sample("x'411004'*4096")},
      {"one-zero-left", "the estimator's correction for registers with rank 0 is missing",
       dense_sample("x'004551'+x'144551'*4095")},
      {"many-at-the-top", "the estimator's correction for registers with rank 51 is missing",
       dense_sample("x'f33ccf'*2048+x'effbbe'*2048")},
      {"saturated", "a crash on an estimate of 2^63 or more", dense_sample("x'b22ccb'*4096")},
  };
}

std::vector<VectorSample> operation_samples() {
  std::vector<VectorSample> samples{
      {"add-a-b-c", "a run is split into different opcodes than in Redis", "PFADD k a b c"},
      {"no-arguments", "PFADD without elements or PFMERGE without sources is rejected",
       "PFADD k; PFADD k; PFMERGE d"},
      {"new-element-replies-0", "PFADD replies 1 for a new element that changes no register",
       "PFADD k element(5,9); PFADD k element(5,3)"},
      {"cache", "the cached count is not stored, or is not marked stale",
       "PFADD k a; PFCOUNT k; PFADD k b; PFADD j a; PFCOUNT j; PFADD j a"},
      {"forged-cache",
       "PFCOUNT of one key ignores a cached count that is not marked stale, or PFCOUNT of several "
       "keys uses it",
       "SET k x'48594c4c010000000700000000000000'+x'7fff'; PFCOUNT k; PFCOUNT k k"},
      {"tidy-up", "adjacent VAL opcodes are joined in a different order, or are not joined",
       "PFADD k element(0..5,1); PFADD j element(5..0,1)"},
      {"rank-33", "a rank above 32 is stored in a sparse value",
       "PFADD k element(5,32); PFADD j element(5,33)"},
      {"promotion", "the hll-sparse-max-bytes limit is off by one, or does not include the header",
       "PFADD k \"e\"+number(0..1682); STRLEN k; PFADD k e1683; STRLEN k"},
      {"union", "PFCOUNT of several keys returns the sum of their counts",
       "PFADD a 1 2 3; PFADD b 3 4 5; PFCOUNT a a; PFCOUNT a b missing"},
      {"merge-twice", "PFMERGE changes the wrong registers",
       "PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE d a b; PFCOUNT d"},
      {"merge-keeps-destination", "PFMERGE overwrites the destination",
       "PFADD d 1; PFADD s 2; PFMERGE d s; PFCOUNT d"},
      {"merge-dense", "PFMERGE stores a sparse value although a source is dense",
       "SET z " + dense_sample("x'00'*12288") + "; PFADD s a; PFMERGE d s z"},
      {"failed-merge", "a failed PFMERGE changes the destination",
       "PFADD d a; PFADD s b; SET k H'00'; PFMERGE d s k"},
      {"failed-add", "a failed PFADD undoes the elements that it added before the error",
       "SET k H'72c7'; PFADD k a e1"},
  };
  for (const int size : {10, 1000, 10000, 40000, 45000, 60000, 100000, 1000000}) {
    samples.push_back({fmt::format("count-{}", size),
                       "a different estimator or different rounding is used",
                       fmt::format("PFADD k number(0..{}); PFCOUNT k", size - 1)});
  }
  return samples;
}

std::vector<VectorSample> malformed_samples() {
  return {
      {"magic-alone", "PFCOUNT returns a count for a string that is not a HyperLogLog", "HYLL"},
      {"integer", "a crash on an integer-encoded string", "9223372036854775807"},
      {"wrong-magic", "the magic bytes HYLL are not checked",
       "x'48594c4d010000000000000000000080'+x'7fff'"},
      {"encoding-2", "an unknown encoding is accepted",
       "x'48594c4c020000000000000000000080'+x'7fff'"},
      {"short-dense", "a read past the end of a dense body", dense_sample("x'00'*12287")},
      {"long-dense", "a dense value with extra bytes is accepted", dense_sample("x'00'*12289")},
      {"no-body", "a read past the header", "x'48594c4c010000000000000000000080'"},
      {"short-body", "a command reports success on a damaged value", "H'00'"},
      {"one-too-few", "the total run length is not checked", "H'7ffe'"},
      {"appended-byte", "a crash on appended bytes", "H'7fff00'"},
      {"val-over-the-end", "a write past the last register", "H'7ffe83'"},
      {"surplus-val",
       "a command stops reading at the last register and accepts an extra VAL opcode", "H'7fff80'"},
      {"cut-xzero", "a read past the last byte", "H'7ffe40'"},
      {"total-wraps-16-bits", "the total run length overflows a 16-bit integer", "H'7fff'*5"},
      {"total-wraps-32-bits", "the total run length overflows a 32-bit integer (CVE-2025-32023)",
       "H'7fff'*262145"},
  };
}

Json bytes_json(std::string_view bytes) {
  Json pieces = Json::array();
  for (const Piece& piece : fold(bytes)) {
    pieces.push_back({{"hex", to_hex(piece.bytes)}, {"repeat", piece.repeat}});
  }
  return pieces;
}

// Profiles that expect the same share an entry.
Json by_profile(const std::function<Json(const hll::Profile&)>& expect) {
  Json entries = Json::array();
  for (const hll::Profile& profile : hll::profiles()) {
    const Json result = expect(profile);
    const auto same =
        std::ranges::find_if(entries, [&](const Json& entry) { return entry["result"] == result; });
    if (same == entries.end()) {
      entries.push_back({{"profiles", {profile.name}}, {"result", result}});
    } else {
      (*same)["profiles"].push_back(profile.name);
    }
  }
  return entries;
}

// In decimal text, since JSON's numbers are doubles in many languages.
Json count_json(std::optional<std::int64_t> count) {
  return count ? Json(std::to_string(*count)) : Json();
}

Json reply_json(const std::optional<hll::Reply>& reply) {
  if (!reply) {
    return nullptr;
  }
  if (reply->type == hll::Reply::Type::integer) {
    return {{"integer", count_json(reply->number)}};
  }
  return {{reply->is_error() ? "error" : "status", reply->text}};
}

std::string sample_value(const VectorSample& sample) {
  return case_of("SET k " + sample.text).steps[0][2].bytes();
}

Json hash_vector(const VectorSample& sample) {
  const std::string element = sample_value(sample);
  return {{"element", bytes_json(element)},
          {"hash", fmt::format("{:016x}", hll::hash(element))},
          {"expected", by_profile([&](const hll::Profile& profile) {
             const hll::Placement placement = hll::place(element, profile.max_rank);
             return Json{{"index", placement.index}, {"rank", placement.rank}};
           })}};
}

Json value_vector(const VectorSample& sample) {
  const std::string bytes = sample_value(sample);
  const hll::Value value = *hll::parse(bytes);
  Json runs = Json::array();
  for (std::size_t first = 0, next = 0; first < hll::kRegisterCount; first = next) {
    while (next < hll::kRegisterCount && value.registers[next] == value.registers[first]) {
      ++next;
    }
    if (value.registers[first] != 0) {
      runs.push_back({first, next - first, value.registers[first]});
    }
  }
  return {
      {"value", bytes_json(bytes)},
      {"encoding", name(value.header.encoding)},
      {"registers", runs},
      {"expected", by_profile([&](const hll::Profile& profile) {
         return Json{{"estimate", count_json(hll::estimate(value.registers, profile.estimator))}};
       })}};
}

Json argument_json(const Argument& argument) {
  if (argument.series && argument.series->rank == 0) {
    return Json::array({{{"prefix", argument.bytes()},
                         {"first", argument.series->first},
                         {"last", argument.series->last}}});
  }
  Json all = Json::array();
  for (const std::string& word : expand({argument})) {
    all.push_back(quote(word) == '"' + word + '"' && word.size() < 40 ? Json(word)
                                                                      : bytes_json(word));
  }
  return all;
}

Json operation_vector(const VectorSample& sample) {
  const Case whole = case_of(sample.text);
  Json commands = Json::array();
  for (const Step& step : whole.steps) {
    Json command = Json::array();
    for (const Argument& argument : step) {
      extend(command, argument_json(argument));
    }
    commands.push_back(command);
  }
  return {{"commands", commands},
          {"expected", by_profile([&](const hll::Profile& profile) {
             hll::Model model(profile);
             Json result{{"replies", Json::array()}, {"stored", Json::object()}};
             for (const Step& step : whole.steps) {
               result["replies"].push_back(reply_json(model.run(expand(step)).reply));
             }
             // A large set would fill the file, and its count says enough.
             for (const std::string& key : make_plan(whole).keys) {
               if (const auto bytes = model.stored(key);
                   bytes && bytes_json(*bytes).dump().size() < 2000) {
                 result["stored"][key] = bytes_json(*bytes);
               }
             }
             return result;
           })}};
}

Json malformed_vector(const VectorSample& sample) {
  const std::string bytes = sample_value(sample);
  const hll::Error error = hll::parse(bytes).error();
  return {
      {"value", bytes_json(bytes)},
      {"damage", name(error.damage)},
      {"offset", error.offset},
      {"expected", by_profile([&](const hll::Profile& profile) {
         Json result;
         for (const char* use : {"PFCOUNT k", "PFCOUNT k missing", "PFMERGE d k", "PFADD k a"}) {
           hll::Model model(profile);
           model.run({"SET", "k", bytes});
           result[use] = reply_json(model.run(expand(case_of(use).steps[0])).reply);
         }
         return result;
       })}};
}

Json vectors_of(const std::vector<VectorSample>& samples,
                Json (*describe_sample)(const VectorSample&)) {
  Json all = Json::array();
  for (const VectorSample& sample : samples) {
    all.push_back({{"name", sample.name}, {"catches", sample.catches}});
    all.back().update(describe_sample(sample));
  }
  return all;
}

}  // namespace

Json make_vectors() {
  Json profiles;
  for (const hll::Profile& profile : hll::profiles()) {
    profiles[std::string(profile.name)] = profile.builds;
  }
  return {{"schema", kVectorsFormatVersion},
          {"profiles", profiles},
          {"hashes", vectors_of(hash_samples(), hash_vector)},
          {"values", vectors_of(value_samples(), value_vector)},
          {"operations", vectors_of(operation_samples(), operation_vector)},
          {"malformed", vectors_of(malformed_samples(), malformed_vector)}};
}

}  // namespace hllcheck::conformance
