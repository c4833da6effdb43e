// The sets on which each law is tested.
#include "conformance/laws/law_tester.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::uint64_t kLargestLawSet = 1 << 20;

class LawProperty {
 public:
  LawProperty(CheckContext& context, Law law)
      : context_(context), law_(law), tester_(context, law), random_(context.random(0)) {}

  // Small sets come first, since a bug that they show needs little shrinking.
  void check() && {
    if (law_ == Law::empty || law_ == Law::near) {
      for (std::uint64_t variant = 0; variant < (law_ == Law::near ? kByteVariants : 1);
           ++variant) {
        tester_.run({.write = write_, .variant = variant});
      }
      if (law_ == Law::near) {
        run_steady_counts();
      }
      return tester_.conclude();
    }
    run_up_to(12, 10);
    run_up_to(300, 10);
    for (std::uint64_t turn = 0; turn < effort_of(context_) && law_ != Law::answers; ++turn) {
      run_around_changes();
      run_each_pair_of_forms();
      LawRound full = round_of({2 * registers_, 3 * registers_, draw_size(random_, registers_)});
      full.shared_quarters = {random_.below(2), random_.below(2)};
      tester_.run(full);
    }
    for (std::uint64_t turn = 0; turn < 8 * effort_of(context_); ++turn) {
      run_up_to(40, 3);
      run_up_to(std::max<std::uint64_t>(registers_ / 16, 100), 6);
      run_up_to(std::max<std::uint64_t>(registers_, 8192), 2);
    }
    run_largest_sets();
    tester_.conclude();
  }

 private:
  LawRound round_of(SetSizes sizes) {
    for (std::uint64_t& size : sizes) {
      size = std::min(size, kLargestLawSet);
    }
    return draw_round(random_, write_, sizes);
  }

  void run_up_to(std::uint64_t largest, int rounds) {
    while (rounds-- > 0) {
      tester_.run(round_of(draw_sizes(random_, largest)));
    }
  }

  /// With the very elements for which the changes were measured.
  void run_as_probed(const SetSizes& sizes) {
    LawRound round = round_of(sizes);
    round.shared_quarters = {};
    round.prefix = kProbedPrefix;
    tester_.run(round);
  }

  // On both sides of each change: for a set itself, for a source, and for a union of smaller sets.
  void run_around_changes() {
    const auto few = [&] { return draw_size(random_, 3); };
    for (const std::uint64_t change : context_.state().changes) {
      for (const std::uint64_t size : {change - 1, change, change + 1}) {
        run_as_probed({size, few(), few()});
        tester_.run(round_of({draw_size(random_, 2 * change), size, few()}));
        run_as_probed({size / 2, size - size / 2, few()});
      }
    }
  }

  // A library has other code for each form of the source and of the destination. The sizes are near
  // the end of each form, where its count differs most from that of the next.
  void run_each_pair_of_forms() {
    if (law_ != Law::sources_alone && law_ != Law::merge_keeps_all &&
        law_ != Law::merge_equals_adding && law_ != Law::union_count) {
      return;
    }
    const std::span<const std::uint64_t> changes = context_.state().changes;
    std::vector<std::uint64_t> sizes{2, 2 * std::max(registers_, context_.terms().exact_up_to)};
    for (const std::uint64_t change : changes.last(std::min<std::size_t>(changes.size(), 2))) {
      extend(sizes, {change * 3 / 4, change * 7 / 8});
    }
    for (const std::uint64_t first : sizes) {
      for (const std::uint64_t second : sizes) {
        tester_.run(round_of({first, second, 1}));
      }
    }
  }

  // An estimator may fail only at the very end of a table of corrections, which is near 5 m.
  void run_steady_counts() {
    const std::uint64_t counts = std::min<std::uint64_t>(4096, (1U << 26U) / registers_);
    const std::uint64_t size = 6 * registers_;
    tester_.run(draw_round(
        random_, std::bind_front(case_of_steady_counts, (size + counts - 1) / counts), {size}));
  }

  void run_largest_sets() {
    // Every register is filled, and ranks pass what four bits hold. The plainest variant counts
    // nothing beforehand, so that no other law is broken first.
    const std::uint64_t large = std::min(
        std::max<std::uint64_t>(16 * registers_, effort_of(context_) << 18U), kLargestLawSet);
    const std::uint64_t small = draw_size(random_, registers_);
    if (law_ == Law::add_again || law_ == Law::load_keeps_all || law_ == Law::merge_keeps_all) {
      const bool is_source = law_ == Law::merge_keeps_all;
      tester_.run(
          {write_, {is_source ? small : large, is_source ? large : small}, {}, 0, "large:"});
    }
    if (law_ == Law::load_keeps_all) {
      // A length that is stored in too few bits shows at just one size.
      const std::uint64_t sizes = std::clamp<std::uint64_t>((1 << 24) / registers_, 16, 1100);
      tester_.run(draw_round(random_, case_of_every_size, {sizes}));
    }
    // A library that stores ranks as offsets from the lowest moves that base only in the millions.
    if (law_ == (context_.terms().has_history ? Law::merge_keeps_all : Law::idempotent)) {
      const auto millions = std::clamp<std::uint64_t>(128 * registers_, 2'000'000, 6'000'000);
      tester_.run({case_of_subsets, {millions, millions / 8, 100}, {4, 4}, 0, "millions:"});
    }
  }

  CheckContext& context_;
  Law law_;
  LawTester tester_;
  Random random_;
  std::uint64_t registers_ = context_.terms().registers();
  std::function<Case(const LawInput&)> write_ = std::bind_front(case_for, law_);
};

void require_that_it_applies(const CheckContext& context, Law law) {
  if (context.terms().has_history && facts_of(law).needs_no_history) {
    throw Unsupported("the library declares that its count depends on the order of the elements");
  }
  const Feature needed = law == Law::changed ? Feature::changed : Feature::union_count;
  if ((law == Law::changed || law == Law::union_count) && !context.has(needed)) {
    throw_error_for(lack_of(name(needed)));
  }
  if (law == Law::sources_alone && !context.admits({{Step{"PFCOUNT", "a", "b"}}}) &&
      !context.admits({{dump_and_load("a", "b")}})) {
    throw_error_for(lack_of("merging"));
  }
}

}  // namespace

void check_law(CheckContext& context, Law law) {
  require_that_it_applies(context, law);
  law == Law::one_element ? check_lone_elements(context) : LawProperty(context, law).check();
}

}  // namespace hllcheck::conformance
