// Runs the cases of one check, and shrinks the sets of those that break a law.
#pragma once

#include "conformance/laws/law_cases.hpp"
#include "conformance/laws/laws.hpp"

namespace hllcheck::conformance {

using SetSizes = std::array<std::uint64_t, 3>;

/// What a case is written from.
struct LawRound {
  std::function<Case(const LawInput&)> write;
  SetSizes sizes{};
  /// How many quarters of each of the first two sets the next one shares.
  std::array<std::uint64_t, 2> shared_quarters{};
  std::uint64_t variant = 0;
  std::string prefix;
  /// If it is set, the sets are these, and the sizes, the shares and the prefix play no part.
  std::optional<std::array<Hashes, 3>> hashes;
};

/// A round with sets of these sizes, and all else by chance.
LawRound draw_round(Random& random, std::function<Case(const LawInput&)> write, SetSizes sizes);

/// Any size up to `largest`, and often one at which a table or a buffer may be full.
std::uint64_t draw_size(Random& random, std::uint64_t largest);
inline SetSizes draw_sizes(Random& random, std::uint64_t largest) {
  return {draw_size(random, largest), draw_size(random, largest), draw_size(random, largest)};
}

/// A broken law goes to the log of the target and not to the check, since any case may break any
/// law. The tester only makes sure that the log gets a small case of the laws that its check is
/// for.
class LawTester {
 public:
  /// For one law on the usual sketches. Once that is broken, no more rounds run.
  LawTester(CheckContext& context, Law law) : context_(context), law_(law) {}
  /// For all laws in another setting.
  LawTester(CheckContext& context, Setting setting) : context_(context), setting_(setting) {}

  /// Gives the number of elements in the round's case.
  std::uint64_t run(const LawRound& round);

  /// Records the evidence for a pass. `where` ends the remark. Throws CheckError if there is none.
  void conclude(const std::string& where = "");

 private:
  /// Logs what the case breaks, and gives the signatures of those laws.
  std::vector<Signature> broken_by(const Case& source);
  void shrink(const LawRound& round, const Signature& broken);

  CheckContext& context_;
  std::optional<Law> law_;
  Setting setting_ = Setting::usual;
  std::vector<Signature> broken_;
  /// So many more elements may be spent on shrinking.
  std::int64_t shrinking_left_ = 12'000'000;
};

}  // namespace hllcheck::conformance
