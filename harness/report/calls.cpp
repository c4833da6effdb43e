#include "harness/report/calls.hpp"

#include <fmt/format.h>

#include <map>

#include "harness/case/case_file.hpp"
#include "harness/judge/element_set.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kMostArgumentsShown = 3;

bool is_command(const Step& step, std::string_view name) {
  return step.size() >= 2 && hll::same_word(step[0].bytes(), name);
}

std::string bytes_text(std::string_view bytes) {
  constexpr std::size_t kLongest = 24;
  return bytes.size() <= kLongest ? quote(bytes)
                                  : fmt::format("{}... ({})", quote(bytes.substr(0, kLongest / 2)),
                                                counted(bytes.size(), "byte"));
}

std::string elements_text(const Argument& argument) {
  const std::optional<Series>& series = argument.series;
  if (!series || series->rank != 0) {
    return series ? to_text(argument) : bytes_text(argument.bytes());
  }
  const auto element = [&](std::uint64_t number) {
    return bytes_text(argument.bytes() + std::to_string(number));
  };
  return element(series->first) + (series->span() == 0 ? "" : " to " + element(series->last));
}

std::string some_of(std::vector<std::string> items, std::uint64_t all) {
  items.resize(std::min(items.size(), kMostArgumentsShown));
  return joined(items, ", ") +
         (all > items.size() ? " and " + grouped(all - items.size()) + " more" : "");
}

std::string hashes_text(std::span<const Argument> arguments) {
  const std::vector<std::uint64_t> hashes = hashes_in(mapped(arguments, &Argument::bytes));
  const auto first = std::span(hashes).first(std::min<std::size_t>(hashes.size(), 2));
  return some_of(mapped(first, [](std::uint64_t hash) { return fmt::format("{:#018x}", hash); }),
                 hashes.size());
}

std::string call_text(const Step& step) {
  if (step.size() < 2) {
    return to_text(step);
  }
  const std::string key = to_text(step[1]);
  const std::span<const Argument> rest = std::span(step).subspan(2);
  const std::string others =
      joined(mapped(rest, [](const Argument& one) { return to_text(one); }), ", ");
  const auto call = [&](const char* name, const std::string& more) {
    return fmt::format("{}({}{}{})", name, key, more.empty() ? "" : ", ", more);
  };
  if (is_command(step, "PFADD")) {
    return call("add",
                rest.empty() ? "nothing" : some_of(mapped(rest, elements_text), rest.size()));
  }
  if (is_command(step, kAddHash)) {
    return call("add_hash", hashes_text(rest));
  }
  if (is_command(step, "PFMERGE")) {
    return call("merge", rest.empty() ? "nothing" : others);
  }
  if (is_command(step, "PFCOUNT")) {
    return call(rest.empty() ? "count" : "count_union", others);
  }
  if (rest.empty()) {
    return is_command(step, "GET") ? call("dump", "") : to_text(step);
  }
  if (is_command(step, "COPY")) {
    return fmt::format("{} = load(dump({}))", to_text(rest[0]), key);
  }
  if (is_command(step, "SET")) {
    return fmt::format("{} = load({})", key, bytes_text(rest[0].bytes()));
  }
  return is_command(step, kNewSketch) ? fmt::format("{} = new_with({})", key, others)
                                      : to_text(step);
}

// Follows what goes into each sketch.
class TrueSets {
 public:
  explicit TrueSets(const Plan& plan) : numbers_(plan) {}

  /// Gives the size of the set that the command changes or counts.
  std::string take(const hll::Command& command) {
    const auto is = [&](std::string_view name) { return hll::same_word(command[0], name); };
    if (command.size() < 2) {
      return "";
    }
    const std::span<const std::string> rest = std::span(command).subspan(2);
    Contents counted_only = is("PFCOUNT") ? sets_[command[1]] : Contents();
    Contents& set = is("PFCOUNT") ? counted_only : sets_[command[1]];
    if (is(kNewSketch) || is("SET")) {
      set = {.is_unknown = is("SET")};
      return "";
    }
    if (is("COPY") && !rest.empty()) {
      sets_[rest[0]] = set;
    }
    for (const std::uint64_t hash : hashes_in(is(kAddHash) ? rest : rest.first(0))) {
      set.elements.insert(numbers_.of_raw_hash(hash));
      set.has_hashes = true;
    }
    for (const std::string& word : rest) {
      if (is("PFADD")) {
        set.elements.insert(numbers_.of(word));
      } else if (is("PFMERGE") || is("PFCOUNT")) {
        const Contents other = sets_[word];
        set.elements.insert_all(other.elements);
        set.has_hashes |= other.has_hashes;
        set.is_unknown |= other.is_unknown;
      }
    }
    const std::uint64_t size = set.elements.size();
    const std::string hashes = size == 1 ? "1 hash" : grouped(size) + " hashes";
    return set.is_unknown ? "" : (set.has_hashes ? hashes : counted(size, "element"));
  }

 private:
  struct Contents {
    ElementSet elements;
    bool has_hashes = false;
    bool is_unknown = false;
  };

  ElementNumbers numbers_;
  std::map<std::string, Contents> sets_;
};

// Makes `step` do what `next` does too, if that only adds more of the same to the same sketch.
bool absorbs(Step& step, const Step& next) {
  if (step.size() < 3 || next.size() != 3 || step[0] != next[0] || step[1] != next[1]) {
    return false;
  }
  if (is_command(step, kAddHash)) {
    step.push_back(next[2]);
    return true;
  }
  std::optional<Series>& series = step.back().series;
  const std::optional<Series>& more = next[2].series;
  const bool goes_on = is_command(step, "PFADD") && series && more && series->rank == more->rank &&
                       step.back().pieces == next[2].pieces &&
                       more->first == series->at(series->span() + 1) &&
                       more->last == series->at(series->span() + 1 + more->span());
  if (goes_on) {
    series->last = more->last;
  }
  return goes_on;
}

}  // namespace

std::vector<SketchCall> calls_of(const Case& source) {
  std::vector<SketchCall> calls =
      mapped(source.steps, [](const Step& step) { return SketchCall{call_text(step)}; });
  const Plan plan = make_plan(source, false);
  TrueSets sets(plan);
  for (const Exchange& exchange : plan.exchanges) {
    calls.at(exchange.step).size = sets.take(exchange.command);
  }
  return calls;
}

std::string calls_text(const Case& source, std::size_t failing_step) {
  constexpr std::size_t kLinesAtEachEnd = 12;
  const std::vector<SketchCall> calls = calls_of(source);
  struct Line {
    std::string number;
    SketchCall call;
    bool fails = false;
  };
  std::vector<Line> lines;
  for (std::size_t first = 0, last = 0; first < calls.size(); first = ++last) {
    Step step = source.steps[first];
    while (last != failing_step && last + 1 < calls.size() &&
           absorbs(step, source.steps[last + 1])) {
      ++last;
    }
    lines.push_back(
        {first == last ? fmt::format("{}.", first + 1) : fmt::format("{}-{}.", first + 1, last + 1),
         {call_text(step), calls[last].size},
         last == failing_step});
  }
  const auto failing =
      static_cast<std::size_t>(std::ranges::find_if(lines, &Line::fails) - lines.begin());
  if (failing > 2 * kLinesAtEachEnd + 1) {
    const auto from = lines.begin() + kLinesAtEachEnd;
    *from = {"", {"... (shortened; --out and --json save the complete case)"}};
    lines.erase(from + 1, lines.begin() + static_cast<std::ptrdiff_t>(failing - kLinesAtEachEnd));
  }
  std::size_t number_width = 0;
  std::size_t call_width = 0;
  for (const Line& line : lines) {
    number_width = std::max(number_width, line.number.size());
    call_width = std::max(call_width, line.call.size.empty() ? 0 : line.call.text.size());
  }
  std::string text;
  for (const auto& [number, call, fails] : lines) {
    text += fmt::format("{:2} {:>{}} ", fails ? "->" : "", number, number_width);
    text += call.size.empty() ? call.text
                              : fmt::format("{:{}}  # {}", call.text, call_width, call.size);
    text += '\n';
  }
  return text;
}

}  // namespace hllcheck::harness
