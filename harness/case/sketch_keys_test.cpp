#include "harness/case/sketch_keys.hpp"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "harness/case/case_file.hpp"
#include "harness/case/replies.hpp"

namespace hllcheck::harness {
namespace {

// Exact sets of one-letter elements. It refuses the element "!", and loads only lower-case text.
class LetterSketches final : public Sketches {
 public:
  Answer<Id> create(std::optional<unsigned> precision) override {
    return load(precision == 5U ? "REFUSED" : "");
  }
  Answer<bool> add_hashes(Id sketch, std::span<const std::uint64_t> hashes) override {
    return add(sketch, mapped(hashes, [](std::uint64_t hash) {
                 return std::string(1, static_cast<char>(hash));
               }));
  }
  Answer<Id> load(std::string_view bytes) override {
    if (lower_case(bytes) != bytes) {
      return {.refusal = "upper case"};
    }
    sets[++last_] = {bytes.begin(), bytes.end()};
    return {last_};
  }
  void drop(Id sketch) override { EXPECT_EQ(sets.erase(sketch), 1U); }
  Answer<bool> add(Id sketch, std::span<const std::string> elements) override {
    const std::string letters = joined(elements, "");
    const std::size_t before = sets.at(sketch).size();
    sets.at(sketch).insert(letters.begin(), letters.end());
    return {sets.at(sketch).size() > before, contains(letters, '!') ? Refusal("no") : std::nullopt};
  }
  Refusal merge(Id into, Ids sources) override {
    EXPECT_FALSE(contains(sources, into));
    EXPECT_EQ(std::set(sources.begin(), sources.end()).size(), sources.size());
    for (const Id source : sources) {
      sets.at(into).insert(sets.at(source).begin(), sets.at(source).end());
    }
    return std::nullopt;
  }
  Answer<std::int64_t> count(Id sketch) override { return {std::ssize(sets.at(sketch))}; }
  Answer<std::int64_t> count_union(Ids sketches) override { return {100 + std::ssize(sketches)}; }
  Answer<std::string> dump(Id sketch) override {
    return {{sets.at(sketch).begin(), sets.at(sketch).end()}};
  }

  std::map<Id, std::set<char>> sets;

 private:
  Id last_ = 0;
};

// Also requires that no sketch is left behind.
std::vector<std::string> replies_of_letters(const std::string& steps, SketchClaims claims = {}) {
  LetterSketches library;
  SketchKeys keys(library, claims);
  std::vector<std::string> replies = mapped(parse_steps(steps).steps, [&](const Step& step) {
    const hll::Reply reply = keys.run(expand(step));
    return reply.type == hll::Reply::Type::integer ? std::to_string(reply.number) : show(reply);
  });
  keys.clear();
  EXPECT_THAT(library.sets, testing::IsEmpty());
  return replies;
}

TEST(SketchKeys, AddingRepliesOneForANewKeyOrAChange) {
  EXPECT_THAT(replies_of_letters("PFADD k; PFADD k; PFADD k a b; pfadd k a; PFCOUNT k; PFCOUNT j"),
              testing::ElementsAre("1", "0", "1", "0", "2", "0"));
}

TEST(SketchKeys, AMergeKeepsItsDestinationAndGetsEachSourceOnce) {
  EXPECT_THAT(replies_of_letters("SET d a; SET s b; PFMERGE d d s missing s; GET d"),
              testing::ElementsAre("OK", "OK", "OK", "\"ab\""));
}

TEST(SketchKeys, AUnionIsMergedUnlessTheLibraryCountsItItself) {
  const std::string steps = "SET a x; SET b xy; PFCOUNT a b a missing";
  EXPECT_EQ(replies_of_letters(steps).back(), "2");
  EXPECT_EQ(replies_of_letters(steps, {.counts_unions = true}).back(), "102");
}

TEST(SketchKeys, ARefusedValueIsStoredAndFailsEachUseUntilItIsReplaced) {
  const auto is_refused = testing::StartsWith("(error) WRONGTYPE");
  EXPECT_THAT(
      replies_of_letters("SET k A; GET k; PFADD k a; PFMERGE d k; GET d; SET k a; PFCOUNT k"),
      testing::ElementsAre("OK", "\"A\"", is_refused, is_refused, "(nil)", "OK", "1"));
}

TEST(SketchKeys, AHashIsEightBytesWithTheHighestFirst) {
  EXPECT_THAT(replies_of_letters("ADDHASH k 0000000a0000000b 0000000c; ADDHASH k 1111111a; GET k"),
              testing::ElementsAre("1", "0", "\"abc\""));
}

TEST(SketchKeys, ANewSketchReplacesTheKeyAndARefusedOneFailsEachUse) {
  const auto is_refused = testing::HasSubstr("INVALIDOBJ");
  EXPECT_THAT(replies_of_letters("PFADD k a; NEWSKETCH k 4; PFCOUNT k; NEWSKETCH k 5; PFADD k a"),
              testing::ElementsAre("1", "OK", "0", is_refused, is_refused));
  EXPECT_THAT(replies_of_letters("NEWSKETCH k 99; NEWSKETCH k 4x"), testing::Each(is_refused));
}

TEST(SketchKeys, ARefusedAddCreatesNoKey) {
  EXPECT_THAT(replies_of_letters("PFADD k !; GET k"),
              testing::ElementsAre(testing::HasSubstr("INVALIDOBJ"), "(nil)"));
}

TEST(SketchKeys, ACopyFailsIfTheLibraryDoesNotLoadItsOwnDump) {
  EXPECT_THAT(replies_of_letters("COPY k c REPLACE; PFADD k a; COPY k c REPLACE; PFCOUNT c"),
              testing::ElementsAre("0", "1", "1", "1"));
  EXPECT_THAT(replies_of_letters("PFADD k A; COPY k c REPLACE").back(),
              testing::HasSubstr("INVALIDOBJ upper case"));
}

}  // namespace
}  // namespace hllcheck::harness
