// The readers that a campaign cannot build, since they need more than the harness's core, on
// mutated input under the sanitizers.

#include <gtest/gtest.h>

#include "conformance/conform/exam.hpp"
#include "conformance/scan/diagnosis.hpp"
#include "harness/base/errors.hpp"
#include "harness/net/address.hpp"
#include "harness/net/resp.hpp"
#include "harness/report/markup.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/safety.hpp"

namespace hllcheck {
namespace {

// Both outcomes must occur, or the mutants are too tame or too wild to test anything.
void mutate_into(const std::vector<std::string>& seeds,
                 const std::function<bool(const std::string&)>& accepts) {
  Random random(1);
  std::array<int, 2> outcomes{};
  for (int round = 0; round < 4000; ++round) {
    std::string input = random.pick(seeds);
    for (std::uint64_t edits = random.between(1, 3); edits > 0; --edits) {
      const std::string other = random.pick(seeds);
      const std::size_t from = random.below(other.size());
      const std::string piece =
          random.one_in(3) ? random.bytes(1) : other.substr(from, random.below(6));
      const std::size_t at = random.below(input.size() + 1);
      input.replace(at, random.below(4), piece);
    }
    try {
      ++outcomes[accepts(input) ? 1 : 0];
    } catch (const InputError&) {
      ++outcomes[0];
    }
  }
  EXPECT_GT(outcomes[0], 100);
  EXPECT_GT(outcomes[1], 100);
}

TEST(Readers, AnAddressKeepsItsPasswordOutOfItsName) {
  mutate_into({"h:1/2", "[::1]:6379", "h?db=%31&user=u", "/run/s"}, [](const std::string& rest) {
    for (const std::string scheme : {"unix://u:SECRET@", "rediss://:SECRET@"}) {
      EXPECT_EQ(without_password(scheme + rest).find("SECRET"), std::string::npos) << rest;
      EXPECT_EQ(parse_address(scheme + rest, {}).name().find("SECRET"), std::string::npos) << rest;
    }
    return true;
  });
}

TEST(Readers, ACommandLineIsSplitOrRefused) {
  mutate_into({R"(sh -c 'a b' "c\"d" e\ f {port})"},
              [](const std::string& text) { return !command_words(text, "cmd:").empty(); });
}

TEST(Readers, RepliesAreReadOrRefused) {
  mutate_into({"*3\r\n:-12\r\n$2\r\nab\r\n*1\r\n$-1\r\n", "-ERR x\r\n+OK\r\n", "*9\r\n"},
              [](const std::string& wire) {
                ReplyReader reader;
                reader.feed(wire);
                return reader.next().has_value();
              });
}

TEST(Readers, NoDamagedValueEscapesAScan) {
  const std::string value = hll::serialize({});
  mutate_into({value, value + "\xc2\x80\xef\xbf\xbd?"}, [](const std::string& bytes) {
    const bool is_whole = static_cast<bool>(hll::parse(bytes));
    EXPECT_TRUE(is_whole || !diagnose({0, "k", bytes.size(), bytes}).findings.empty());
    EXPECT_TRUE(!is_whole || starts_like_a_value(bytes));
    return is_whole;
  });
}

TEST(Safety, OnlyValidDataAndPlainCommandsPass) {
  const auto passes = [](const char* text, std::uint64_t limit = hll::kDefaultSparseLimit) {
    return !breach_of_safety(make_plan(case_of(text)), limit);
  };
  EXPECT_TRUE(passes("SET k H'7fff'; PFADD k a; PFMERGE d k; PFCOUNT d k; DEL k"));
  EXPECT_FALSE(passes("SET k H'7fff'", 20));
  for (const char* text : {"SET k H'7fff80'", "SET k text", "RPUSH k a", "PFADD k a; APPEND k x",
                           "PFADD k a; PERSIST k", "FLUSHALL", "PFDEBUG GETREG k", "PFSELFTEST",
                           "CONFIG SET hll-sparse-max-bytes 1", "PFADD k a; COPY k c DB 1",
                           "PFADD k element(0..16383,51); PFCOUNT k"}) {
    EXPECT_FALSE(passes(text)) << text;
  }
}

TEST(Markup, TextStaysTextInContentAndInAttributes) {
  EXPECT_EQ(Markup::tag("p", {{"title", "\"'"}}, "<b>&\x1b").html(),
            "<p title=\"&#34;&#39;\">&#60;b&#62;&#38;\\x1b</p>");
}

}  // namespace
}  // namespace hllcheck
