#include "conformance/data/value/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "conformance/data/value/text_forms.hpp"
#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

struct ByteMeaning {
  std::uint16_t run = 0;
  std::uint8_t value = 0;
  /// 0xff if the next byte adds to the run.
  std::uint8_t takes_next = 0;
};

// Opcodes come in no order that a processor can predict, so this loop has no branch on their kind.
bool count_sparse(std::string_view body, hll::Histogram& counts) {
  static const auto kMeanings = [] {
    std::array<ByteMeaning, 256> meanings;
    for (std::size_t byte = 0; byte < meanings.size(); ++byte) {
      const hll::sparse::Opcode opcode =
          hll::sparse::opcode_at(std::string(1, static_cast<char>(byte)), 0);
      meanings[byte] = {static_cast<std::uint16_t>(opcode.run), opcode.value,
                        static_cast<std::uint8_t>(opcode.size() == 2 ? 0xff : 0)};
    }
    return meanings;
  }();
  counts = {};
  std::uint64_t total = 0;
  std::uint32_t is_operand = 0;
  for (const char one : body) {
    const auto byte = static_cast<std::uint8_t>(one);
    const ByteMeaning meaning = kMeanings[byte];
    const std::uint32_t opcode_mask = (is_operand & 1U) - 1;
    const std::uint32_t run = (meaning.run & opcode_mask) | (byte & is_operand);
    const std::uint32_t value = meaning.value & opcode_mask;
    total += run;
    counts[value] += run;
    is_operand = meaning.takes_next & opcode_mask;
  }
  return total == hll::kRegisterCount && is_operand == 0;
}

// Skips blocks of zeros, since a small set that was made dense consists mostly of them.
void count_dense(std::string_view body, hll::Histogram& counts) {
  constexpr std::size_t kBlock = 64;
  static constexpr std::array<std::uint8_t, kBlock> kZeros{};
  const hll::Registers registers = hll::dense::decode(body);
  std::array<hll::Histogram, 4> lanes{};
  for (const std::uint8_t* block = registers.begin(); block != registers.end(); block += kBlock) {
    if (std::equal(kZeros.begin(), kZeros.end(), block)) {
      lanes[0][0] += kBlock;
      continue;
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlock; ++i) {
      ++lanes[i % lanes.size()][block[i]];
    }
  }
  for (std::size_t value = 0; value < counts.size(); ++value) {
    counts[value] = lanes[0][value] + lanes[1][value] + lanes[2][value] + lanes[3][value];
  }
}

// Gives the same result as hll::parse() and hll::histogram(), but is fast enough to run on every
// key of a backup. diagnosis_fuzz compares the two.
hll::Result<hll::Header> count_registers(std::string_view value, hll::Histogram& counts) {
  const hll::Result<hll::Header> header = hll::read_header(value);
  const std::string_view body = hll::body_of(value);
  if (header && header->encoding == hll::Encoding::dense) {
    count_dense(body, counts);
  } else if (header && (body.size() > 2 * hll::kRegisterCount || !count_sparse(body, counts))) {
    return hll::sparse::check(body).value();
  }
  return header;
}

// Caches estimates: computing one is the slowest step for a small set, and many share a histogram.
std::optional<std::int64_t> remembered_estimate(const hll::Histogram& counts) {
  struct Remembered {
    hll::Histogram counts{};
    std::optional<std::int64_t> estimate;
  };
  thread_local std::vector<Remembered> memory(1024);
  std::size_t hash = 0;
  for (std::size_t value = 0; value < 12; ++value) {
    hash = hash * 37 + counts[value];
  }
  Remembered& entry = memory[hash % memory.size()];
  if (entry.counts != counts) {
    entry = {counts, hll::estimate(counts)};
  }
  return entry.estimate;
}

Problem damage_problem(const StoredValue& stored, const hll::Error& error) {
  const std::string where = fmt::format("at offset {}, {}", error.offset, describe(error.damage));
  if (stored.runs_wrap) {
    return {Defect::can_crash, "run lengths that add up to 16,384",
            where + " (the run lengths add up to 2^31 or more)", error.offset};
  }
  const bool depends_on_version =
      stored.is_whole() && hll::classify(stored.bytes) == hll::InputClass::surplus_val;
  return {Defect::damaged, "a valid value",
          where + (depends_on_version
                       ? " (only a server without the fix for CVE-2025-32023 can merge this value)"
                       : ""),
          error.offset};
}

void diagnose_registers(Diagnosis& diagnosis) {
  const hll::Histogram& counts = diagnosis.counts;
  diagnosis.count = remembered_estimate(counts);
  if (const auto forged = std::accumulate(counts.begin() + hll::kMaxRank + 1, counts.end(), 0U);
      forged > 0) {
    diagnosis.problems.push_back({Defect::impossible_registers, "no register above 51",
                                  counted(forged, "register") + " above the maximum of 51"});
  } else if (!diagnosis.count) {
    diagnosis.problems.push_back(
        {Defect::saturated, "a count below 2^63", "the count would be 2^63 or more"});
  }
}

void diagnose_cache(Diagnosis& diagnosis, hll::Header header, std::string_view bytes) {
  const auto cached = static_cast<std::int64_t>(header.cached_count);
  if (header.stale || !diagnosis.count || cached == *diagnosis.count) {
    return;
  }
  diagnosis.has_older_count = std::ranges::any_of(hll::kEstimators, [&](hll::Estimator one) {
    return hll::estimate(diagnosis.counts, one) == cached;
  });
  if (diagnosis.has_older_count) {
    return;
  }
  if (diagnosis.problems.empty()) {
    header.stale = true;  // the server then counts again, with its own estimator
    hll::write_header(header, diagnosis.repaired.emplace(bytes));
  }
  const std::string actual = grouped(static_cast<std::uint64_t>(*diagnosis.count));
  diagnosis.problems.push_back(
      {Defect::wrong_cached_count, "a count of " + actual,
       fmt::format("the cached count is {}, but the count from the registers is {}",
                   grouped(header.cached_count), actual)});
}

}  // namespace

bool Diagnosis::has(Defect defect) const {
  return std::ranges::count(problems, defect, &Problem::defect) > 0;
}

bool Diagnosis::is_sound() const {
  return std::ranges::all_of(
      problems, [](const Problem& one) { return one.defect == Defect::wrong_cached_count; });
}

Diagnosis diagnose(const StoredValue& stored) {
  Diagnosis diagnosis;
  const hll::Result<hll::Header> header = count_registers(stored.bytes, diagnosis.counts);
  if (const auto stripped =
          header || !stored.is_whole() ? std::nullopt : without_newline(stored.bytes)) {
    diagnosis.repaired = valid_form_of(value_of(*stripped));
    diagnosis.problems.push_back(
        {Defect::damaged, "a valid value",
         fmt::format("at offset {}, the value has an extra newline, like the one that redis-cli "
                     "adds to the output of GET{}",
                     stripped->size(), diagnosis.repaired ? " (this can be repaired)" : ""),
         stripped->size()});
    return diagnosis;
  }
  // A value that can crash a server is reported as such, even if it also looks like text.
  const std::optional<TextDamage> text =
      stored.runs_wrap ? std::nullopt : find_text_damage(stored.bytes, static_cast<bool>(header));
  if (text) {
    diagnosis.problems.push_back({Defect::passed_through_text, "the original bytes", text->how});
    if (text->original && stored.is_whole()) {
      diagnosis.repaired = valid_form_of(value_of(*text->original));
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

std::optional<std::string> valid_form_of(const StoredValue& stored) {
  const Diagnosis diagnosis = diagnose(stored);
  return diagnosis.problems.empty() ? stored.bytes : diagnosis.repaired;
}

}  // namespace hllcheck::conformance
