#include "harness/target/recipes.hpp"

#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "harness/target/conda.hpp"

namespace hllcheck::harness {
namespace {

std::string command_line_of(const ServerLaunch& how) { return joined(how.launch.command, " "); }

TEST(Recipes, RedisListensOnASocketUnlessItsPathWouldBeTooLong) {
  EXPECT_EQ(command_line_of(redis_recipe("/redis")("/f")),
            "/redis --port 0 --unixsocket /f/s --dir /f --save  --appendonly no");
  const ServerLaunch deep = redis_recipe("/redis")("/" + std::string(200, 'f'));
  EXPECT_EQ(deep.endpoint.socket_path, "");
  EXPECT_THAT(
      command_line_of(deep),
      testing::HasSubstr("--port " + std::to_string(deep.endpoint.port) + " --bind 127.0.0.1"));
}

TEST(Recipes, ExtraFlagsComeFirstSoThatTheRecipesOwnWin) {
  EXPECT_THAT(
      command_line_of(recipe_with_flags(redis_recipe("/redis"), {"--dir", "/theirs"})("/f")),
      testing::MatchesRegex("/redis --dir /theirs .* --dir /f .*"));
  EXPECT_THROW(recipe_with_flags(kvrocks_recipe("/kvrocks"), {"--x"})("/f"), Untestable);
}

TEST(Recipes, KvrocksKeepsItsFilesInTheScratchFolder) {
  const ServerLaunch how = kvrocks_recipe("/kvrocks")("/f");
  EXPECT_EQ(command_line_of(how), "/kvrocks --bind 127.0.0.1 --port " +
                                      std::to_string(how.endpoint.port) +
                                      " --dir /f --log-dir stdout --workers 4 --pidfile /f/pid");
}

TEST(Recipes, EachPlaceholderOfATemplateIsFilledInOnce) {
  const ServerLaunch how = template_recipe("/bin/sh unix:{socket} '{dir} {x}'")("/{port}");
  EXPECT_THAT(how.launch.command, testing::ElementsAre("/bin/sh", "unix:/{port}/s", "/{port} {x}"));
  EXPECT_EQ(how.endpoint.port, 0);
}

TEST(Recipes, ATemplateNeedsAProgramAndAnAddress) {
  EXPECT_THROW(template_recipe("/bin/sh {dir}"), InputError);
  EXPECT_THROW(command_words(" ", "cmd:"), InputError);
  EXPECT_THAT([] { template_recipe("DB_PWD=hunter2 server {port}"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("with DB_PWD=***, which")));
  EXPECT_THROW(template_recipe("/bin/sh {socket}")(std::string(200, 'f')), CheckError);
}

TEST(Recipes, AnInstallersVersionsAreListedOnceAndInOrder) {
  EXPECT_THAT(versions_listed(R"(warning [{"version": "7.2.11"}, {"version":null},
      {"version":"7.2.8"}, {"version": "7.2.11"}] "version":)"),
              testing::ElementsAre("7.2.8", "7.2.11"));
}

}  // namespace
}  // namespace hllcheck::harness
