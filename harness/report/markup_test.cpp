#include "harness/report/markup.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

TEST(Markup, TextStaysTextInContentAndInAttributes) {
  EXPECT_EQ(Markup::tag("p", {{"title", "\"'"}}, "<b>&\x1b").html(),
            "<p title=\"&#34;&#39;\">&#60;b&#62;&#38;\\x1b</p>");
}

}  // namespace

}  // namespace hllcheck::harness
