#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {

const std::vector<Case>& whole_walks() {
  static const std::vector<Case> kWalks{
      Case{{Step{"PFCOUNT", "k"}}},
      Case{{Step{"PFCOUNT", "k", "missing"}}},
      Case{{Step{"PFMERGE", "d", "k"}}},
      Case{{Step{"PFADD", "k", Argument::element({0, 33})}}},
      Case{{Step{"PFDEBUG", "TODENSE", "k"}}},
  };
  return kWalks;
}

const std::vector<Case>& all_paths() {
  static const std::vector<Case> kPaths = [] {
    const Step sparse_other{"PFADD", "s", "a", Argument::element({16383, 1})};
    const Step dense_other{"PFADD", "s", "a", Argument::element({7, 40})};
    std::vector<Case> paths{
        Case{{Step{"PFADD", "k"}}},
        Case{{Step{"PFADD", "k", Argument::element({0, 3}), Argument::element({16383, 3}), "a"}}},
        Case{{set_sparse_limit(0), Step{"PFADD", "k", "a"}}},
        Case{{Step{"PFMERGE", "k"}}},
        Case{{Step{"PFDEBUG", "ENCODING", "k"}, Step{"PFDEBUG", "DECODE", "k"}}},
        Case{{Step{"PFDEBUG", "GETREG", "k"}}},
    };
    for (const Step& other : {sparse_other, dense_other}) {
      paths.push_back(Case{{other, Step{"PFCOUNT", "s", "k"}}});
      paths.push_back(Case{{other, Step{"PFMERGE", "k", "s"}}});
      paths.push_back(Case{{other, Step{"PFMERGE", "s", "k"}}});
      paths.push_back(Case{{other, Step{"PFMERGE", "d", "s", "k", "s"}}});
    }
    paths.insert(paths.end(), whole_walks().begin(), whole_walks().end());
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

}  // namespace hllcheck::harness
