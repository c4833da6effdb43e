// An adapter's replies: each line of the input answers one request.

#include "harness/base/reader_fuzzer.hpp"
#include "harness/case/sketch_keys.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/target/adapter_sketches.hpp"

using namespace hllcheck::harness;

namespace {

class ScriptedLine final : public AdapterLine {
 public:
  explicit ScriptedLine(std::string_view script) : lines_(lines_of(script)) {}

 private:
  std::string exchange_line(std::string_view request, Duration /*timeout*/) override {
    require(nlohmann::json::accept(request), "a request is JSON");
    return lines_.empty() ? "" : std::string(lines_[next_++ % lines_.size()]);
  }
  std::string end() override { return ""; }

  std::vector<std::string_view> lines_;
  std::size_t next_ = 0;
};

}  // namespace

bool read_fuzzed(std::string_view input) {
  ScriptedLine line(input);
  const bool claims_much = input.size() % 2 == 0;
  AdapterSketches library(line, claims_much);
  SketchKeys keys(library, {.counts_unions = claims_much});
  try {
    for (const hll::Command& command : std::vector<hll::Command>{{"PFADD", "k", "a"},
                                                                 {"SET", "j", "HYLL"},
                                                                 {"PFCOUNT", "k"},
                                                                 {"PFMERGE", "d", "k", "j"},
                                                                 {"PFCOUNT", "d", "k"},
                                                                 {"COPY", "k", "c", "REPLACE"},
                                                                 {"GET", "j"},
                                                                 {"GET", "d"}}) {
      require_printable(show(keys.run(command)));
    }
  } catch (const AdapterFailed& failed) {
    require_printable(failed.failure.detail);
    return false;
  }
  return true;
}
