#include <algorithm>
#include <cmath>

#include "harness/generate/law_steps.hpp"
#include "harness/run/probes.hpp"

namespace hllcheck::harness {
namespace {

// The root mean square, over a few sets of this size.
std::optional<double> relative_error_at(Target& target, std::uint64_t size, Duration timeout) {
  constexpr int kSets = 16;
  double squares = 0;
  for (int set = 0; set < kSets; ++set) {
    Case whole;
    add_range(whole, "k", {"set" + std::to_string(set) + ":", 1, size});
    whole.add({"PFCOUNT", "k"});
    const std::optional<std::vector<hll::Reply>> replies = replies_to(target, whole, timeout);
    if (!replies) {
      return std::nullopt;
    }
    squares +=
        std::pow(static_cast<double>(replies->back().number) / static_cast<double>(size) - 1, 2);
  }
  return std::sqrt(squares / kSets);
}

// With registers alone, the error is below a third of the standard error only twice in a million
// tries. At the smallest sizes, rounding may hide a more exact form, so the search ends only at a
// second miss.
void find_exact_range(Target& target, LawTerms& terms, Duration timeout) {
  // With few registers, a list of a fixed length may hold many times as many elements.
  const std::uint64_t largest = std::max<std::uint64_t>(2 * terms.registers(), 4096);
  int misses = 0;
  for (std::uint64_t size = terms.least_telling_size(); size <= largest && misses < 2; size *= 2) {
    const std::optional<double> error = relative_error_at(target, size, timeout);
    if (!error) {
      return;  // the laws will find the same bug, and report it
    }
    if (*error < terms.standard_error(size) / 3) {
      terms.exact_up_to = size;
      terms.fine_error = std::max(terms.fine_error, *error);
    } else {
      ++misses;
    }
  }
}

}  // namespace

std::optional<std::vector<hll::Reply>> replies_to(Target& target, const Case& source,
                                                  Duration timeout) {
  throw_if_interrupted();
  if (target.reason_to_skip(make_plan(source, false))) {
    return std::nullopt;
  }
  Transcript transcript = target.run_for_set_up(source, false, timeout);
  const bool is_refused = std::ranges::any_of(
      transcript.replies, [](const hll::Reply& reply) { return reply.is_error(); });
  return transcript.failure || is_refused ? std::nullopt
                                          : std::optional(std::move(transcript.replies));
}

Subject judged_by_laws(std::unique_ptr<Target> target, unsigned precision, Duration timeout) {
  const Features& features = target->facts().features;
  LawTerms terms{precision, features.has(Feature::history), features.has(Feature::union_count)};
  terms.is_library = !features.has(Feature::keyspace);
  find_exact_range(*target, terms, timeout);
  std::string role = target->facts().role();
  return {.target = std::move(target), .role = std::move(role), .laws = terms};
}

}  // namespace hllcheck::harness
