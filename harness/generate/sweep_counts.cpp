// Cases for bugs that show only at some size: an estimate, the length of an element, or the number
// of changes or of keys in one command.

#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {

static Argument sparse_stair(std::uint32_t raised) {
  constexpr std::uint32_t kRun = hll::sparse::kMaxValRun;
  Opcodes tail(raised % kRun, opcode_for(2, 1));
  tail.push_back(opcode_for(0, hll::sparse::kMaxXzeroRun - raised));
  return repeated_opcode(opcode_for(1, kRun), raised / kRun, tail);
}

// The first `groups` of four registers are one higher than the rest.
static Argument dense_stair(std::uint8_t rank, std::uint32_t groups) {
  const auto group_at = [](unsigned value) {
    const unsigned bits = value * 0b1'000001'000001'000001;
    return std::string{static_cast<char>(bits), static_cast<char>(bits >> 8U),
                       static_cast<char>(bits >> 16U)};
  };
  std::string header;
  hll::write_header({hll::Encoding::dense}, header);
  return Argument({{header},
                   {group_at(rank + 1U), groups},
                   {group_at(rank), hll::kRegisterCount / 4 - groups}});
}

// Every count up to 2,000, then steps of about 1% to a billion, and of about 9% to the end.
void sweep_stairs(Cases& cases) {
  constexpr std::size_t kStepsInCase = 64;
  cases.emplace_back();
  const auto count = [&](Argument value) {
    if (cases.back().steps.size() >= kStepsInCase) {
      cases.emplace_back();
    }
    cases.back().add({"SET", "k", std::move(value)});
    const bool as_union = cases.back().steps.size() % 16 == 1;
    cases.back().add(as_union ? Step{"PFCOUNT", "k", "missing"} : Step{"PFCOUNT", "k"});
  };
  for (std::uint32_t raised = 1; raised < hll::kRegisterCount;
       raised += raised < 2000 ? 1 : raised / 200) {
    count(sparse_stair(raised));
  }
  for (std::uint8_t rank = 1; rank < 48; ++rank) {
    for (std::uint32_t groups = 1; groups < hll::kRegisterCount / 4;
         groups += rank < 16 ? 64 : 512) {
      count(dense_stair(rank, groups));
    }
  }
}

// A narrow counter of changes wraps to zero after 256 or 65,536 of them, a new key included.
void sweep_change_counts(Cases& cases) {
  for (const std::size_t changes : {127U, 128U, 255U, 256U}) {
    const Step add{"PFADD", "k", Argument::elements(1, changes, 1)};
    cases.push_back(Case{{add}});
    cases.push_back(with_value(hll::serialize({}), Case{{add}}));
    cases.push_back(with_value(dense_value({}, {.stale = false}), Case{{add}}));
  }
  for (const std::uint8_t top : {std::uint8_t{2}, std::uint8_t{4}}) {
    Step add{"PFADD", "k"};
    for (std::uint8_t rank = 1; rank <= top; ++rank) {
      add.push_back(Argument::elements(0, hll::kRegisterCount - 1, rank));
    }
    cases.push_back(with_value(dense_value({}, {.stale = false}), Case{{add}}));
  }
  // One change, before or after a long row of elements that make none.
  const Argument change = Argument::element({0, 2});
  const Argument idle = Argument::elements(1, 1100, 1);
  for (const Step& add : {Step{"PFADD", "k", change, idle}, Step{"PFADD", "k", idle, change}}) {
    cases.push_back(Case{{Step{"PFADD", "k", idle}, Step{"PFCOUNT", "k"}, add}});
    cases.push_back(with_value(dense_value(all_registers_at(1), {.stale = false}), Case{{add}}));
  }
}

// Every key has a register of its own, so each one that is dropped shows.
void sweep_key_counts(Cases& cases) {
  for (const std::size_t keys : {1U, 2U, 3U, 4U, 5U, 8U, 9U, 16U, 17U, 32U, 33U, 64U, 65U, 128U,
                                 129U, 256U, 257U, 600U, 1025U}) {
    for (const bool last_is_dense : {false, true}) {
      Case whole;
      for (std::size_t key = 1; key <= keys; ++key) {
        const std::uint8_t rank = last_is_dense && key == keys ? 33 : 1;
        whole.add({"PFADD", "k" + std::to_string(key), Argument::element({key * 15, rank})});
      }
      const Argument all = Argument::numbers("k", 1, keys);
      whole.add({"PFCOUNT", all});
      whole.add({"PFMERGE", "d", all});
      whole.add({"PFCOUNT", "missing", "k1", all, "missing"});
      whole.add({"PFMERGE", "k1", "missing", all});
      cases.push_back(std::move(whole));
    }
  }
}

// Elements on the edges of the hash function, and those that C string functions would change. Most
// get a key of their own, so that no other element hides a wrong hash.
void sweep_elements(Cases& cases) {
  const std::size_t first = cases.size();
  for (std::size_t length = 0; length <= 33; ++length) {
    Case whole{{Step{"PFADD", "k", std::string(length, 'a')}}};
    for (std::size_t at = length - std::min<std::size_t>(length, 16); at < length; ++at) {
      for (const char byte : {'\0', '\x80', '\xff'}) {
        std::string element(length, 'a');
        element[at] = byte;
        whole.add({"PFADD", "k" + std::to_string(whole.steps.size()), element});
      }
    }
    cases.push_back(std::move(whole));
  }
  for (const std::uint64_t edge :
       {1U << 6U, 1U << 7U, 1U << 8U, 1U << 12U, 1U << 15U, 1U << 16U, 1U << 20U}) {
    Case whole;
    for (std::uint64_t length = edge - 7; length <= edge + 1; ++length) {
      whole.add({"PFADD", "k", Argument({{"ab", (length - 1) / 2}, {"\xfe", 2 - length % 2}})});
    }
    cases.push_back(std::move(whole));
  }
  // Elements that differ only in length, in one byte, or in what text functions would drop.
  for (const char byte : {'\0', ' ', 'x'}) {
    Step add{"PFADD", "k"};
    for (std::size_t length = 0; length <= 300; ++length) {
      add.emplace_back(std::string(length, byte));
    }
    cases.push_back(Case{{add}});
  }
  Step each_byte{"PFADD", "k"};
  for (int number = 0; number < 256; ++number) {
    const std::string byte(1, static_cast<char>(number));
    each_byte.insert(each_byte.end(), {byte, byte + "7", "7" + byte, "12345678" + byte + "9"});
  }
  cases.push_back(Case{{each_byte}});
  // Servers may hold such arguments as integers.
  cases.push_back(
      parse_steps("PFADD k 0 -1 007 9999 10000 9223372036854775807 -9223372036854775808 1.5"));

  // Each encoding has its own code that hashes an element.
  for (std::size_t at = first, end = cases.size(); at < end; ++at) {
    Case on_dense = with_value(dense_value({}), cases[at]);
    for (Step& step : on_dense.steps) {
      step[1] = "k";
    }
    cases.push_back(std::move(on_dense));
  }
}

}  // namespace hllcheck::harness
