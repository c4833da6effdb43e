#include "harness/compile/user_code.hpp"

#include "harness/compile/work_count.hpp"

namespace hllcheck::harness {

Arguments flags_for(Instrumentation instrumentation) {
  switch (instrumentation) {
    case Instrumentation::line_coverage:
      return {"-g1", "-O1", "-fno-sanitize=all", "-fprofile-instr-generate", "-fcoverage-mapping"};
    case Instrumentation::initialisation:
      // An optimiser may do away with a read of what was never written. With -g, it names
      // variables.
      return {"-g", "-O0", "-fsanitize=memory", "-fsanitize-memory-track-origins"};
    case Instrumentation::work:
      return {"-g0", "-O2", "-fno-sanitize=all"};
    case Instrumentation::guidance:
      break;
  }
  // Hashes read unaligned words on purpose. Tracing comparisons would make each loop over the
  // registers four times slower. A chain of conditions must stay a chain of branches, or a fuzzer
  // cannot tell that it has met some of them. A crash is known by its frames, so all are kept.
  return {"-g1",
          "-O2",
          "-fno-omit-frame-pointer",
          "-fno-optimize-sibling-calls",
          "-fsanitize=address,undefined,fuzzer-no-link",
          "-fno-sanitize=alignment",
          "-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth",
          "-mllvm",
          "-simplifycfg-branch-fold-threshold=0"};
}

const char* sanitizers_for(Instrumentation instrumentation) {
  return instrumentation == Instrumentation::initialisation ? "-fsanitize=memory" : kSanitizers;
}

Arguments instrumented_objects(const Toolchain& tools, const std::vector<Arguments>& commands,
                               Instrumentation instrumentation) {
  if (instrumentation != Instrumentation::work) {
    return tools.objects(commands);
  }
  Arguments objects;
  for (const Arguments& command : commands) {
    objects.push_back(command.back().ends_with(".S") ? tools.objects({command}).front()
                                                     : object_that_counts(tools, command).string());
  }
  return objects;
}

}  // namespace hllcheck::harness
