#include "harness/compile/prebuilt.hpp"

#include <gmock/gmock.h>

namespace hllcheck::harness {
namespace {

TEST(Prebuilt, FindsNamedArchivesAndLibrariesButNotThoseOfTheSystem) {
  const ScratchFolder folder;
  const fs::path object = folder.path() / "glue.o";
  const fs::path archive = folder.path() / "libown.a";
  write_file(object, "calls __asan_report_load4");
  write_file(archive, "plain");
  EXPECT_THAT(prebuilt_files({"-O2", object, "-L", folder.path(), "-lown", "-lm"}),
              testing::ElementsAre(object, archive));
  EXPECT_TRUE(has_asan_checks(object));
  EXPECT_FALSE(has_asan_checks(archive));
  EXPECT_THROW(require_all_code_instrumented({archive}, {}), Untestable);
}

}  // namespace
}  // namespace hllcheck::harness
