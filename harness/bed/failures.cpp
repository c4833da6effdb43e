#include "harness/bed/failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/judge/judge.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck {

Duration patience_for(Exchanges exchanges, Duration usual) {
  std::size_t slowest = 1;
  for (const Exchange& exchange : exchanges) {
    std::size_t bytes = 0;
    for (const std::string& word : exchange.command) {
      bytes += word.size();
    }
    const bool self_test = hll::same_word(exchange.command[0], "PFSELFTEST");
    slowest =
        std::max(slowest, (self_test ? 12 : 1) + exchange.command.size() / 8192 + (bytes >> 23U));
  }
  return usual * static_cast<Duration::rep>(slowest);
}

Mismatch::Mismatch(const Failure& how, const HostSource* whose)
    : signature(signature_of(how)),
      expected("one reply"),
      actual(how.detail),
      evidence{.signal = how.signal, .log = how.log},
      failure(how),
      blamed(whose) {
  if (const std::string error = sanitizer_summary(how.log); !error.empty()) {
    actual += ": " + error;
  }
}

Failure failure_of(const Connection& connection, Connection::Outcome outcome, Duration patience) {
  if (outcome == Connection::Outcome::broken) {
    return {Failure::Type::broken_reply, "breaks the protocol: " + connection.problem()};
  }
  if (outcome == Connection::Outcome::timed_out) {
    return {Failure::Type::hang, fmt::format("gives no reply within {:g} seconds",
                                             static_cast<double>(patience.count()) / 1000)};
  }
  return {Failure::Type::disconnect, "closes the connection"};
}

Failure undefined_behaviour_in(std::string_view report) {
  const auto after_words = [&](std::string_view words, const char* until) {
    const std::size_t at = report.find(words);
    const std::string_view rest =
        at == std::string_view::npos ? "unknown" : report.substr(at + words.size());
    return printable(rest.substr(0, rest.find_first_of(until)));
  };
  return {.type = Failure::Type::undefined_behaviour,
          .detail = "has undefined behaviour: " + after_words("runtime error: ", "\n"),
          .log = log_excerpt(report),
          .check = after_words("UndefinedBehaviorSanitizer: ", " \n")};
}

}  // namespace hllcheck
