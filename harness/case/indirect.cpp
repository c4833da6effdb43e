#include "harness/case/indirect.hpp"

#include <utility>

#include "harness/base/crc64.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::harness {
namespace {

// A string's type, and the mark of a length in four bytes, high ones first.
constexpr std::string_view kPayloadStart{"\x00\x80", 2};
constexpr std::string_view kOldFormatVersion{"\x06\x00", 2};
constexpr std::size_t kLengthSize = 4;
constexpr std::size_t kChecksumSize = 8;

bool is_script_call(const Step& step) {
  return step.size() > 3 && is_word(step[0], "EVAL") && is_word(step[1], kForwardingScript) &&
         is_word(step[2], kNoScriptKeys);
}

std::optional<std::string> value_restored_after(const Step& previous, const Step& step) {
  const bool fits = step.size() == 4 && is_word(step[0], "RESTORE") && is_word(step[2], "0") &&
                    !step[3].series && previous == Step{"DEL", step[1]};
  return fits ? restored_value(step[3].bytes()) : std::nullopt;
}

}  // namespace

std::string restore_payload(std::string_view value) {
  std::string payload(kPayloadStart);
  for (std::size_t byte = kLengthSize; byte-- > 0;) {
    payload += static_cast<char>(value.size() >> (8 * byte));
  }
  return with_checksum(payload.append(value).append(kOldFormatVersion));
}

std::optional<std::string> restored_value(std::string_view payload) {
  constexpr std::size_t kBefore = kPayloadStart.size() + kLengthSize;
  constexpr std::size_t kAround = kBefore + kOldFormatVersion.size() + kChecksumSize;
  if (payload.size() < kAround) {
    return std::nullopt;
  }
  const std::string_view value = payload.substr(kBefore, payload.size() - kAround);
  return restore_payload(value) == payload ? std::optional(std::string(value)) : std::nullopt;
}

Case through_restore(const Step& set) {
  return {{Step{"DEL", set[1]}, Step{"RESTORE", set[1], "0", restore_payload(set[2].bytes())}}};
}

Step through_script(const Step& step) {
  Step call{"EVAL", std::string(kForwardingScript), std::string(kNoScriptKeys)};
  extend(call, step);
  return call;
}

bool has_indirect_steps(const Case& whole) {
  return std::ranges::any_of(whole.steps, [](const Step& step) {
    return is_word(step[0], "EVAL") || is_word(step[0], "RESTORE") || is_word(step[0], "MULTI");
  });
}

Case direct_form(Case whole) {
  if (!has_indirect_steps(whole)) {
    return whole;
  }
  std::vector<Step> steps;
  std::optional<std::ptrdiff_t> open_transaction;
  for (Step& step : whole.steps) {
    if (is_script_call(step)) {
      steps.emplace_back(step.begin() + 3, step.end());
    } else if (const auto value =
                   steps.empty() ? std::nullopt : value_restored_after(steps.back(), step)) {
      steps.back() = {"SET", step[1], Argument(fold(*value))};
    } else if (open_transaction && step == Step{"EXEC"}) {
      steps.erase(steps.begin() + *std::exchange(open_transaction, std::nullopt));
    } else {
      if (!open_transaction && step == Step{"MULTI"}) {
        open_transaction = std::ssize(steps);
      }
      steps.push_back(std::move(step));
    }
  }
  return {std::move(steps)};
}

}  // namespace hllcheck::harness
