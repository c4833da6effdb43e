// What holds for every HyperLogLog, whatever its hash, size and format.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "harness/case/case_file.hpp"
#include "harness/judge/signature.hpp"

namespace hllcheck::harness {

enum class Law {
  answers,
  empty,
  one_element,
  near,
  changed,
  add_again,
  count_again,
  counting_between,
  order,
  merge_keeps_all,
  merge_equals_adding,
  commutative,
  associative,
  idempotent,
  sources_alone,
  union_count,
  load_keeps_all,
  load_keeps_count,
};
inline constexpr std::size_t kLawCount = static_cast<std::size_t>(Law::load_keeps_count) + 1;

struct LawFacts {
  Law law;
  /// Its id is "law." and this.
  std::string_view name;
  std::string_view sentence;
  /// A running estimator may break it.
  bool needs_no_history = false;
  /// It compares a count with the true number of elements, and not with another count.
  bool is_about_the_estimate = false;
  /// The case that tests it on three sets A, B and C, in the verbs of
  /// conformance/laws/law_cases.cpp. Empty if that file has a function for it.
  std::string_view script;
};

/// In the order of the enumeration.
inline constexpr std::array<LawFacts, kLawCount> kLaws{{
    {Law::answers, "answers",
     "No operation on the target's own sketches crashes, hangs or returns an error."},
    {Law::empty, "empty", "An empty sketch has a count of 0.", false, true},
    {Law::one_element, "one-element",
     "One element has a count of 1, and several elements never have a count of 0.", false, true},
    {Law::near, "near",
     "Every count is close to the true number of elements, even if the elements differ in only one "
     "byte.",
     false, true},
    {Law::changed, "changed", "Adding elements correctly reports whether the sketch changed."},
    {Law::add_again, "add-again", "Adding an element again changes nothing.", false, false,
     "make k A; add k B; add-again k AB"},
    {Law::count_again, "count-again", "Counting the same sketch twice returns the same count.",
     false, false, "add k A; count k; count k; add all A; count all"},
    {Law::counting_between, "counting-between",
     "Counting a sketch between adds does not change the final count.", false, false,
     "add x ABC; count x; add y A; count y; add y B; count y; add y C; count y"},
    {Law::order, "order", "The count does not depend on the order in which elements are added.",
     true},
    {Law::merge_keeps_all, "merge-keeps-all",
     "A merge loses no elements, so adding any of them again changes nothing."},
    {Law::merge_equals_adding, "merge-equals-adding",
     "Merging sketches results in the same count as adding all their elements to one sketch.",
     true},
    {Law::commutative, "commutative",
     "Merging A into B results in the same count as merging B into A.", true, false,
     "make a A; make b B; make a2 A; make b2 B; merge a b; merge b2 a2; count a; count b2"},
    {Law::associative, "associative",
     "Merging three sketches results in the same count, whichever two are merged first.", true,
     false,
     "make a A; make b B; make c C; make a2 A; make b2 B; make c2 C; merge a b; merge a c; "
     "merge b2 c2; merge a2 b2; count a; count a2"},
    {Law::idempotent, "idempotent", "Merging the same elements again changes nothing.", true},
    {Law::sources_alone, "sources-alone",
     "Merging, dumping and counting a union do not change the source sketches."},
    {Law::union_count, "union-count",
     "Counting a union of sketches returns the same count as merging them and counting the result.",
     true},
    {Law::load_keeps_all, "load-keeps-all",
     "Dumping and loading a sketch loses no elements, so adding any of them again changes nothing.",
     false, false, "make a A; load a loaded; add-again loaded A; add loaded C; count loaded"},
    {Law::load_keeps_count, "load-keeps-count",
     "A sketch has the same count after it is dumped and loaded.", true},
}};

/// The kind of sketch on which a law is tested. Each but the first has a requirement of its own,
/// whose id starts the ids of its findings, as in "law.high-ranks.add-again".
enum class Setting { usual, each_precision, high_ranks, mixed_precisions };

struct SettingFacts {
  std::string_view name;
  /// The end of a finding's title.
  std::string_view phrase;
};

const LawFacts& facts_of(Law law);
const SettingFacts& facts_of(Setting setting);
Signature signature_of(Law law, Setting setting = Setting::usual);
/// Null for a signature that is no law's.
const LawFacts* law_of(const Signature& signature);
Setting setting_of(const Signature& signature);

/// What the laws allow one implementation.
struct LawTerms {
  /// It has 2^precision registers.
  unsigned precision = kUsualPrecision;
  /// Its count depends on the order in which elements came.
  bool has_history = false;
  /// Otherwise a union is counted by merging.
  bool counts_unions = true;
  /// The largest size at which it was seen to count far better than its registers could; 0 if none.
  std::uint64_t exact_up_to = 0;
  /// Its relative error there.
  double fine_error = 0;
  /// Its errors are shown with its own messages, and not as a server's error replies.
  bool is_library = false;

  /// For a sketch of 2^`lowest` registers, parts of which may have had up to 2^`highest`. Its exact
  /// form was not measured, so it is allowed the most that the usual sketch leads one to expect.
  [[nodiscard]] LawTerms at_precision(unsigned lowest, unsigned highest = 0) const;

  [[nodiscard]] std::uint64_t registers() const { return std::uint64_t{1} << precision; }
  /// Below this size, two elements seldom share a register, so any counter looks exact.
  [[nodiscard]] std::uint64_t least_telling_size() const;
  /// A larger set is certain to be kept in registers.
  [[nodiscard]] std::uint64_t largest_small_set() const;

  /// In theory: the relative error of linear counting while that is used, and then 1.04 / sqrt(m).
  [[nodiscard]] double standard_error(std::uint64_t size) const;
  /// A correct count is outside this range for fewer than one in 10^12 sets.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> counts_near(std::uint64_t size) const;
  /// Whether a set's count may go from `fine` to `coarse` when a sketch changes from a small, exact
  /// form to registers.
  [[nodiscard]] bool allows_coarsening(std::uint64_t size, std::int64_t fine,
                                       std::int64_t coarse) const;
  /// The same for a stored sketch, whose true size is not known: adding its elements again may fill
  /// a buffer, at which its list gives way to registers.
  [[nodiscard]] bool allows_leaving_list(std::int64_t before, std::int64_t after) const;

  /// For a fuzzer's environment.
  [[nodiscard]] std::string text() const;
  static std::optional<LawTerms> from_text(std::string_view text);
};

}  // namespace hllcheck::harness
