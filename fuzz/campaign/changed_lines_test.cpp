#include "fuzz/campaign/changed_lines.hpp"

#include <gmock/gmock.h>

#include "harness/system/spawner.hpp"

namespace hllcheck::fuzz {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::size_t> edits_between(std::string_view before, std::string_view now) {
  return edited_lines(lines_of_code(before), lines_of_code(now));
}

TEST(LinesOfCode, BlanksCommentsAndKeepsTheNumbersOfLines) {
  EXPECT_THAT(lines_of_code("a; // one\n/* two\nthree */ b;\n"), ElementsAre("a;  ", " ", " b;"));
}

TEST(LinesOfCode, TakesNoStringOrNumberForTheStartOfAComment) {
  EXPECT_THAT(lines_of_code("f(\"\\\"//\", '\"'); // c\n"), ElementsAre("f(\"\\\"//\", '\"');  "));
  EXPECT_THAT(lines_of_code("n = 1'000; // c'\n"), ElementsAre("n = 1'000;  "));
}

TEST(LinesOfCode, KeepsAMacroGoingThroughAComment) {
  EXPECT_THAT(lines_of_code("#define A /* x \\\n */ 1\n"), ElementsAre("#define A  \\", " 1"));
}

TEST(EditedLines, AreNoneIfOnlyCommentsOrTheLayoutChange) {
  EXPECT_THAT(edits_between("f(a, b); // old\n", "/* new */\nf(a,\n    b);\n"), IsEmpty());
}

TEST(EditedLines, AreNoneIfOnlyDeclaredNamesChange) {
  EXPECT_THAT(
      edits_between(
          "#define N 4\nint sum(int *all) {\n  int at = g(1, 2), total;\n"
          "  for (int i = 0; i < N; ++i)\n    total += all[i];\n  return sum(total);\n}\n",
          "#define SIZE 4\nint add(int *items) {\n  int at = g(1, 2), result;\n"
          "  for (int k = 0; k < SIZE; ++k)\n    result += items[k];\n  return add(result);\n}\n"),
      IsEmpty());
}

TEST(EditedLines, IgnoreARenameInOneFunctionOfTwo) {
  EXPECT_THAT(edits_between("void f(int n) {\n  use(n);\n}\nvoid g(int n) {\n  use(n);\n}\n",
                            "void f(int size) {\n  use(size);\n}\nvoid g(int n) {\n  use(n);\n}\n"),
              IsEmpty());
}

TEST(EditedLines, IncludeALineThatUsesAnotherNameOrType) {
  for (const auto& [before, now] : {std::pair("clear(all, SIZE);\n", "clear(all, LENGTH);\n"),
                                    {"int x = first(p);\n", "int x = second(p);\n"},
                                    {"int x = f(p, A);\n", "int x = f(p, B);\n"},
                                    {"return left;\n", "return right;\n"},
                                    {"total = a;\n", "other = a;\n"},
                                    {"static long x;\n", "static int x;\n"},
                                    {"char all[A];\n", "char all[B];\n"}}) {
    EXPECT_THAT(edits_between(before, now), ElementsAre(1)) << now;
  }
}

TEST(EditedLines, IncludeAnEditAmongRenamedLines) {
  EXPECT_THAT(edits_between("int n = 0;\nn += 1;\nuse(n);\n", "int m = 0;\nm += 2;\nuse(m);\n"),
              ElementsAre(2));
}

TEST(EditedLines, NameTheNextLineOfCodeForARemovalAmongRenamedLines) {
  EXPECT_THAT(edits_between("int n = 0;\nflush();\n\nuse(n);\n", "int m = 0;\n\nuse(m);\n"),
              ElementsAre(3));
}

TEST(ChangedFile, SortsItsCompiledLinesByWhetherTheyRan) {
  ChangedFile file{.name = "a.c", .compiled = {1, 2, 3}};
  sort_by_coverage(file, read_lcov("SF:a.c\nDA:1,5\nDA:3,0\nDA:4,1\n"));
  EXPECT_THAT(file.ran, ElementsAre(1));
  EXPECT_THAT(file.not_run, ElementsAre(3));
}

TEST(AsRanges, JoinsNeighboursAndDropsRepeats) {
  EXPECT_EQ(as_ranges({9, 3, 7, 8, 8, 11, 12}), "3, 7-9, 11-12");
}

}  // namespace
}  // namespace hllcheck::fuzz

// These tests run diff, and every program that starts another needs the spawner.
int main(int argc, char** argv) {
  hllcheck::harness::become_spawner_if_asked(argc, argv);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
