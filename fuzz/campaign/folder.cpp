#include "fuzz/campaign/folder.hpp"

#include <fmt/format.h>

#include "fuzz/runtime/channel.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::fuzz {
namespace {

constexpr const char* kFormatFile = "hllcheck-campaign";
// In a work folder: what goes before each case that is found there.
constexpr const char* kPreambleFile = "preamble";
constexpr const char* kProfilesFile = "profiles";
constexpr std::string_view kCampaignFormatVersion = "1";

void check_format(const fs::path& folder) {
  const std::string version(trimmed(read_text(folder / kFormatFile)));
  if (version != kCampaignFormatVersion) {
    throw InputError(fmt::format(
        "the campaign folder {} has format version {}, but this version of hllcheck reads only "
        "format version {}. Use a new folder, or the version of hllcheck that created this folder",
        folder.string(), quote(abridged(version, 20)), kCampaignFormatVersion));
  }
}

// A campaign removes files from its subfolders, so it must not take over folders of the user's.
fs::path claimed(const fs::path& path) {
  make_folder(path);
  if (fs::exists(path / kFormatFile)) {
    check_format(path);
    return fs::absolute(path);
  }
  for (const char* part : {"corpus", "pending", "work"}) {
    if (fs::exists(path / part)) {
      throw InputError(
          fmt::format("{0} is not a campaign folder, but it contains a folder named {1}, in which "
                      "a campaign would delete files. Pass a new folder to --out. To use the "
                      "inputs in {0}, pass it to --merge",
                      path.string(), part));
    }
  }
  write_file(path / kFormatFile, std::string(kCampaignFormatVersion) + "\n");
  return fs::absolute(path);
}

std::string preamble_in(const fs::path& work) {
  return fs::exists(work / kPreambleFile) ? read_input(work / kPreambleFile) : "";
}

bool is_fatal_artifact(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with("crash-") || name.starts_with("timeout-") || name.starts_with("oom-") ||
         name.starts_with("id:");
}

std::vector<fs::path> cases_in(const fs::path& folder) {
  return filtered(files_in(folder),
                  [](const fs::path& file) { return file.extension() == ".case"; });
}

}  // namespace

std::string read_input(const fs::path& file) { return read_file(file, kLargestCaseFile); }
std::string read_text(const fs::path& file) { return decoded_text(read_input(file)); }

CampaignFolder::CampaignFolder(const fs::path& path)
    : root_(claimed(path)),
      lock_(root_ / "lock", "another campaign is using the folder " + path.string() +
                                ". Wait until it ends, or pass a different folder to --out") {
  make_folder(pending());
  make_folder(findings());
  make_folder(root_ / "work");
}

fs::path CampaignFolder::new_work_folder(const FuzzTarget& target, std::size_t run,
                                         Circumstances circumstances) const {
  fs::path work = root_ / "work" / fmt::format("{}.{}", target.name, run);
  make_folder(work);
  write_file(work / kPreambleFile, to_text(Case{.circumstances = circumstances}));
  return work;
}

// libFuzzer gives its own files other names, and a copy of one does no harm.
void CampaignFolder::add_input(const FuzzTarget& target, std::string_view input) const {
  make_folder(corpus(target));
  if (const fs::path file = corpus(target) / short_digest(input); !fs::exists(file)) {
    write_file(file, input);
  }
}

fs::path CampaignFolder::add_pending(const Case& source) const {
  return add_pending_text(to_text(CaseFile{source}));
}

fs::path CampaignFolder::add_pending_text(const std::string& text) const {
  fs::path file = pending() / (short_digest(text) + ".case");
  write_file(file, text);
  return file;
}

std::vector<Candidate> CampaignFolder::take_saved_cases(const fs::path& work) const {
  std::vector<Candidate> candidates;
  for (const fs::path& file : cases_in(work)) {
    if (fs::file_size(file) > 0) {
      const bool is_about_effects = file.filename().string().starts_with(channel::kEffectsCase);
      candidates.push_back({.file = add_pending_text(preamble_in(work) + read_input(file)),
                            .is_routine = is_about_effects,
                            .is_about_effects = is_about_effects});
      fs::remove(file);
    }
  }
  return candidates;
}

std::vector<Candidate> CampaignFolder::harvest(const fs::path& work,
                                               const std::string& engine_output) const {
  const FuzzTarget& target = fuzz_target_named(work.stem().string());
  for (const fs::path& file : files_in(work / "default/queue")) {
    if (file.filename().string().find(",orig:") == std::string::npos) {
      add_input(target, read_input(file));
    }
  }
  std::vector<Candidate> candidates = take_saved_cases(work);
  for (const fs::path& folder : {work, work / "default/crashes", work / "default/hangs"}) {
    for (const fs::path& file : filtered(files_in(folder), is_fatal_artifact)) {
      if (target.read != nullptr) {
        make_folder(failing_inputs(target));
        fs::rename(file, failing_inputs(target) / short_digest(read_input(file)));
      } else if (const auto source = target.to_case(read_input(file))) {
        const bool crashed =
            folder.filename() == "crashes" || file.filename().string().starts_with("crash-");
        candidates.push_back(
            {.file = add_pending_text(preamble_in(work) + to_text(CaseFile{*source})),
             .was_fatal = true,
             .crash_log = crashed ? std::optional(log_excerpt(engine_output)) : std::nullopt,
             .input_hash = channel::input_hash(read_input(file))});
      }
    }
  }
  fs::remove_all(work);
  return candidates;
}

std::vector<Candidate> CampaignFolder::resume() const {
  for (const fs::path& work : std::vector<fs::path>(fs::directory_iterator(root_ / "work"), {})) {
    static_cast<void>(harvest(work));
  }
  std::vector<Candidate> candidates;
  for (const fs::path& folder : {findings(), pending()}) {
    for (const fs::path& file : cases_in(folder)) {
      candidates.push_back({file});
    }
  }
  return candidates;
}

// A line for each target: its profile, then its name.
RememberedProfiles CampaignFolder::profiles() const {
  const fs::path file = root_ / kProfilesFile;
  const std::string text = fs::exists(file) ? read_text(file) : "";
  RememberedProfiles remembered;
  for (const std::string_view untrimmed : lines_of(text)) {
    const std::string_view line = trimmed(untrimmed);
    const std::string_view name = line.substr(0, line.find_first_of(kBlanks));
    if (const hll::Profile* profile = hll::find_profile(name)) {
      remembered[std::string(trimmed(line.substr(name.size())))] = profile;
    } else if (!line.empty()) {
      throw InputError(
          fmt::format("{} names the profile {}, which this version of hllcheck does not know. "
                      "Correct the name, or delete the file so that the profile is detected again",
                      file.string(), quote(abridged(name, 40))));
    }
  }
  return remembered;
}

void CampaignFolder::remember(const RememberedProfiles& profiles) const {
  std::string text;
  for (const auto& [target, profile] : profiles) {
    text += fmt::format("{} {}\n", profile->name, target);
  }
  write_file(root_ / kProfilesFile, text);
}

void CampaignFolder::merge(const fs::path& other) const {
  if (fs::exists(other / kFormatFile)) {
    check_format(other);
  }
  std::size_t taken = 0;
  for (const FuzzTarget* target : fuzz_targets()) {
    for (const fs::path& corpora : {other / "corpus", other}) {
      for (const fs::path& file : files_in(corpora / target->name)) {
        add_input(*target, read_input(file));
        ++taken;
      }
    }
  }
  for (const char* part : {"findings", "pending"}) {
    for (const fs::path& file : cases_in(other / part)) {
      static_cast<void>(add_pending(read_case(read_text(file), file.string()).content));
      ++taken;
    }
  }
  if (taken == 0) {
    throw InputError(
        fmt::format("{} contains nothing to merge. Pass to --merge either the --out folder of a "
                    "campaign, or a folder with a subfolder of inputs for each fuzz target",
                    other.string()));
  }
}

}  // namespace hllcheck::fuzz
