#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {

const Cases& whole_walks() {
  static const Cases kWalks = mapped(std::array{"PFCOUNT k", "PFCOUNT k missing", "PFMERGE d k",
                                                "PFADD k element(0,33)", "PFDEBUG TODENSE k"},
                                     parse_steps);
  return kWalks;
}

const Cases& distinct_walks() {
  static const Cases kWalks{whole_walks()[0], whole_walks()[2], whole_walks()[3]};
  return kWalks;
}

const Cases& all_paths() {
  static const Cases kPaths = [] {
    Cases paths = mapped(std::array{"PFADD k", "PFADD k element(0,3) element(16383,3) a",
                                    "CONFIG SET hll-sparse-max-bytes 0; PFADD k a", "PFMERGE k",
                                    "PFDEBUG ENCODING k; PFDEBUG DECODE k", "PFDEBUG GETREG k"},
                         parse_steps);
    // The other key is first sparse, and then dense.
    for (const std::string other : {"PFADD s a element(16383,1);", "PFADD s a element(7,40);"}) {
      for (const char* use : {"PFCOUNT s k", "PFMERGE k s", "PFMERGE s k", "PFMERGE d s k s"}) {
        paths.push_back(parse_steps(other + use));
      }
    }
    extend(paths, whole_walks());
    return paths;
  }();
  return kPaths;
}

Case with_value(Argument value, const Case& path) {
  Case whole;
  whole.add({"SET", "k", std::move(value)});
  whole.add_all(path);
  return whole;
}

void add_with_each_path(Cases& cases, const Argument& value, const Cases& paths) {
  for (const Case& path : paths) {
    cases.push_back(with_value(value, path));
  }
}

}  // namespace hllcheck::harness
