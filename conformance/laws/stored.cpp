// Whether the sketches that one version stored still mean the same to another.
#include <fmt/format.h>

#include "conformance/laws/id_shapes.hpp"
#include "conformance/laws/laws.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

struct StoredSet {
  /// The steps that add its elements to the sketch k.
  Case adding;
  /// The steps that make k, if those do not do so alone.
  Case making;
};

template <typename Element>
StoredSet set_of(std::size_t count, Element element_at) {
  Step step{"PFADD", "k"};
  for (std::size_t number = 0; number < count; ++number) {
    step.emplace_back(element_at(number));
  }
  return {{{std::move(step)}}};
}

StoredSet range_of(std::uint64_t size, const std::string& prefix = kProbedPrefix) {
  StoredSet set;
  add_range(set.adding, "k", {prefix, 1, size});
  return set;
}

// A hash may change for only some elements: by their length, their high bytes, or what they look
// like as text. Each kind has a small set of its own, in which one changed element shows.
std::vector<StoredSet> sets_of_each_kind(Random& random) {
  constexpr std::size_t kElements = 100;
  std::vector<StoredSet> sets;
  for (const IdShape& shape : id_shapes()) {
    shape.append(sets.emplace_back(range_of(0)).adding.steps[0], 100, 100 + kElements);
  }
  for (const std::string word : {"Zo\xc3\xab ", "e\xcc\x81", "\xe6\x9d\xb1\xe4\xba\xac",
                                 "\xf0\x9f\x99\x82", " Padded\t", "00", "-", "1.", "0x"}) {
    sets.push_back(range_of(kElements, word));
  }
  sets.push_back(set_of(1, [](std::size_t /*number*/) { return std::string(); }));
  for (const std::size_t step : {1U, 67U}) {
    sets.push_back(
        set_of(kElements, [&](std::size_t n) { return std::string(1 + n * step, 'x'); }));
    sets.push_back(set_of(kElements, [&](std::size_t n) { return random.bytes(1 + n * step); }));
  }
  for (std::size_t length = 1; length <= 32; ++length) {
    sets.push_back(set_of(20, [&](std::size_t /*number*/) { return random.bytes(length); }));
  }
  return sets;
}

std::vector<StoredSet> sets_to_store(const CheckContext& context) {
  Random random(context.options().seed);
  const std::uint64_t registers = context.terms().registers();
  std::vector<StoredSet> sets{range_of(1), range_of(0), range_of(20)};
  extend(sets, sets_of_each_kind(random));
  for (const std::uint64_t change : context.state().changes) {
    extend(sets, {range_of(change * 3 / 4), range_of(change - 1), range_of(change),
                  range_of(change + 1)});
  }
  for (const std::uint64_t size : {registers / 16, registers / 2, 3 * registers}) {
    sets.push_back(range_of(size));
    StoredSet& merged = sets.emplace_back(range_of(size));
    add_range(merged.making, "source", {kProbedPrefix, 1, size});
    merged.making.add({"PFMERGE", "k", "source"});
  }
  sets.push_back(range_of(1 << 18));
  for (unsigned precision = kLeastPrecisionTried; precision <= 18; ++precision) {
    for (const std::uint64_t size :
         {std::uint64_t{5}, std::uint64_t{1} << std::min(precision, 16U)}) {
      StoredSet& other = sets.emplace_back(range_of(size));
      other.making.add(new_sketch("k", precision));
      other.making.add_all(other.adding);
    }
  }
  // A run of zeros, wherever it lies, is a high rank to some library.
  Hashes hashes;
  for (int start = 0; start < 64; ++start) {
    hashes.push_back(random.bits() & ~std::rotl(std::uint64_t{0xffffffffff}, start));
  }
  for (const std::uint64_t others : {std::uint64_t{0}, 3 * registers}) {
    add_hashes(sets.emplace_back(range_of(others)).adding, "k", hashes);
  }
  return sets;
}

/// Nothing if the base refuses a step or lacks it. If it crashes or hangs, that is a gap: without
/// the sanitizers it may well have stored such a sketch.
std::optional<std::vector<hll::Reply>> replies_of_base(CheckContext& context, Target& base,
                                                       const Case& source) {
  throw_if_interrupted();
  const Plan plan = make_plan(source, false);
  if (base.reason_to_skip(plan)) {
    return std::nullopt;
  }
  Transcript transcript = base.run(plan, plan.exchanges.size(), {false, context.options().timeout});
  if (transcript.failure) {
    context.record().skip_reason = {
        SkipReason::Type::refused,
        "on some of the test sketches, the version that stores them " + transcript.failure->detail};
    if (transcript.failure->type == Failure::Type::hang) {
      throw_error_for(*context.record().skip_reason);
    }
  }
  return transcript.failure || std::ranges::any_of(transcript.replies, &hll::Reply::is_error)
             ? std::nullopt
             : std::optional(std::move(transcript.replies));
}

/// A case that loads the set as the base stored it, and the base's own counts in that case.
struct StoredCase {
  Case whole;
  std::vector<std::int64_t> base_counts;
};

// The elements are added again at once, and once more after the sketch has left its small form,
// since a list may be converted wrongly. Nothing if the base cannot store and load this set itself.
std::optional<StoredCase> stored_case(CheckContext& context, Target& base, const StoredSet& set,
                                      bool adds_again) {
  Case storing = set.making.steps.empty() ? set.adding : set.making;
  storing.add({"GET", "k"});
  const auto stored = replies_of_base(context, base, storing);
  if (!stored) {
    return std::nullopt;
  }
  const Step count{"PFCOUNT", "k"};
  StoredCase loading{{{Step{"SET", "k", stored->back().text}, count}}};
  if (adds_again) {
    loading.whole.add_all(set.adding);
    loading.whole.add(count);
  }
  if (adds_again && elements_in(set.adding) < 1000) {
    const LawTerms& terms = context.terms();
    add_range(loading.whole, "k",
              {"other", 1, std::min(terms.largest_small_set(), terms.registers())});
    loading.whole.add(count);
    loading.whole.add_all(set.adding);
    loading.whole.add(count);
  }
  const auto replies = replies_of_base(context, base, loading.whole);
  if (!replies || !context.admits(loading.whole)) {
    return std::nullopt;
  }
  loading.base_counts = counts_in(loading.whole, *replies);
  return loading;
}

/// Each count in the case, with its step.
std::vector<std::pair<std::size_t, hll::Reply>> counts_on_target(CheckContext& context,
                                                                 const Case& whole) {
  const JudgedCase judged = run_under_laws(context, whole);
  const std::vector<hll::Reply>& replies = judged.trial.executions[0].transcript.replies;
  std::vector<std::pair<std::size_t, hll::Reply>> counts;
  for (std::size_t at = 0; at < replies.size(); ++at) {
    if (is_word(whole.steps[at][0], "PFCOUNT")) {
      counts.emplace_back(at, replies[at]);
    }
  }
  return counts;
}

void require_stored_count(CheckContext& context, const Case& whole, std::int64_t stored) {
  for (const auto& [step, count] : counts_on_target(context, whole)) {
    ++context.record().comparisons;
    if (count.is_error() || count.number != stored) {
      fail_under_laws(
          context, whole,
          fmt::format("a count of {}, as in the version that stored the sketch", stored),
          count.is_error() ? refusal_text(count) : fmt::format("a count of {}", count.number),
          static_cast<std::uint64_t>(stored));
    }
  }
}

// The counts come in pairs, with the same elements added between. A bug that gives the base the
// very same counts is not the upgrade's, and a sketch that is refused is left to the other check.
void require_same_elements(CheckContext& context, Case whole,
                           std::span<const std::int64_t> base_counts) {
  const auto counts = counts_on_target(context, whole);
  for (std::size_t at = 0; at + 1 < counts.size(); at += 2) {
    const auto& [first_step, before] = counts[at];
    const auto& [step, after] = counts[at + 1];
    context.record().comparisons += before.is_error() ? 0U : 1U;
    if (before.is_error() || (!base_counts.empty() && base_counts[at + 1] == after.number)) {
      continue;
    }
    if (after != before &&
        (after.is_error() || !context.terms().allows_leaving_list(before.number, after.number))) {
      whole.steps.resize(step + 1);
      fail_under_laws(
          context, std::move(whole),
          fmt::format("a count of {}, as at step {}, because the stored sketch already contains "
                      "these elements",
                      before.number, first_step + 1),
          after.is_error() ? refusal_text(after) : fmt::format("a count of {}", after.number));
    }
  }
}

void check_each_stored_set(CheckContext& context, bool adds_again) {
  const Target* stored_by = context.state().base;
  if (!stored_by->facts().features.has(Feature::copy) &&
      !stored_by->facts().features.has(Feature::keyspace)) {
    throw Unsupported("the base version does not support dumping and loading");
  }
  if (!context.has(Feature::load)) {
    throw_error_for(lack_of(name(Feature::load)));
  }
  if (context.state().doubt_about_base) {
    throw CheckError(
        "the base version may not be running its own code. See the explanation under the verdict");
  }
  const std::unique_ptr<Target> base = stored_by->clone();
  std::size_t sketches = 0;
  for (const StoredSet& set : sets_to_store(context)) {
    if (const std::optional<StoredCase> one = stored_case(context, *base, set, adds_again)) {
      ++sketches;
      adds_again ? require_same_elements(context, one->whole, one->base_counts)
                 : require_stored_count(context, one->whole, one->base_counts.front());
    }
  }
  if (sketches == 0) {
    throw CheckError("the base version cannot load any of the sketches that it dumped");
  }
  context.record().remark = grouped(sketches) + " stored sketches";
}

}  // namespace

void check_stored_counts(CheckContext& context) { check_each_stored_set(context, false); }

void check_stored_elements(CheckContext& context) { check_each_stored_set(context, true); }

void check_stored_case(CheckContext& context, const CaseFile& file) {
  file.stored_count
      ? require_stored_count(context, file.content, static_cast<std::int64_t>(*file.stored_count))
      : require_same_elements(context, file.content, {});
}

}  // namespace hllcheck::conformance
