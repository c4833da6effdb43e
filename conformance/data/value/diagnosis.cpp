#include "conformance/data/value/diagnosis.hpp"

#include <fmt/format.h>

#include <numeric>

#include "conformance/data/value/counting.hpp"
#include "conformance/data/value/text_damage.hpp"
#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

Problem damage_problem(const StoredValue& stored, const hll::Error& error) {
  const std::string where = fmt::format("at offset {}, {}", error.offset, describe(error.damage));
  if (stored.runs_wrap) {
    return {Defect::can_crash, "runs that total 16,384", where + "; they total 2^31 or more",
            error.offset};
  }
  const bool splits_servers =
      stored.is_whole() && hll::classify(stored.bytes) == hll::InputClass::surplus_val;
  return {Defect::damaged, "a whole value",
          where + (splits_servers ? "; only a server without the 2025 fix merges it" : ""),
          error.offset};
}

void diagnose_registers(Diagnosis& diagnosis) {
  const hll::Histogram& counts = diagnosis.counts;
  diagnosis.count = remembered_estimate(counts);
  if (const auto forged = std::accumulate(counts.begin() + hll::kMaxRank + 1, counts.end(), 0U);
      forged > 0) {
    diagnosis.problems.push_back({Defect::impossible_registers, "no register above 51",
                                  counted(forged, "register") + " above 51"});
  } else if (!diagnosis.count) {
    diagnosis.problems.push_back({Defect::saturated, "an estimate below 2^63", "2^63 or more"});
  }
}

void diagnose_cache(Diagnosis& diagnosis, hll::Header header, std::string_view bytes) {
  const auto cached = static_cast<std::int64_t>(header.cached_count);
  if (header.stale || !diagnosis.count || cached == *diagnosis.count) {
    return;
  }
  diagnosis.has_older_count = std::any_of(
      hll::kEstimators.begin(), hll::kEstimators.end(),
      [&](hll::Estimator one) { return hll::estimate(diagnosis.counts, one) == cached; });
  if (diagnosis.has_older_count) {
    return;
  }
  if (diagnosis.problems.empty()) {
    header.stale = true;  // the server then counts again, with its own estimator
    hll::write_header(header, diagnosis.mended.emplace(bytes));
  }
  diagnosis.problems.push_back(
      {Defect::wrong_cached_count, std::to_string(*diagnosis.count),
       fmt::format("{} is cached, and the registers give {}", cached, *diagnosis.count)});
}

}  // namespace

bool Diagnosis::has(Defect defect) const {
  return std::ranges::any_of(problems,
                             [&](const Problem& problem) { return problem.defect == defect; });
}

bool Diagnosis::is_sound() const {
  return std::ranges::all_of(
      problems, [](const Problem& one) { return one.defect == Defect::wrong_cached_count; });
}

Diagnosis diagnose(const StoredValue& stored) {
  Diagnosis diagnosis;
  const hll::Result<hll::Header> header = count_registers(stored.bytes, diagnosis.counts);
  if (const auto whole =
          header || !stored.is_whole() ? std::nullopt : without_newline(stored.bytes)) {
    const Diagnosis inner = diagnose(value_of(*whole));
    diagnosis.mended = inner.problems.empty() ? whole : inner.mended;
    diagnosis.problems.push_back(
        {Defect::damaged, "a whole value",
         fmt::format("at offset {}, a newline follows a whole value, as from redis-cli GET{}",
                     whole->size(), diagnosis.mended ? "; this can be undone" : ""),
         whole->size()});
    return diagnosis;
  }
  // A value that can crash a server is that first, whatever else it looks like.
  const std::optional<TextDamage> text =
      stored.runs_wrap ? std::nullopt : find_text_damage(stored.bytes, static_cast<bool>(header));
  if (text) {
    diagnosis.problems.push_back(
        {Defect::passed_through_text, "its bytes as they were", text->how});
    if (text->original && stored.is_whole()) {
      const Diagnosis inner = diagnose(value_of(*text->original));
      diagnosis.mended = inner.problems.empty() ? text->original : inner.mended;
    }
  } else if (!header) {
    diagnosis.problems.push_back(damage_problem(stored, header.error()));
  } else {
    diagnosis.encoding = header->encoding;
    diagnose_registers(diagnosis);
    diagnose_cache(diagnosis, *header, stored.bytes);
  }
  return diagnosis;
}

}  // namespace hllcheck::conformance
