// Turns a difference deep in the user's traffic into a short case that a report may show.
#pragma once

#include "conformance/audit/workload/workload.hpp"

namespace hllcheck::conformance {

/// Runs the traffic again, up to the last of the differences, and gives each its reproducers.
/// Throws CheckError.
void trace_differences(const Workload& workload, std::span<TrafficDifference* const> differences);

struct Anonymization {
  std::uint64_t seed = 0;
  /// Each element is replaced by one that raises the same register, not by one that looks similar.
  bool keeps_registers = false;
};

/// Keys become k1, k2 and so on. Every other word that could be the user's data becomes a random
/// one with the same length and kinds of character, and the registers of values are shuffled.
/// Returns nothing if there is a script, since any part of a script may be the user's data.
std::optional<Reproducer> anonymized(Reproducer reproducer, Anonymization how);

/// "uv:*" for "uv:2025:home": the part of a key that names its purpose.
std::string pattern_of_key(const std::string& key);

/// What a reproducer does on the two versions.
struct ReproducerResult {
  ByVersion<std::optional<Mismatch>> failures;
  /// If neither failed: the last command whose replies differ, and those replies.
  std::optional<std::size_t> at;
  ByVersion<hll::Reply> replies;

  [[nodiscard]] bool has_failure() const { return failures[0] || failures[1]; }
  [[nodiscard]] bool shows_anything() const { return at || has_failure(); }
};

struct WorkloadCase {
  Case content;
  ReproducerResult result;
  /// The difference shows only with the user's own data, so no report may contain the case.
  bool is_private = false;
  /// The case before it was anonymized. No report may contain this either.
  Case own_content;
};

/// Confirms, shrinks and anonymizes reproducers. They call scripts that the oracle does not model,
/// so they run on servers from start_for_traffic(), not through a CaseRunner.
class Minimizer {
 public:
  Minimizer(Fixture& fixture, const Workload& workload) : fixture_(fixture), workload_(workload) {}

  enum class Verdict { not_reproduced, varies, reproduced };
  /// Tries the reproducers of a difference, and returns the first that shows it or varies.
  std::pair<Verdict, const Reproducer*> try_each(const TrafficDifference& difference);
  /// For a reproducer that shows the difference.
  WorkloadCase case_from(const Reproducer& reproducer, TrafficDifference::Type type);

 private:
  ReproducerResult run(const Reproducer& reproducer);
  Verdict judge(const Reproducer& reproducer, TrafficDifference::Type type);
  bool behaves_like(const Reproducer& reproducer, const Reproducer& model,
                    const ReproducerResult& original);
  Case shrunk(const Reproducer& reproducer, const ReproducerResult& original);

  Fixture& fixture_;
  const Workload& workload_;
  /// Each is null until it is needed, and after its server has failed.
  ByVersion<Client*> servers_{};
};

}  // namespace hllcheck::conformance
