#include "harness/target/target.hpp"

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::harness {

// A library may load a part of its code only when it first needs it.
FilesRead Target::watch(const std::function<std::unique_ptr<Target>(const fs::path&)>& listing,
                        Duration timeout) {
  constexpr std::size_t kLongestList = std::size_t{256} << 20;
  const ScratchFolder folder;
  const fs::path list = folder.path() / "files";
  write_file(list, "");
  std::unique_ptr<Target> target = listing(list);
  for (const char* use : {"PFCOUNT a", "PFMERGE b a", "PFCOUNT a b", "COPY a b REPLACE"}) {
    const Plan plan = make_plan(parse_steps(std::string("PFADD a number(1..5000);") + use), false);
    if (!target->reason_to_skip(plan)) {
      target->run(plan, plan.exchanges.size(), {false, timeout});
    }
  }
  target.reset();
  const std::string paths = read_file(list, kLongestList);
  if (paths.empty()) {
    throw CheckError(
        "tracing file access needs Linux 5.5 or later with seccomp, and does not work if another "
        "program already supervises system calls");
  }
  const std::vector<std::string_view> each = split_at(paths, std::string_view("\0", 1));
  return {{each.begin(), each.end()}};
}

}  // namespace hllcheck::harness
