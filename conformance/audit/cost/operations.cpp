#include "conformance/audit/cost/operations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "harness/base/text.hpp"
#include "harness/case/case.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

using Commands = std::vector<hll::Command>;

constexpr std::size_t kDenseSet = 100'000;
constexpr std::size_t kMostDenseKeys = 30;
constexpr std::size_t kMostSparseKeys = 300;

hll::Value set_of(std::size_t elements) {
  hll::Value value;
  value.header.encoding = elements > 1500 ? hll::Encoding::dense : hll::Encoding::sparse;
  for (std::size_t i = 0; i < elements; ++i) {
    value.add(std::to_string(i));
  }
  return value;
}

hll::Command adding(const std::string& key, const std::string& prefix, std::size_t elements) {
  return expand({"PFADD", key, Argument::numbers(prefix, 1, elements)});
}

hll::Command on_keys(hll::Command start, const std::string& prefix, std::size_t keys) {
  for (std::size_t i = 0; i < keys; ++i) {
    start.push_back(prefix + std::to_string(i));
  }
  return start;
}

Commands times(std::size_t count, const Commands& commands) {
  Commands all;
  while (count-- > 0) {
    extend(all, commands);
  }
  return all;
}

class OperationList {
 public:
  OperationList() {
    for (const std::size_t size : {std::size_t{10}, std::size_t{1000}, kDenseSet}) {
      values_.emplace_back(size, hll::serialize(set_of(size)));
    }
  }

  // A sample takes at least some 40 ticks of the server's clock, which counts microseconds. It is
  // not much longer, so that one of several escapes the scheduler.
  void add_times() {
    add({"time.pfadd-new", Resource::time, "elements in the set", "pfadd"},
        "PFADD of 100 new elements to a set of {}", {10, 1000, kDenseSet}, [&](std::size_t n) {
          return times(n == kDenseSet ? 16 : 3, {storing(n), adding("w", "new", 100)});
        });
    add({"time.pfadd-elements", Resource::time, "elements", "pfadd"},
        "PFADD of {} elements to a dense key", {10, 300, 3000}, [&](std::size_t n) {
          return after_storing(kDenseSet, times(3000 / n, {adding("w", "new", n)}));
        });
    add({"time.pfadd-length", Resource::time, "bytes in an element", "pfadd"},
        "PFADD of an element of {} bytes", {1000, 16'000}, [&](std::size_t n) {
          return after_storing(kDenseSet,
                               times(200'000 / n, {{"PFADD", "w", std::string(n, 'x')}}));
        });
    add({"time.pfcount", Resource::time, "elements in the set", "pfcount"},
        "PFCOUNT of a changed set of {}", {10, 1000, kDenseSet}, [&](std::size_t n) {
          return times(n == 10 ? 200 : (n == kDenseSet ? 5 : 20), {storing(n), {"PFCOUNT", "w"}});
        });
    add({"time.pfcount-cached", Resource::time, "", "pfcount"}, "PFCOUNT of an unchanged set of {}",
        {kDenseSet}, [&](std::size_t /*n*/) {
          return times(600, {{"PFCOUNT", "counted"}});
        });
    for (const std::string encoding : {"sparse", "dense"}) {
      const std::vector<std::size_t> keys{2, kMostDenseKeys};
      add({"time.pfcount-" + encoding + "-keys", Resource::time, "keys", "pfcount"},
          "PFCOUNT of {} " + encoding + " keys",
          encoding == "dense" ? keys : std::vector{keys[0], keys[1], kMostSparseKeys},
          [&](std::size_t n) {
            return times(n > 2 || encoding == "dense" ? 1 : 8, {on_keys({"PFCOUNT"}, encoding, n)});
          });
      add({"time.pfmerge-" + encoding + "-keys", Resource::time, "keys", "pfmerge"},
          "PFMERGE of {} " + encoding + " keys", keys, [&](std::size_t n) {
            return Commands{{"DEL", "w"}, on_keys({"PFMERGE", "w"}, encoding, n)};
          });
    }
  }

  // A server grows a buffer in steps, so the mean is taken over sizes on either side.
  void add_memory() {
    add({"memory.key", Resource::key_memory, "elements in the set"}, "A key of about {} elements",
        {10, 100, 1000, 5000}, [](std::size_t n) {
          Commands commands;
          for (std::size_t i = 0; i < (n > 1000 ? 2 : 8); ++i) {
            commands.push_back(adding(fmt::format("m{}:{}", n, i), "", n * (6 + i) / 10));
          }
          return commands;
        });
    add({"memory.merged-key", Resource::key_memory, "keys"}, "The merge of about {} sparse keys",
        {4, 16}, [](std::size_t n) {
          Commands commands;
          for (std::size_t i = 0; i < 6; ++i) {
            commands.push_back(
                on_keys({"PFMERGE", fmt::format("u{}:{}", n, i)}, "sparse", n / 2 + n * i / 5));
          }
          return commands;
        });
    add({"memory.after-use", Resource::server_memory}, "A server with {} dense keys, after use",
        {60}, [&](std::size_t n) {
          Commands commands;
          for (std::size_t i = 0; i < n; ++i) {
            const std::string key = "used" + std::to_string(i);
            commands.insert(commands.end(), {{"SET", key, values_.back().second},
                                             adding(key, key, 20),
                                             {"PFCOUNT", key},
                                             {"PFCOUNT", key, "sparse0"},
                                             {"PFMERGE", key, "sparse0"},
                                             {"DEL", "w"},
                                             adding("w", key, 20),
                                             {"PFCOUNT", "w"}});
          }
          return commands;
        });
  }

  // Each holds one write, so that none is 0.
  void add_traffic() {
    const hll::Command first{"PFADD", "t", "first"};
    const auto anew = [&](const Commands& rest) {
      Commands commands{{"DEL", "t"}, first};
      extend(commands, rest);
      return commands;
    };
    add({"traffic.pfadd-new", Resource::traffic, "elements"},
        "Replicating {} PFADDs of new elements", {20, 300}, [&](std::size_t n) {
          Commands commands;
          for (std::size_t i = 0; i < n; ++i) {
            commands.push_back({"PFADD", "t", std::to_string(i)});
          }
          return anew(commands);
        });
    add({"traffic.pfadd-known", Resource::traffic}, "Replicating {} PFADDs of one element", {100},
        [&](std::size_t n) { return anew(times(n, {first})); });
    add({"traffic.pfadd-dense", Resource::traffic}, "Replicating {} PFADDs to a dense key", {100},
        [&](std::size_t n) {
          Commands commands;
          for (std::size_t i = 0; i < n; ++i) {
            commands.push_back({"PFADD", "dense0", "t" + std::to_string(i)});
          }
          return anew(commands);
        });
    add({"traffic.pfcount", Resource::traffic}, "Replicating {} PFCOUNTs", {100},
        [&](std::size_t n) {
          return anew(times(n / 2, {{"PFCOUNT", "t"}, {"PFCOUNT", "t", "sparse0"}}));
        });
    for (const std::string encoding : {"sparse", "dense"}) {
      add({"traffic.pfmerge-" + encoding, Resource::traffic},
          "Replicating PFMERGE of {} " + encoding + " keys", {10}, [&](std::size_t n) {
            return anew({on_keys({"PFMERGE", "t"}, encoding, n)});
          });
    }
  }

  std::vector<CostSeries> take() && { return std::move(all_); }

 private:
  void add(CostSeries series, const std::string& what, const std::vector<std::size_t>& sizes,
           const std::function<Commands(std::size_t)>& commands) {
    for (const std::size_t size : sizes) {
      series.sizes.push_back({fmt::format(fmt::runtime(what), grouped(size)),
                              static_cast<double>(size), commands(size)});
    }
    all_.push_back(std::move(series));
  }

  [[nodiscard]] hll::Command storing(std::size_t elements) const {
    return {"SET", "w", std::ranges::find_if(values_, [&](const auto& value) {
                          return value.first == elements;
                        })->second};
  }

  [[nodiscard]] Commands after_storing(std::size_t elements, Commands commands) const {
    commands.insert(commands.begin(), storing(elements));
    return commands;
  }

  std::vector<std::pair<std::size_t, std::string>> values_;
  std::vector<CostSeries> all_;
};

}  // namespace

std::vector<hll::Command> commands_before_costs() {
  Commands commands;
  for (const auto& [prefix, elements, keys] :
       {std::tuple("sparse", std::size_t{50}, kMostSparseKeys),
        {"dense", kDenseSet, kMostDenseKeys}}) {
    hll::Value value = set_of(elements);
    for (std::size_t i = 0; i < keys; ++i) {  // turned, it is another set of the same size
      std::rotate(value.registers.begin(), value.registers.begin() + 37, value.registers.end());
      commands.push_back({"SET", prefix + std::to_string(i), hll::serialize(value)});
    }
  }
  commands.push_back({"SET", "counted", commands.back()[2]});
  commands.push_back({"PFCOUNT", "counted"});
  return commands;
}

std::vector<CostSeries> usual_operations() {
  OperationList catalogue;
  catalogue.add_times();
  catalogue.add_memory();
  catalogue.add_traffic();
  return std::move(catalogue).take();
}

}  // namespace hllcheck::conformance
