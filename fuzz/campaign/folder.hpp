// A campaign's folder. It holds all that the campaign has found, even if the campaign is killed.
#pragma once

#include <map>

#include "fuzz/targets/fuzz_target.hpp"
#include "harness/system/files.hpp"
#include "hll/profile.hpp"

namespace hllcheck::fuzz {

/// A case that may show a finding.
struct Candidate {
  fs::path file;
  /// The fuzzer crashed or hung on it.
  bool was_fatal = false;
  /// The end of the fuzzer's output, if it crashed.
  std::optional<std::string> crash_log;
  /// No fuzzer saw it fail, so it is not kept as unconfirmed if it passes.
  bool is_routine = false;
  /// What it shows needs a replica or other clients.
  bool is_about_effects = false;
  /// The hash of the input that the fuzzer crashed on.
  std::optional<std::size_t> input_hash;
};

/// By the names of the targets.
using RememberedProfiles = std::map<std::string, const hll::Profile*>;

class CampaignFolder {
 public:
  /// Creates it if need be. Throws InputError for a folder that holds something else, and
  /// CheckError if another campaign is using it.
  explicit CampaignFolder(const fs::path& path);

  [[nodiscard]] fs::path corpus(const FuzzTarget& target) const {
    return root_ / "corpus" / target.name;
  }
  /// Cases that are not yet confirmed and shrunk.
  [[nodiscard]] fs::path pending() const { return root_ / "pending"; }
  [[nodiscard]] fs::path findings() const { return root_ / "findings"; }
  /// Cases that failed once, and not again.
  [[nodiscard]] fs::path unconfirmed() const { return root_ / "unconfirmed"; }
  /// A new folder for one run of an engine. The cases that it finds get the circumstances.
  [[nodiscard]] fs::path new_work_folder(const FuzzTarget& target, std::size_t run,
                                         Circumstances circumstances) const;

  void add_input(const FuzzTarget& target, std::string_view input) const;
  /// Inputs that crash one of our own readers are no cases, and are kept as they are.
  [[nodiscard]] fs::path failing_inputs(const FuzzTarget& reader) const {
    return findings() / reader.name;
  }
  [[nodiscard]] fs::path add_pending(const Case& source) const;
  /// Makes the cases pending that an engine has saved so far.
  [[nodiscard]] std::vector<Candidate> take_saved_cases(const fs::path& work) const;
  /// Moves what an engine left in a work folder into the corpus and the pending cases.
  [[nodiscard]] std::vector<Candidate> harvest(const fs::path& work,
                                               const std::string& engine_output = "") const;
  /// Harvests the work of a campaign that was killed, and makes its findings pending again.
  [[nodiscard]] std::vector<Candidate> resume() const;
  /// Adds the corpus and the cases of another campaign's folder. Throws InputError.
  void merge(const fs::path& other) const;

  /// What earlier campaigns judged their targets under. Throws InputError.
  [[nodiscard]] RememberedProfiles profiles() const;
  void remember(const RememberedProfiles& profiles) const;

 private:
  [[nodiscard]] fs::path add_pending_text(const std::string& text) const;

  fs::path root_;
  FileLock lock_;
};

/// Reads at most as many bytes as a case file may have.
std::string read_input(const fs::path& file);
/// The same for a text that a user may have saved in another encoding.
std::string read_text(const fs::path& file);

}  // namespace hllcheck::fuzz
