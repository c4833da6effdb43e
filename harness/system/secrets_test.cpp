#include "harness/system/secrets.hpp"

#include <gtest/gtest.h>

#include "harness/case/baseline.hpp"

namespace hllcheck::harness {
namespace {

using TextPairs = std::vector<std::pair<std::string, std::string>>;

TEST(Secrets, OnlyHarmlessWordsOfACommandAreShown) {
  for (const auto& [written, shown] : TextPairs{
           {"cmd:srv --port {port} --maxmemory 2gb --bind 127.0.0.1 --save '' --daemonize no /etc",
            "cmd:srv --port {port} --maxmemory 2gb --bind 127.0.0.1 --save '' --daemonize no /etc"},
           {"cmd:env DB_PWD=s3 X=s3 N=5 nice srv", "cmd:env DB_PWD=*** X=*** N=5 nice ***"},
           {"cmd:srv redis://:s3@host -a s3 --x s3 s3", "cmd:srv *** -a *** --x *** ***"},
           {"cmd:srv --requirepass 123456 -a /etc", "cmd:srv --requirepass *** -a ***"},
           {"cmd:srv --auth='a 1' --listen=:{port}", "cmd:srv --auth=*** --listen=:{port}"},
           {R"(cmd:srv '--pass' "a \" b" -psecret1)", "cmd:srv '--pass' *** ***"},
           {"cmd:srv s3@127.0.0.1:{port} {dir}/s3", "cmd:srv ***{port} {dir}***"},
           {"cmd:sh -c 'srv --x s3 --port {port}'", "cmd:sh -c 'srv --x *** --port {port}'"},
           {"cmd:srv --user app on '>s3' czM=", "cmd:srv --user *** on *** ***"},
           {"cmd:DB_PWD=s3 srv 'not closed", "cmd:DB_PWD=*** *** ***"},
           {"adapter:python3 -S s3", "adapter:python3 -S ***"},
           {"library:*.c -O2 -DTOKEN=s3", "library:*.c -O2 -DTOKEN=***"}}) {
    EXPECT_EQ(masked_command(written), shown);
    EXPECT_TRUE(BaselineEntry{.target = shown}.is_for(written)) << written;
  }
}

TEST(Secrets, CommandsThatLookAlikeGetNamesOfTheirOwn) {
  const std::vector<std::string> written{"cmd:twin fast", "cmd:twin safe", "cmd:twin fast", "x@1"};
  const std::vector<std::string> names{"cmd:twin *** (1)", "cmd:twin *** (2)", "cmd:twin *** (1)",
                                       "x@1"};
  EXPECT_EQ(shown_names(written), names);
  EXPECT_EQ(as_written(names[1]), written[1]);
}

TEST(Secrets, ALogLosesTheMaskedWordsHoweverItQuotesThem) {
  shown_name("cmd:srv --x 'Open\"sesame' --y grow --z p\xc3\xa4sswort");
  for (const auto& [log, safe] :
       TextPairs{{R"(bad value "open\"sesame" for --x)", R"(bad value "***\"***" for --x)"},
                 {R"(read "p\xc3\xa4sswort")", R"(read "***\***\***")"},
                 {">>> 'unknown \"s3\" 12'\nnext line", ">>> 'unknown *** 12'\nnext line"},
                 {">>> 'requirepass 123456'", ">>> 'requirepass ***'"},
                 {"+ exec srv --requirepass s3 --port 1", "+ exec srv --requirepass ***"},
                 {"+ DB_PWD=s3", "+ DB_PWD=***"},
                 {"cannot reach redis://:s3@host", "cannot reach ***"},
                 {"Error in applying operation '>s3'", "Error in applying operation '***"},
                 {"    #0 0x5b in grow /src/hll.c:12:3\n", "    #0 0x5b in grow /src/hll.c:12:3\n"},
                 {"tests pass here, and growth is fine", "tests pass here, and growth is fine"}}) {
    EXPECT_EQ(without_secrets(log), safe);
  }
}

}  // namespace
}  // namespace hllcheck::harness
