// A server's log: what is quoted from it is safe to show.

#include "conformance/scenario/replication.hpp"
#include "harness/base/reader_fuzzer.hpp"
#include "harness/target/server.hpp"

namespace hllcheck {

bool read_fuzzed(std::string_view input) {
  require_printable(complaint_in(input));
  const std::string excerpt = log_excerpt(input);
  require_printable(excerpt);
  return !excerpt.empty();
}

}  // namespace hllcheck
