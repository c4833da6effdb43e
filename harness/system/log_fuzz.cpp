// A server's log: what is quoted from it is safe to show.

#include "harness/base/reader_fuzzer.hpp"
#include "harness/case/baseline.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/secrets.hpp"

using namespace hllcheck::harness;

bool read_fuzzed(std::string_view input) {
  require_printable(complaint_in(input));
  const std::string excerpt = log_excerpt(input);
  require_printable(excerpt);
  require_printable(sanitizer_summary(input) + joined(telling_lines(excerpt), ""));
  require(without_secrets(std::string(input) + "\n--requirepass hunter2").ends_with("***"),
          "a password is hidden");
  require(BaselineEntry{.target = masked_command(input)}.is_for(input),
          "a masked command matches the original");
  return !excerpt.empty();
}
