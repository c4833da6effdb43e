#include <cstring>
#include <utility>

#include "harness/case/case_file.hpp"
#include "hll/header.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kLongestPeriod = 4;
constexpr std::size_t kShortestRepetition = 12;

bool is_plain_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; });
}

bool needs_no_quotes(std::string_view bytes) {
  return !bytes.empty() && is_plain_text(bytes) &&
         bytes.find_first_of(" \"'\\(#") == std::string_view::npos;
}

void append_text(std::string& text, const Piece& piece) {
  if (is_plain_text(piece.bytes)) {
    text += quote(piece.bytes);
  } else {
    text.append("x'").append(to_hex(piece.bytes)) += '\'';
  }
  if (piece.repeat != 1) {
    text.append("*").append(std::to_string(piece.repeat));
  }
}

void append_text(std::string& text, const Series& series) {
  text.append(series.rank == 0 ? "number(" : "element(").append(std::to_string(series.first));
  if (series.rank == 0 || series.span() > 0) {
    text.append("..").append(std::to_string(series.last));
  }
  if (series.rank != 0) {
    text.append(",").append(std::to_string(series.rank));
  }
  text += ')';
}

void append_text(std::string& text, const Argument& argument) {
  const std::vector<Piece>& pieces = argument.pieces;
  if (argument.is_literal() && needs_no_quotes(pieces[0].bytes)) {
    text += pieces[0].bytes;
    return;
  }
  for (const Piece& piece : pieces) {
    append_text(text, piece);
    text += argument.series || &piece != &pieces.back() ? "+" : "";
  }
  if (argument.series) {
    append_text(text, *argument.series);
  } else if (pieces.empty()) {
    text += "\"\"";
  }
}

void append_text(std::string& text, const Step& step) {
  for (const Argument& argument : step) {
    text += &argument == step.data() ? "" : " ";
    append_text(text, argument);
  }
}

// A quick test: a long enough repetition of up to four bytes has a period of three or of four.
std::size_t length_before_repetition(std::string_view bytes) {
  constexpr std::size_t kCompared = kShortestRepetition - kLongestPeriod;
  constexpr std::size_t kStride = kCompared / 2;
  const auto repeats = [&](std::size_t at, std::size_t length) {
    const char* here = &bytes[at];
    return std::memcmp(here, here + 3, length) == 0 || std::memcmp(here, here + 4, length) == 0;
  };
  for (std::size_t at = 0; at + kShortestRepetition <= bytes.size(); ++at) {
    // The bytes that are compared at this offset and at the next few all include this stride, so
    // one mismatch in it rules them all out.
    if (at % kStride == 0 && !repeats(at + kStride, kStride)) {
      at += kStride - 1;
    } else if (repeats(at, kCompared)) {
      return at;
    }
  }
  return bytes.size();
}

// The repetition at the front of `bytes` that covers the most.
Piece longest_repetition(std::string_view bytes) {
  std::size_t best_period = 1;
  std::size_t best_length = 0;
  for (std::size_t period = 1; period <= kLongestPeriod && period <= bytes.size(); ++period) {
    std::size_t length = period;
    while (length < bytes.size() && bytes[length] == bytes[length - period]) {
      ++length;
    }
    length -= length % period;
    if (length > best_length) {
      best_period = period;
      best_length = length;
    }
  }
  return {std::string(bytes.substr(0, best_period)), best_length / best_period};
}

}  // namespace

std::vector<Piece> fold(std::string_view bytes) {
  std::vector<Piece> pieces;
  if (bytes.starts_with(hll::kMagic) && bytes.size() > hll::kHeaderSize) {
    pieces.push_back({std::string(bytes.substr(0, hll::kHeaderSize))});
    bytes = hll::body_of(bytes);
  }
  std::string literal;
  while (!bytes.empty()) {
    const std::size_t unrepeated = length_before_repetition(bytes);
    literal += bytes.substr(0, unrepeated);
    bytes.remove_prefix(unrepeated);
    if (bytes.empty()) {
      break;
    }
    Piece repetition = longest_repetition(bytes);
    const std::size_t length = repetition.bytes.size() * repetition.repeat;
    if (length < kShortestRepetition) {
      literal += bytes.front();
      bytes.remove_prefix(1);
      continue;
    }
    if (!literal.empty()) {
      pieces.push_back({std::exchange(literal, {})});
    }
    pieces.push_back(std::move(repetition));
    bytes.remove_prefix(length);
  }
  if (!literal.empty() || pieces.empty()) {
    pieces.push_back({std::move(literal)});
  }
  return pieces;
}

std::string to_text(const Argument& argument) {
  std::string text;
  append_text(text, argument);
  return text;
}

std::string to_text(const Step& step) {
  std::string line;
  append_text(line, step);
  return line;
}

std::string to_text(const Case& whole) {
  std::string text =
      whole.circumstances.empty() ? "" : "# circumstances: " + names_of(whole.circumstances) + "\n";
  for (const Step& step : whole.steps) {
    append_text(text, step);
    text += '\n';
  }
  return text;
}

std::string to_text(const CaseFile& file) {
  const std::uint64_t version = file.content.circumstances.empty() ? 1 : kCaseFormatVersion;
  std::string text = "# hllcheck case " + std::to_string(version) + "\n";
  text += file.id.empty() ? "" : "# id: " + file.id + "\n";
  text += file.profile.empty() ? "" : "# profile: " + file.profile + "\n";
  text += file.precision ? "# precision: " + std::to_string(*file.precision) + "\n" : "";
  text += file.aspect.empty() ? "" : "# aspect: " + file.aspect + "\n";
  text += file.seed ? "# drawn from seed: " + std::to_string(*file.seed) + "\n" : "";
  text += file.stored_count ? "# stored count: " + std::to_string(*file.stored_count) + "\n" : "";
  return text + to_text(file.content);
}

std::string to_redis_cli_script(const Case& whole) {
  std::string script;
  for (const Step& step : whole.steps) {
    hll::Command words = expand(step);
    for (std::string& word : words) {
      word = needs_no_quotes(word) ? word : quote(word);
    }
    script += joined(words, " ") + "\n";
  }
  return script;
}

}  // namespace hllcheck::harness
