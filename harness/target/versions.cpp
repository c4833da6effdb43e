#include "harness/target/versions.hpp"

#include <algorithm>
#include <cstring>

namespace hllcheck::harness {
namespace {

bool is_in_line(const std::string& version, const std::string& line) {
  return line == "latest" || version == line || version.starts_with(line + ".");
}

std::string line_of(const std::string& version) {
  return version.substr(0, version.find('.', version.find('.') + 1));
}

}  // namespace

bool is_older(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

bool is_exact_version(const std::string& version) { return std::ranges::count(version, '.') >= 2; }

std::optional<std::string> newest_in(std::span<const std::string> offered,
                                     const std::string& line) {
  const auto found = std::find_if(offered.rbegin(), offered.rend(),
                                  [&](const std::string& one) { return is_in_line(one, line); });
  return found == offered.rend() ? std::nullopt : std::optional(*found);
}

std::vector<std::string> newest_of_each_line(std::span<const std::string> offered,
                                             const std::string& first, const std::string& last) {
  std::vector<std::string> chosen;
  for (const std::string& version : offered) {
    if (is_older(version, first) || (is_older(last, version) && !is_in_line(version, last))) {
      continue;
    }
    if (!chosen.empty() && line_of(chosen.back()) == line_of(version)) {
      chosen.pop_back();
    }
    chosen.push_back(version);
  }
  return chosen;
}

std::vector<std::string> nearest_to(std::span<const std::string> offered,
                                    const std::string& version) {
  const auto above = std::lower_bound(offered.begin(), offered.end(), version, is_older);
  return {above - std::min<std::ptrdiff_t>(2, above - offered.begin()),
          above + std::min<std::ptrdiff_t>(2, offered.end() - above)};
}

}  // namespace hllcheck::harness
