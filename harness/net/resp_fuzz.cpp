// Replies: how the bytes are split into packets makes no difference.

#include "harness/base/reader_fuzzer.hpp"
#include "harness/case/replies.hpp"
#include "harness/net/resp.hpp"

using namespace hllcheck::harness;

static std::vector<hll::Reply> replies_in(std::string_view wire, std::size_t packet) {
  ReplyReader reader;
  std::vector<hll::Reply> replies;
  for (std::size_t at = 0; at < wire.size() && reader.error().empty(); at += packet) {
    reader.feed(wire.substr(at, packet));
    while (std::optional<hll::Reply> reply = reader.next()) {
      require_printable(show(*reply));
      replies.push_back(std::move(*reply));
    }
  }
  require_printable(reader.error());
  return replies;
}

bool read_fuzzed(std::string_view input) {
  const std::vector<hll::Reply> whole = replies_in(input, input.size());
  require(whole == replies_in(input, 3), "small packets give the same replies");
  return !whole.empty();
}
