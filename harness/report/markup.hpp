// HTML that is safe by construction: a string is always text, and only tag() makes markup.
#pragma once

#include <string>
#include <string_view>

#include "harness/base/text.hpp"

namespace hllcheck::harness {

class Markup {
 public:
  Markup() = default;
  Markup(std::string_view text) {
    for (const char c : printable(text)) {
      const bool is_special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
      html_ += is_special ? "&#" + std::to_string(c) + ";" : std::string(1, c);
    }
  }
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}

  using Attributes = std::initializer_list<std::pair<const char*, Markup>>;

  static Markup tag(const char* name, Attributes attributes, const Markup& content) {
    Markup element;
    element.html_.append("<").append(name);
    for (const auto& [attribute, value] : attributes) {
      element.html_.append(" ").append(attribute).append("=\"").append(value.html_).append("\"");
    }
    element.html_.append(">").append(content.html_).append("</").append(name).append(">");
    return element;
  }
  static Markup tag(const char* name, const Markup& content) { return tag(name, {}, content); }

  Markup& operator+=(const Markup& more) {
    html_ += more.html_;
    return *this;
  }
  friend Markup operator+(Markup first, const Markup& second) { return std::move(first += second); }

  [[nodiscard]] const std::string& html() const { return html_; }

 private:
  std::string html_;
};

}  // namespace hllcheck::harness
