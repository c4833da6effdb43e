#include <gmock/gmock.h>

#include <fstream>

#include "conformance/audit/config/directives.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class ConfigFile : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((folder_.path() / name).parent_path());
    std::ofstream(folder_.path() / name) << text;
  }

  // Each directive as "name|argument|argument".
  [[nodiscard]] std::vector<std::string> read(const std::string& text) const {
    write("redis.conf", text);
    return mapped(read_config(folder_.path() / "redis.conf"),
                  [](const Directive& one) { return one.name + "|" + joined(one.arguments, "|"); });
  }

  [[nodiscard]] std::string error_for(const std::string& text) const {
    try {
      return "no error: " + joined(read(text), "; ");
    } catch (const InputError& error) {
      return error.what();
    }
  }

 private:
  ScratchFolder folder_;
};

TEST_F(ConfigFile, LinesAreSplitAsRedisSplitsThem) {
  EXPECT_THAT(read("# a comment\r\n\r\n  MaxMemory 2gb\r\nsave ''\r\nmasterauth a\"b #\\x41\"\n"),
              ElementsAre("maxmemory|2gb", "save|", "masterauth|ab #A"));
}

TEST_F(ConfigFile, IncludedFilesAreReadInPlace) {
  write("conf.d/b.conf", "hz 2\n");
  write("conf.d/a.conf", "hz 1\n");
  EXPECT_THAT(read("include conf.d/*.conf\nhz 3\n"),
              ElementsAre("include|conf.d/*.conf", "hz|1", "hz|2", "hz|3"));
}

TEST_F(ConfigFile, AnIncludeThatWasCopiedBesideTheFileIsFound) {
  write("copied.conf", "hz 1\n");
  EXPECT_THAT(read("include on/the/server/copied.conf\n"), Contains("hz|1"));
}

TEST_F(ConfigFile, OnlyTheLastAclFileIsReadAndItsQuotesArePlainCharacters) {
  write("first.acl", "user first on\n");
  write("last.acl", "user last on ~a\"b\n");
  EXPECT_THAT(read("aclfile first.acl\naclfile last.acl\n"),
              ElementsAre("aclfile|first.acl", "aclfile|last.acl", "user|last|on|~a\"b"));
}

TEST_F(ConfigFile, AnAclFileKeepsItsCommentsAndHoldsNoDirective) {
  write("users.acl", "# hunter2\ninclude other.conf\nuser app on\n");
  EXPECT_THAT(read("aclfile users.acl\n"),
              ElementsAre("aclfile|users.acl", "acl-comment|", "acl-line|", "user|app|on"));
}

TEST_F(ConfigFile, AMissingOrCircularIncludeIsRefused) {
  EXPECT_THAT(error_for("include absent.conf\n"), HasSubstr("cannot find absent.conf"));
  EXPECT_THAT(error_for("include redis.conf\n"), HasSubstr("includes itself"));
  EXPECT_THAT(error_for("include a b\n"), HasSubstr("include requires exactly one path"));
  EXPECT_THAT(error_for("# nothing\n"), HasSubstr("contains no directives"));
}

TEST_F(ConfigFile, AnErrorNamesTheLineAndDoesNotQuoteIt) {
  for (const char* line : {"requirepass \"hunter2", "--requirepass hunter2", "{hunter2}"}) {
    const std::string error = error_for(std::string("hz 1\n") + line);
    EXPECT_THAT(error, HasSubstr("redis.conf, line 2: "));
    EXPECT_THAT(error, Not(HasSubstr("hunter2")));
  }
}

}  // namespace
}  // namespace hllcheck::conformance
