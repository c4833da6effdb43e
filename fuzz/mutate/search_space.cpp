#include "fuzz/mutate/search_space.hpp"

#include "harness/base/errors.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/indirect.hpp"

namespace hllcheck::fuzz {
namespace {

// In seconds. No key may expire while a case runs.
constexpr std::string_view kLongLife = "100000";

struct RecentCase {
  const SearchSpace* space = nullptr;
  std::string text;
  std::shared_ptr<const Case> whole;
};

thread_local RecentCase last_written;
// An engine splices several children in a row with the same input.
thread_local RecentCase last_read;

bool is_short_number(const Argument& argument, std::size_t most_digits) {
  const std::string digits = extent_of(argument).bytes <= most_digits ? argument.bytes() : "";
  return !digits.empty() && digits.find_first_not_of("0123456789") == std::string::npos &&
         (digits[0] != '0' || digits.size() == 1);
}

}  // namespace

bool is_fuzzable(const Step& step) {
  const auto named = [&](std::string_view name) { return is_word(step[0], name); };
  if (named("PFADD") || named("PFCOUNT") || named("PFMERGE") || named("PFDEBUG")) {
    return true;
  }
  if (std::ranges::any_of(step, [](const Argument& one) { return one.series.has_value(); })) {
    return false;
  }
  if (step.size() == 4) {
    return (named("COPY") && is_word(step[3], "REPLACE")) ||
           (named("SETRANGE") && is_short_number(step[2], 5)) ||
           (named("CONFIG") && is_word(step[1], "SET") &&
            is_word(step[2], "hll-sparse-max-bytes") && is_short_number(step[3], 10));
  }
  if (step.size() == 3) {  // versions differ on renaming a key to itself, which is not our subject
    return named("SET") || named("APPEND") || named("SADD") ||
           (named("RENAME") && step[1] != step[2]) ||
           (named("EXPIRE") && is_word(step[2], kLongLife));
  }
  return step.size() == 2 && (named("DEL") || named("GET") || named("PERSIST"));
}

bool SearchSpace::admits(const Case& whole) const {
  const Extent extent = extent_of(whole);
  return !whole.steps.empty() && whole.steps.size() <= most_steps &&
         extent.bytes <= kLargestInput.bytes && extent.arguments <= kLargestInput.arguments &&
         std::ranges::all_of(whole.steps, is_fuzzable);
}

std::string SearchSpace::write(Case whole) const {
  std::string text = to_text(whole);
  last_written = {this, text, std::make_shared<const Case>(std::move(whole))};
  return text;
}

std::shared_ptr<const Case> SearchSpace::read(std::string_view input) const {
  for (const RecentCase* recent : {&last_written, &last_read}) {
    if (recent->space == this && recent->text == input) {
      return recent->whole;
    }
  }
  try {
    Case whole = read_case(input, "input").content;
    const bool is_admitted = has_indirect_steps(whole) ? admits(direct_form(whole)) : admits(whole);
    last_read = {this, std::string(input),
                 is_admitted ? std::make_shared<const Case>(std::move(whole)) : nullptr};
    return last_read.whole;
  } catch (const InputError&) {
    return nullptr;
  }
}

}  // namespace hllcheck::fuzz
