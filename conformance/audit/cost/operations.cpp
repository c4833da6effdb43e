#include <fmt/format.h>

#include "conformance/audit/cost/costs.hpp"
#include "harness/base/text.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kDenseSet = 100'000;
constexpr std::size_t kMostDenseKeys = 30;
constexpr std::size_t kMostSparseKeys = 300;
// Below this, the server takes as long to read its clock as to do the work.
constexpr double kLeastMicroseconds = 1;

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

// The commands that `make` returns for each number from 0 to `count` - 1.
Commands for_each_number(std::size_t count, const std::function<Commands(std::size_t)>& make) {
  Commands all;
  for (std::size_t i = 0; i < count; ++i) {
    extend(all, make(i));
  }
  return all;
}

Commands times(std::size_t count, const Commands& commands) {
  return for_each_number(count, [&](std::size_t /*i*/) { return commands; });
}

Commands preceded_by(Commands first, const Commands& rest) {
  extend(first, rest);
  return first;
}

// Stores a set of one of the sizes that are timed, in the working key by default.
hll::Command storing(std::size_t elements, const std::string& key = "w") {
  static const std::map<std::size_t, std::string> kValues{
      {10, hll::serialize(set_of(10))},
      {1000, hll::serialize(set_of(1000))},
      {kDenseSet, hll::serialize(set_of(kDenseSet))}};
  return {"SET", key, kValues.at(elements)};
}

void add_series(std::vector<CostSeries>& all, CostSeries series, const std::string& what,
                const std::vector<std::size_t>& sizes,
                const std::function<Commands(std::size_t)>& commands) {
  series.sizes = mapped(sizes, [&](std::size_t size) {
    return Operation{fmt::format(fmt::runtime(what), grouped(size)), static_cast<double>(size),
                     commands(size)};
  });
  all.push_back(std::move(series));
}

// A sample lasts at least about 40 microseconds, which is 40 ticks of the server's clock. It is not
// much longer, so that at least one of several samples runs without being preempted.
void add_time_series(std::vector<CostSeries>& all) {
  add_series(all, {{"time.pfadd-new", "elements in the key", kLeastMicroseconds, "pfadd"}},
             "PFADD of 100 new elements to a key with {} elements", {10, 1000, kDenseSet},
             [&](std::size_t n) {
               return times(n == kDenseSet ? 16 : 3, {storing(n), adding("w", "new", 100)});
             });
  add_series(all, {{"time.pfadd-elements", "elements", kLeastMicroseconds, "pfadd"}},
             "PFADD of {} elements to a dense key", {10, 300, 3000}, [&](std::size_t n) {
               return preceded_by({storing(kDenseSet)}, times(3000 / n, {adding("w", "new", n)}));
             });
  add_series(all, {{"time.pfadd-length", "bytes in an element", kLeastMicroseconds, "pfadd"}},
             "PFADD of an element of {} bytes", {1000, 16'000}, [&](std::size_t n) {
               return preceded_by({storing(kDenseSet)},
                                  times(200'000 / n, {{"PFADD", "w", std::string(n, 'x')}}));
             });
  add_series(
      all, {{"time.pfcount", "elements in the key", kLeastMicroseconds, "pfcount"}},
      "Uncached PFCOUNT of a key with {} elements", {10, 1000, kDenseSet}, [&](std::size_t n) {
        return times(n == 10 ? 200 : (n == kDenseSet ? 5 : 20), {storing(n), {"PFCOUNT", "w"}});
      });
  add_series(all, {{"time.pfcount-cached", "", kLeastMicroseconds, "pfcount"}},
             "Cached PFCOUNT of a key with {} elements", {kDenseSet}, [&](std::size_t /*n*/) {
               return times(600, {{"PFCOUNT", "counted"}});
             });
  for (const std::string encoding : {"sparse", "dense"}) {
    const std::vector<std::size_t> keys{2, kMostDenseKeys};
    add_series(all, {{"time.pfcount-" + encoding + "-keys", "keys", kLeastMicroseconds, "pfcount"}},
               "PFCOUNT of {} " + encoding + " keys",
               encoding == "dense" ? keys : std::vector{keys[0], keys[1], kMostSparseKeys},
               [&](std::size_t n) {
                 return times(n > 2 || encoding == "dense" ? 1 : 8,
                              {on_keys({"PFCOUNT"}, encoding, n)});
               });
    add_series(all, {{"time.pfmerge-" + encoding + "-keys", "keys", kLeastMicroseconds, "pfmerge"}},
               "PFMERGE of {} " + encoding + " keys", keys, [&](std::size_t n) {
                 return Commands{{"DEL", "w"}, on_keys({"PFMERGE", "w"}, encoding, n)};
               });
  }
}

// A server grows a buffer in steps, so the mean is taken over sizes on either side.
void add_memory_series(std::vector<CostSeries>& all) {
  add_series(all, {{"memory.key", "elements in the key"}, Resource::key_memory},
             "Storing a key with about {} elements", {10, 100, 1000, 5000}, [](std::size_t n) {
               return for_each_number(n > 1000 ? 2 : 8, [&](std::size_t i) {
                 return Commands{adding(fmt::format("m{}:{}", n, i), "", n * (6 + i) / 10)};
               });
             });
  add_series(all, {{"memory.merged-key", "keys"}, Resource::key_memory},
             "Storing the union of about {} sparse keys", {4, 16}, [](std::size_t n) {
               return for_each_number(6, [&](std::size_t i) {
                 const std::string key = fmt::format("u{}:{}", n, i);
                 return Commands{on_keys({"PFMERGE", key}, "sparse", n / 2 + n * i / 5)};
               });
             });
  add_series(all, {{"memory.after-use"}, Resource::server_memory},
             "Keeping {} dense keys in memory after use", {60}, [&](std::size_t n) {
               return for_each_number(n, [](std::size_t i) {
                 const std::string key = "used" + std::to_string(i);
                 return Commands{storing(kDenseSet, key),
                                 adding(key, key, 20),
                                 {"PFCOUNT", key},
                                 {"PFCOUNT", key, "sparse0"},
                                 {"PFMERGE", key, "sparse0"},
                                 {"DEL", "w"},
                                 adding("w", key, 20),
                                 {"PFCOUNT", "w"}};
               });
             });
}

// Each series starts with one write, so that no amount is 0.
void add_traffic_series(std::vector<CostSeries>& all) {
  const hll::Command first{"PFADD", "t", "first"};
  const auto with_write = [&](const Commands& rest) {
    return preceded_by({{"DEL", "t"}, first}, rest);
  };
  const auto adding_each = [&](std::size_t count, const char* key, const std::string& prefix) {
    return with_write(for_each_number(count, [&](std::size_t i) {
      return Commands{{"PFADD", key, prefix + std::to_string(i)}};
    }));
  };
  add_series(all, {{"traffic.pfadd-new", "elements"}, Resource::traffic},
             "Replicating {} PFADDs of new elements", {20, 300},
             [&](std::size_t n) { return adding_each(n, "t", ""); });
  add_series(all, {{"traffic.pfadd-known"}, Resource::traffic},
             "Replicating {} PFADDs of the same element", {100},
             [&](std::size_t n) { return with_write(times(n, {first})); });
  add_series(all, {{"traffic.pfadd-dense"}, Resource::traffic},
             "Replicating {} PFADDs to a dense key", {100},
             [&](std::size_t n) { return adding_each(n, "dense0", "t"); });
  add_series(all, {{"traffic.pfcount"}, Resource::traffic}, "Replicating {} PFCOUNTs", {100},
             [&](std::size_t n) {
               return with_write(times(n / 2, {{"PFCOUNT", "t"}, {"PFCOUNT", "t", "sparse0"}}));
             });
  for (const std::string encoding : {"sparse", "dense"}) {
    add_series(all, {{"traffic.pfmerge-" + encoding}, Resource::traffic},
               "Replicating PFMERGE of {} " + encoding + " keys", {10}, [&](std::size_t n) {
                 return with_write({on_keys({"PFMERGE", "t"}, encoding, n)});
               });
  }
}

}  // namespace

Commands commands_before_costs() {
  Commands commands;
  for (const auto& [prefix, elements, keys] :
       {std::tuple("sparse", std::size_t{50}, kMostSparseKeys),
        {"dense", kDenseSet, kMostDenseKeys}}) {
    hll::Value value = set_of(elements);
    for (std::size_t i = 0; i < keys; ++i) {  // each rotation is a different set of the same size
      std::rotate(value.registers.begin(), value.registers.begin() + 37, value.registers.end());
      commands.push_back({"SET", prefix + std::to_string(i), hll::serialize(value)});
    }
  }
  commands.push_back({"SET", "counted", commands.back()[2]});
  commands.push_back({"PFCOUNT", "counted"});
  return commands;
}

std::vector<CostSeries> usual_operations() {
  std::vector<CostSeries> all;
  add_time_series(all);
  add_memory_series(all);
  add_traffic_series(all);
  return all;
}

}  // namespace hllcheck::conformance
