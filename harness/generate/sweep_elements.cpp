// Elements on the edges of the hash function, and of what text functions preserve.

#include "harness/generate/sweep.hpp"
#include "harness/generate/values.hpp"

namespace hllcheck::harness {

// One key for each element, so that none hides behind another.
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
  cases.push_back(Case{{Step{"PFADD", "k", "0", "-1", "007", "9999", "10000", "9223372036854775807",
                             "-9223372036854775808", "1.5"}}});

  // Each encoding has its own way from an element to the hash.
  for (std::size_t at = first, end = cases.size(); at < end; ++at) {
    Case on_dense = with_value(dense_value({}), cases[at]);
    for (Step& step : on_dense.steps) {
      step[1] = "k";
    }
    cases.push_back(std::move(on_dense));
  }
}

}  // namespace hllcheck::harness
