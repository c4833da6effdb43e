#include <charconv>

#include "harness/case/case_file.hpp"
#include "harness/case/commands.hpp"
#include "hll/profile.hpp"

namespace hllcheck::harness {
namespace {

// Reads one line. Its errors say what is wrong; read_case adds where.
class LineReader {
 public:
  explicit LineReader(std::string_view line) : rest_(line) {}

  Step step() {
    Step arguments;
    while (!(rest_ = trimmed(rest_)).empty()) {
      arguments.push_back(at_quote() || starts_with_any(rest_, {"x'", "number(", "element("})
                              ? expression()
                              : bare_word());
    }
    return arguments;
  }

  void note(CaseFile& file) {
    rest_ = trimmed(rest_.substr(1));
    if (take("hllcheck case ")) {
      if (const std::uint64_t version = number(); version < 1 || version > kCaseFormatVersion) {
        throw InputError("this version of hllcheck reads versions 1 to " +
                         std::to_string(kCaseFormatVersion) + " of the case format, not version " +
                         std::to_string(version));
      }
    } else if (take("id:")) {
      file.id = printable(trimmed(rest_));
    } else if (take("circumstances:")) {
      circumstances(file.content.circumstances);
    } else if (take("aspect:")) {
      file.aspect = printable(trimmed(rest_));
    } else if (take("drawn from seed: ")) {
      file.seed = number();
    } else if (take("stored count: ")) {
      file.stored_count = number();
    } else if (take("precision: ")) {
      const std::uint64_t precision = number();
      if (precision < kLowestPrecision || precision > kHighestPrecision) {
        throw InputError("the precision must be from " + std::to_string(kLowestPrecision) + " to " +
                         std::to_string(kHighestPrecision));
      }
      file.precision = static_cast<unsigned>(precision);
    } else if (take("profile:")) {
      file.profile = trimmed(rest_);
      if (file.profile != kGenericProfile && hll::find_profile(file.profile) == nullptr) {
        throw InputError("there is no profile named " + quote(abridged(file.profile, 40)) +
                         ". The help for --profile lists the valid names");
      }
    }
  }

 private:
  void circumstances(Circumstances& all) {
    for (const std::string_view written : split_at(rest_, " \t,")) {
      const std::string word = lower_case(written);
      const std::optional<Circumstance> one = circumstance_named(word);
      if (!one) {
        throw InputError(
            "there is no circumstance named " + quote(abridged(word, 40)) +
            ". For the valid names, run the conform command with --list and --only circumstances");
      }
      if (const std::optional<Circumstance> other = conflict_of(*one, all)) {
        throw InputError("the circumstances " + names_of({*other}) + " and " + word +
                         " cannot be combined");
      }
      all.add(*one);
    }
  }

  [[nodiscard]] bool at_quote() const { return rest_.starts_with('"') || rest_.starts_with('\''); }

  [[noreturn]] void expected(const std::string& what) const {
    throw InputError("expected " + what + ", but found " +
                     (rest_.empty() ? "the end of the line" : quote(abridged(rest_, 24))));
  }

  bool take(std::string_view word) { return take_prefix(rest_, word); }

  void require(std::string_view word) {
    if (!take(word)) {
      expected(quote(word));
    }
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) {
      expected("a whole number below 2^64");
    }
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  // Quotes and odd characters here are far more often damage, such as an editor's curly quotes or
  // no-break spaces, than part of a key.
  Argument bare_word() {
    const std::string word(rest_.substr(0, rest_.find_first_of(kBlanks)));
    if (std::ranges::any_of(word, [](char c) {
          return c < '!' || c > '~' || c == '"' || c == '\'' || c == '\\';
        })) {
      throw InputError(quote(abridged(word, 40)) +
                       " must be in straight double quotes, because it contains a quote, a "
                       "backslash or a character that is not printable ASCII");
    }
    rest_.remove_prefix(word.size());
    return word;
  }

  Argument expression() {
    Argument argument;
    do {
      if (take("number(")) {
        argument.series = range();
        require(")");
      } else if (take("element(")) {
        argument.series = element_series();
      } else {
        argument.pieces.push_back(piece());
      }
    } while (!argument.series && take("+"));
    if (!rest_.empty() && kBlanks.find(rest_.front()) == std::string_view::npos) {
      expected("a space after the argument");
    }
    return argument;
  }

  Piece piece() {
    const bool is_hex = rest_.starts_with("x'") && take("x");
    if (!at_quote()) {
      expected(R"("text", x'hex', number(...) or element(...))");
    }
    std::optional<std::string> bytes = take_quoted(rest_);
    if (!bytes) {
      throw InputError("a closing quote is missing");
    }
    if (is_hex) {
      bytes = from_hex(*bytes);
    }
    if (!bytes) {
      throw InputError("x'...' must contain only hex digits, two for each byte");
    }
    return {std::move(*bytes), take("*") ? number() : 1};
  }

  Series range() {
    const std::uint64_t first = number();
    return {first, take("..") ? number() : first};
  }

  Series element_series() {
    Series series = range();
    require(",");
    rest_ = trimmed(rest_);
    const std::uint64_t rank = number();
    require(")");
    if (std::max(series.first, series.last) >= hll::kRegisterCount || rank < 1 ||
        rank > hll::kMaxRank) {
      throw InputError("element(...) needs an index of 0 to 16383 and a rank of 1 to 51");
    }
    series.rank = static_cast<std::uint8_t>(rank);
    return series;
  }

  std::string_view rest_;
};

void check_size(Extent extent) {
  if (extent.bytes > kLargestCase.bytes || extent.arguments > kLargestCase.arguments) {
    throw InputError(
        "the case is too large when its repeats and ranges are expanded. The limits are " +
        std::to_string(kLargestCase.bytes >> 20) + " MiB and " +
        counted(kLargestCase.arguments, "argument"));
  }
}

void check_name(const Argument& first) {
  if (extent_of(first).bytes > 1000) {
    throw InputError(
        "a line must start with a command name, but the first word is longer than 1,000 bytes");
  }
  const std::string name = first.bytes();
  const auto is_letter = [](char c) { return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z'); };
  const auto fits = [&](char c) { return is_letter(c) || contains("0123456789_.-", c); };
  if (first.series || name.empty() || !is_letter(name[0]) || !std::ranges::all_of(name, fits)) {
    throw InputError("a line must start with a command name, not " + quote(abridged(name, 40)));
  }
  if (const auto reason = why_forbidden(name)) {
    throw InputError("a case cannot contain " + upper_case(name) + ", because " +
                     std::string(*reason));
  }
}

}  // namespace

CaseFile read_case(std::string_view text, std::string_view origin) {
  CaseFile file;
  Extent extent;
  read_lines(text, origin, [&](std::string_view line) {
    if (line.starts_with('#')) {
      return LineReader(line).note(file);
    }
    Step step = LineReader(line).step();
    check_size(extent += extent_of(step));
    check_name(step[0]);
    file.content.add(std::move(step));
  });
  if (file.content.steps.empty()) {
    throw InputError(std::string(origin) + " contains no commands");
  }
  return file;
}

Case parse_steps(std::string text) {
  std::ranges::replace(text, ';', '\n');
  return read_case(text, "a built-in case").content;
}

}  // namespace hllcheck::harness
