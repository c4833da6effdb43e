#include <fmt/format.h>

#include <utility>

#include "harness/base/text.hpp"
#include "harness/compile/user_code.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLargestAssembly = std::size_t{256} << 20;

// "  %5 = add i32 %4, 1" gives "add". Empty for a label, and for the later lines of an instruction.
std::string_view opcode_of(std::string_view line) {
  if (!line.starts_with("  ") || line.starts_with("   ") || line.starts_with("  ]")) {
    return {};
  }
  line.remove_prefix(line.starts_with("  %") ? line.find(" = ") + 3 : 2);
  return line.substr(0, line.find_first_of(" ,"));
}

// The length in "call void @llvm.memcpy.p0.p0.i64(ptr %1, ptr %2, i64 %3, i1 false)"; else empty.
std::string_view bytes_moved_by(std::string_view line) {
  const std::size_t end = line.rfind(", i1 ");
  if (line.find(" @llvm.mem") == std::string_view::npos ||
      line.find(".i64(") == std::string_view::npos || end == std::string_view::npos) {
    return {};
  }
  const std::size_t start = line.rfind(' ', end) + 1;
  return line.substr(start, end - start);
}

}  // namespace

std::string with_work_counted(std::string_view assembly) {
  std::string counted;
  bool is_in_function = false;
  bool is_entered = false;
  std::size_t instructions = 0;
  std::string_view previous;
  for (const std::string_view line : lines_of(assembly)) {
    const std::string_view opcode = is_in_function ? opcode_of(line) : "";
    if (line.starts_with("define ") || line == "}") {
      is_in_function = line != "}";
      is_entered = false;
    }
    if (!opcode.empty() && !std::exchange(is_entered, true)) {
      counted += "  call void @hllcheck_work_enter()\n";
    }
    // These cost a processor nothing, or become part of another instruction.
    const bool is_free =
        is_among(opcode, {"", "phi", "alloca", "bitcast", "getelementptr", "ret"}) ||
        line.find(" @llvm.lifetime.") != std::string_view::npos;
    instructions += is_free ? 0 : 1;
    if (const std::string_view bytes = opcode.empty() ? "" : bytes_moved_by(line); !bytes.empty()) {
      counted += fmt::format("  call void @hllcheck_work_move(i64 {})\n", bytes);
    }
    // Nothing may stand between a musttail call and its return.
    const bool leaves = is_among(opcode, {"ret", "resume", "musttail"});
    if ((leaves && previous != "musttail") ||
        is_among(opcode, {"br", "switch", "indirectbr", "invoke", "callbr"})) {
      counted += fmt::format("  call void @hllcheck_work_{}(i64 {})\n", leaves ? "leave" : "add",
                             std::exchange(instructions, 0));
    } else if (opcode == "unreachable") {
      instructions = 0;
    }
    previous = opcode;
    counted.append(line).append("\n");
  }
  return counted +
         "declare void @hllcheck_work_enter()\ndeclare void @hllcheck_work_leave(i64)\n"
         "declare void @hllcheck_work_add(i64)\ndeclare void @hllcheck_work_move(i64)\n";
}

Arguments flags_for(Instrumentation instrumentation) {
  switch (instrumentation) {
    case Instrumentation::line_coverage:
      return {"-g1", "-O1", "-fno-sanitize=all", "-fprofile-instr-generate", "-fcoverage-mapping"};
    case Instrumentation::initialisation:
      // The optimiser may remove a read of uninitialised memory. With -g, reports name the
      // variables.
      return {"-g", "-O0", "-fsanitize=memory", "-fsanitize-memory-track-origins"};
    case Instrumentation::work:
      return {"-g0", "-O2", "-fno-sanitize=all"};
    case Instrumentation::guidance:
      break;
  }
  // Hashes read unaligned words on purpose. Tracing comparisons would make each loop over the
  // registers four times slower. A chain of conditions must stay a chain of branches, or a fuzzer
  // cannot tell that it has passed some of them. A crash is identified by its stack frames, so all
  // frames are kept.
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
  return mapped(commands, [&](const Arguments& command) {
    if (command.back().ends_with(".S")) {
      return tools.objects({command}).front();
    }
    const fs::path optimised = tools.make("optimised.ll", command + Arguments{"-S", "-emit-llvm"});
    const fs::path counting =
        cached_text("counting.ll", with_work_counted(read_file(optimised, kLargestAssembly)));
    const Arguments flags{"-O1", "-fPIC", "-Xclang", "-disable-llvm-passes", counting};
    return tools.objects({tools.clang() + flags}).front();
  });
}

}  // namespace hllcheck::harness
