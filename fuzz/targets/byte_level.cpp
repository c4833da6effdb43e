// The reference for benchmarks: the engine's own mutations of a sparse body, with no knowledge of
// the format.
#include "fuzz/targets/fuzz_target.hpp"
#include "hll/header.hpp"

namespace hllcheck::fuzz::byte_level_target {

static std::shared_ptr<const Case> to_case(std::string_view body) {
  std::string value;
  hll::write_header({}, value);
  return std::make_shared<const Case>(Case{
      {Step{"SET", "a", value.append(body)}, Step{"PFCOUNT", "a"}, Step{"PFMERGE", "d", "a"}}});
}

const RegisteredTarget kTarget({"byte-level", to_case});

}  // namespace hllcheck::fuzz::byte_level_target
