#include "harness/triage/base_files.hpp"

#include <gmock/gmock.h>

namespace hllcheck::harness::base_files_test {
namespace {

using testing::HasSubstr;

// Two checkouts whose library differs, and an interpreter that is older than both.
class BaseFiles : public testing::Test {
 protected:
  BaseFiles() {
    put("usr/python", {"\0ELF", 4}, -100);
    for (const std::string side : {"base", "change"}) {
      put(side + "/tests/adapter.py", "import lib");
      put(side + "/src/lib.py", "the code of the " + side);
    }
  }

  void put(const std::string& name, std::string_view content, int minutes_later = 0) {
    make_folder((folder_.path() / name).parent_path());
    write_file(folder_.path() / name, content);
    fs::last_write_time(folder_.path() / name, now_ + std::chrono::minutes(minutes_later));
  }

  /// What each side reads after the interpreter.
  std::string doubt(const std::vector<std::string>& base, const std::vector<std::string>& change) {
    const auto list_of = [&](const std::vector<std::string>& names) {
      FilesRead read{{folder_.path() / "usr/python"}};
      extend(read.paths, mapped(names, [&](const auto& name) { return folder_.path() / name; }));
      return read;
    };
    return doubt_about_base(list_of(base), list_of(change)).value_or("none");
  }

  /// Each side starts its own adapter, and both then read this file.
  std::string doubt_if_both_read(const std::string& file) {
    return doubt({"base/tests/adapter.py", file}, {"change/tests/adapter.py", file});
  }

 private:
  ScratchFolder folder_;
  fs::file_time_type now_ = fs::file_time_type::clock::now();
};

TEST_F(BaseFiles, ABaseThatReadsItsOwnLibraryIsAcceptedWithNewPackagesOfOthers) {
  const std::string package = "change/venv/site-packages/numbers.so";
  put(package, {"\0ELF", 4}, 1);
  EXPECT_EQ(doubt({"base/tests/adapter.py", "base/src/__pycache__/lib.cpython-311.pyc", package},
                  {"change/tests/adapter.py", "change/src/lib.py", package}),
            "none");
}

TEST_F(BaseFiles, TheChangesLibraryIsNoticedInPlaceAsBytecodeAndAsACopy) {
  put("installed/lib.py", "the code of the change", -5);
  for (const char* file :
       {"change/src/lib.py", "change/src/__pycache__/lib.cpython-311.pyc", "installed/lib.py"}) {
    EXPECT_THAT(doubt_if_both_read(file), HasSubstr("/base/src/lib.py")) << file;
  }
  put("base/src/lib.py", "the code of the change");
  EXPECT_EQ(doubt_if_both_read("change/src/lib.py"), "none");
}

TEST_F(BaseFiles, AFileThatWasBuiltAfterTheCheckoutIsNoEvidence) {
  put("change/dist/index.js", "compiled", 1);
  put("installed/core.so", {"\0ELF", 4}, 1);
  put("usr/json.so", {"\0ELF", 4}, -100);
  EXPECT_THAT(doubt_if_both_read("change/dist/index.js"), HasSubstr("built from the change"));
  EXPECT_THAT(doubt_if_both_read("installed/core.so"), HasSubstr("built from the change"));
  EXPECT_EQ(doubt_if_both_read("usr/json.so"), "none");
}

TEST_F(BaseFiles, OneAdapterMayServeBothSidesIfTheBaseThenReadsItsOwnLibrary) {
  put("change/tests/adapter.py", "a newer adapter");
  const std::vector<std::string> change{"change/tests/adapter.py", "change/src/lib.py"};
  EXPECT_EQ(doubt({"change/tests/adapter.py", "base/src/lib.py"}, change), "none");
  EXPECT_EQ(doubt(change, change), "none");
  EXPECT_THAT(doubt({"base/tests", "change/tests/adapter.py", "change/src/lib.py"}, change),
              HasSubstr("only files that the changed version also reads"));
}

}  // namespace
}  // namespace hllcheck::harness::base_files_test
