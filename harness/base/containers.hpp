// Small helpers for containers, most of which C++23 has and C++20 or Clang 14 lacks.
#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "harness/base/namespaces.hpp"

namespace hllcheck::harness {

/// Whether a range has an item, or a text has another text in it.
template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  if constexpr (std::is_convertible_v<const Range&, std::string_view>) {
    return std::string_view(range).find(item) != std::string_view::npos;
  } else {
    return std::find(std::begin(range), std::end(range), item) != std::end(range);
  }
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

/// The result of a function, or the value of a member, for each item.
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

/// A base for classes whose objects must be neither copied nor moved.
struct NonCopyable {
  NonCopyable() = default;
  NonCopyable(const NonCopyable&) = delete;
  NonCopyable& operator=(const NonCopyable&) = delete;
};

}  // namespace hllcheck::harness
