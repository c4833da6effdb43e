#include "conformance/vectors/vectors.hpp"

#include <fmt/format.h>

#include "conformance/spec/check/context.hpp"
#include "conformance/vectors/samples.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kVectorsFormatVersion = 1;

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

Json hash_vector(const VectorSample& sample) {
  const std::string element = case_of("PFADD k " + sample.text).steps[0][2].bytes();
  return {{"element", bytes_json(element)},
          {"hash", fmt::format("{:016x}", hll::hash(element))},
          {"expected", by_profile([&](const hll::Profile& profile) {
             const hll::Placement placement = hll::place(element, profile.max_rank);
             return Json{{"index", placement.index}, {"rank", placement.rank}};
           })}};
}

std::string sample_value(const VectorSample& sample) {
  return case_of("SET k " + sample.text).steps[0][2].bytes();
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
      const Json words = argument_json(argument);
      extend(command, words);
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
