// A campaign's folder. Whenever the campaign is killed, all that it had found is in here.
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
  /// Set if it crashed: what is left of its output.
  std::optional<std::string> crash_log;
  /// It is run only to be sure, and nothing has been seen in it.
  bool is_routine = false;
  /// What it shows needs a replica or other clients.
  bool is_about_effects = false;
  /// Of the input that the fuzzer crashed on.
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
  /// Inputs that kill one of our own readers are no cases, and are kept as they are.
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

/// Up to the limit of a case file.
std::string read_input(const fs::path& file);

}  // namespace hllcheck::fuzz
