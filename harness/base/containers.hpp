// What C++23 has for containers, and C++20 or Clang 14 has not.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "harness/base/namespaces.hpp"

namespace hllcheck::harness {

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

/// Copies `more` to the end of `all`.
template <typename Container, typename Range = Container>
void extend(Container& all, const Range& more) {
  all.insert(all.end(), std::begin(more), std::end(more));
}

template <typename Item>
void add_once(std::vector<Item>& all, std::type_identity_t<Item> item) {
  if (!contains(all, item)) {
    all.push_back(std::move(item));
  }
}

/// What a function or a member gives for each item.
template <typename Range, typename Function>
auto mapped(const Range& range, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(range)))>> all;
  for (const auto& item : range) {
    all.push_back(std::invoke(function, item));
  }
  return all;
}

/// Copies of the items that pass a test.
template <typename Range, typename Test>
auto filtered(const Range& range, Test test) {
  std::vector<std::ranges::range_value_t<Range>> all;
  std::ranges::copy_if(range, std::back_inserter(all), test);
  return all;
}

}  // namespace hllcheck::harness
