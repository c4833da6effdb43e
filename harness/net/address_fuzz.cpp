// Addresses: a password never appears in the name or in an error, whatever text follows it.

#include "harness/base/reader_fuzzer.hpp"
#include "harness/net/address.hpp"

using namespace hllcheck::harness;

bool read_fuzzed(std::string_view input) {
  const std::string rest(input);
  const auto require_no_secret = [&](const std::string& shown) {
    // The input may spell the word itself.
    require(
        shown.find("SECRET") == std::string::npos || rest.find_first_of("S%") != std::string::npos,
        "the password is not shown");
  };
  for (const std::string start : {"redis://", "unix://", "rediss://:SECRET@", "unix://u:SECRET@"}) {
    require_no_secret(without_password(start + rest));
    try {
      require_no_secret(parse_address(start + rest, {}).name());
    } catch (const InputError& error) {
      require_no_secret(error.what());
    }
  }
  return !parse_address("redis://" + rest, {}).host.empty();
}
