#include <fmt/format.h>

#include "conformance/spec/requirements/probes.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/text_elements.hpp"

namespace hllcheck::conformance {
namespace {

void check_hashes(CheckContext& context) {
  std::vector<std::string> elements{"", "a", "12345678", "user:1001"};
  for (std::size_t length = 1; length <= 33; ++length) {
    elements.emplace_back(length, '\xff');
    elements.push_back(context.random().bytes(length));
  }
  if (context.target().facts().takes_only_text) {  // each length, with high bytes in the tail
    std::erase_if(elements, [](const std::string& element) { return !is_text(element); });
    for (std::size_t length = 0; length <= 33; ++length) {
      elements.push_back(std::string(length, 'x') + "\xc3\xa9");
    }
  }
  for (const std::size_t length : {127U, 128U, 255U, 256U, 4099U, 65535U, 65543U}) {
    const std::string bytes = context.random().bytes(length);
    elements.push_back(context.target().facts().takes_only_text ? to_hex(bytes).substr(length)
                                                                : bytes);
  }
  for (const std::string& element : elements) {
    const hll::Placement placement = hll::place(element);
    // A high rank elsewhere turns the key dense.
    for (Case whole :
         {Case{}, Case{{Step{"PFADD", "k", Argument::element({placement.index ^ 1U, 33})}}}}) {
      whole.add({"PFADD", "k", element});
      add_probe(whole, "k", placement);
      context.judge(Aspect::replies, whole);
    }
  }
}

// One element of each index that has one bit set; then others that differ only in higher bits.
void check_index_bits(CheckContext& context) {
  Case whole;
  for (const std::uint64_t variant :
       {std::uint64_t{0}, ~std::uint64_t{0}, context.random().bits()}) {
    for (std::size_t index = 1; index <= hll::kRegisterCount; index *= 2) {
      whole.add({"PFADD", "k", hll::element_for({index % hll::kRegisterCount, 1}, variant)});
    }
  }
  context.judge(Aspect::replies, whole);
}

void check_ranks(CheckContext& context) {
  for (const std::size_t index : {0U, 5U, 16383U}) {
    Case whole;
    for (std::uint8_t rank = 1; rank < hll::kMaxRank; ++rank) {
      whole.add({"PFADD", "k", hll::element_for({index, rank}, context.random().bits())});
      whole.add({"PFADD", "k", Argument::element({index, rank})});
    }
    context.judge(Aspect::replies, whole);
  }
}

void check_keeps_highest(CheckContext& context) {
  for (const int rank : {2, 32, 33, 50}) {
    context.judge(Aspect::replies,
                  fmt::format("PFADD k element(9,{0}); PFADD k element(9,1); PFADD k "
                              "element(9,{1}); PFADD k element(9,{0}); PFCOUNT k",
                              rank, rank - 1));
  }
}

// Each register of a block is raised by one, so a write that spills into a neighbour shows too.
void check_placements(CheckContext& context) {
  const std::size_t block = context.is_thorough() ? 512 : 8;
  for (std::uint8_t rank = 1; rank <= context.profile().max_rank; ++rank) {
    std::vector<std::size_t> starts{0, context.random().below(hll::kRegisterCount - block),
                                    hll::kRegisterCount - block};
    if (context.is_thorough()) {
      starts.resize(hll::kRegisterCount / block);
      std::generate(starts.begin(), starts.end(),
                    [next = std::size_t{0}, block]() mutable { return block * next++; });
    }
    for (const std::size_t start : starts) {
      Case whole;
      if (rank > 1) {
        whole.add({"PFADD", "k", Argument::elements(start, start + block - 1, rank - 1)});
      }
      for (std::size_t index = start; index < start + block; ++index) {
        whole.add({"PFADD", "k", hll::element_for({index, rank}, ~std::uint64_t{0})});
      }
      whole.add({"PFADD", "k", Argument::elements(start, start + block - 1, rank)});
      context.judge(Aspect::replies, whole);
    }
  }
}

}  // namespace

Topic hash_topic() {
  return {"hash",
          Level::estimates,
          "From element to register",
          {
              {"murmur",
               "An element is hashed with MurmurHash64A and the seed 0xadc83b19, as unsigned bytes "
               "in little-endian words.",
               check_hashes,
               {Feature::changed}},
              {"index",
               "The low 14 bits of the hash are the register's index.",
               check_index_bits,
               {Feature::changed}},
              {"rank",
               "The rank is 1 plus the trailing zeros of the other 50 bits.",
               check_ranks,
               {Feature::changed}},
              {"top-rank",
               "The highest rank is 51.",
               judged(Aspect::replies,
                      "PFADD k element(7,50); PFADD k element(7,51); PFADD k element(7,51)"),
               {Feature::changed},
               "from 5.0; 50 before"},
              {"keeps-highest",
               "A register keeps its highest rank, so PFADD of a new element can reply 0.",
               check_keeps_highest,
               {Feature::changed}},
              {"placements",
               "Every register can hold every rank, beside any neighbour (all 835,584 with "
               "--thorough).",
               check_placements,
               {Feature::changed}},
          }};
}

}  // namespace hllcheck::conformance
