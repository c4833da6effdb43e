#include "harness/compile/source_tree.hpp"

#include <gmock/gmock.h>

#include "harness/base/errors.hpp"

namespace hllcheck::harness {
namespace {

TEST(CopyTree, LeavesOutWhatABuildMadeAndJemalloc) {
  const ScratchFolder from;
  for (const char* file :
       {"src/hyperloglog.c", "src/redis-cli.c", "deps/lua/lapi.c", "src/db.o", "src/redis-server",
        "src/release.h", "src/.make-settings", "deps/jemalloc/a.c", "tests/a.tcl"}) {
    make_folder((from.path() / file).parent_path());
    write_file(from.path() / file, "x");
  }
  const ScratchFolder to;
  copy_tree(from.path(), to.path());
  std::vector<std::string> copied;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(to.path())) {
    if (entry.is_regular_file()) {
      copied.push_back(entry.path().lexically_relative(to.path()));
    }
  }
  EXPECT_THAT(copied, testing::UnorderedElementsAre("src/hyperloglog.c", "src/redis-cli.c",
                                                    "deps/lua/lapi.c"));
}

TEST(OpenSourceTree, RefusesAFolderThatIsMissingOrHasNoHyperLogLogCode) {
  const ScratchFolder empty;
  EXPECT_THROW(open_source_tree("source:" + empty.path().string()), InputError);
  EXPECT_THROW(open_source_tree("source:" + (empty.path() / "missing").string()), InputError);
}

}  // namespace
}  // namespace hllcheck::harness
