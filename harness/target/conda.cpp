#include "harness/target/conda.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/system/process.hpp"
#include "harness/target/versions.hpp"

namespace hllcheck::harness {
namespace {

constexpr Duration kLongestInstall = std::chrono::minutes(30);

std::optional<fs::path> find_installer() {
  // A shell that has activated one of them may know it only as a function.
  for (const std::string& name :
       {std::string("micromamba"), environment("MAMBA_EXE"), std::string("mamba"),
        std::string("conda"), environment("CONDA_EXE")}) {
    if (auto program = find_program(name)) {
      return program;
    }
  }
  return std::nullopt;
}

Ending run_installer(const fs::path& installer, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), installer);
  extend(arguments, {"--override-channels", "--channel", "conda-forge"});
  Launch launch{.command = std::move(arguments), .default_environment = {"NO_COLOR=1"}};
  if (installer.filename() == "micromamba") {
    launch.default_environment.push_back("MAMBA_ROOT_PREFIX=" +
                                         (cache_folder() / "mamba").string());
  }
  return run_program(launch, kLongestInstall);
}

// Empty if the installer cannot say.
std::vector<std::string> versions_offered(const std::string& package) {
  const std::optional<fs::path> installer = find_installer();
  const Ending search =
      installer ? run_installer(*installer, {"search", "--json", package}) : Ending{1};
  return versions_listed(search.succeeded() ? search.output : "");
}

[[noreturn]] void refuse_version(const std::string& package, const std::string& version,
                                 std::span<const std::string> offered) {
  throw InputError(
      fmt::format("conda-forge has no {} {}. Use one of the nearest available versions ({}), or "
                  "give the path of a server binary as the target",
                  package, version, joined(nearest_to(offered, version), ", ")));
}

// A newer release may have come out, so a series such as 7.2 is looked up each time.
std::vector<std::string> versions_to_choose_from(const std::string& package,
                                                 const std::string& wanted) {
  std::vector<std::string> offered = versions_offered(package);
  if (offered.empty()) {
    throw CheckError(fmt::format(
        "cannot look up which releases match {} {}. The lookup needs micromamba, mamba or conda, "
        "and network access to conda-forge. To work without them, give the exact version "
        "(MAJOR.MINOR.PATCH) of a release that hllcheck has already installed",
        package, wanted));
  }
  return offered;
}

std::string exact_version(const std::string& package, const std::string& wanted,
                          Progress& progress) {
  if (is_exact_version(wanted)) {
    return wanted;
  }
  const std::vector<std::string> offered = versions_to_choose_from(package, wanted);
  const std::optional<std::string> newest = newest_in(offered, wanted);
  if (!newest) {
    refuse_version(package, wanted, offered);
  }
  progress.say(fmt::format("{} {} resolves to version {}", package, wanted, *newest));
  return *newest;
}

}  // namespace

// All three installers print JSON with a "version" for each build, but nest it differently, and may
// print warnings around it.
std::vector<std::string> versions_listed(std::string_view output) {
  std::vector<std::string> versions;
  while (!(output = trimmed(text_after(output, R"("version":)"))).empty()) {
    if (const auto version = output.starts_with('"') ? take_quoted(output) : std::nullopt) {
      versions.push_back(printable(*version));
    }
  }
  std::ranges::sort(versions, is_older);
  versions.erase(std::unique(versions.begin(), versions.end()), versions.end());
  return versions;
}

bool can_install_packages() { return find_installer().has_value(); }

std::vector<std::string> versions_in_range(const std::string& package, const std::string& range) {
  const std::string first = range.substr(0, range.find(".."));
  const std::string last = range.substr(first.size() + 2);
  if (last.empty() || is_older(last, first)) {
    throw InputError(quote(range) +
                     " is not a valid range of versions. Write the older version first and the "
                     "newer version second, such as 6.2..8.8");
  }
  const std::vector<std::string> offered = versions_to_choose_from(package, range);
  std::vector<std::string> versions = newest_of_each_line(offered, first, last);
  if (versions.empty()) {
    refuse_version(package, range, offered);
  }
  return versions;
}

fs::path install_package(const std::string& package, const std::string& wanted,
                         Progress& progress) {
  const std::string version = exact_version(package, wanted, progress);
  fs::path prefix = cache_folder() / "servers" / (package + "-" + version);
  // Written last, so that an interrupted install is done again.
  const fs::path finished = prefix / "hllcheck-installed";
  if (fs::exists(finished)) {
    return prefix;
  }
  const std::optional<fs::path> installer = find_installer();
  if (!installer) {
    throw CheckError(
        fmt::format("cannot install {} {}: micromamba, mamba or conda must be on PATH. Install one "
                    "of these tools, or give the path of a server binary as the target",
                    package, version));
  }
  progress.say(
      fmt::format("Installing {} {} from conda-forge into {}", package, version, prefix.string()));
  make_folder(prefix.parent_path());
  const FileLock lock(prefix.parent_path() / "lock");
  if (fs::exists(finished)) {
    return prefix;
  }
  fs::remove_all(prefix);
  const Ending ending =
      run_installer(*installer, {"create", "--yes", "--prefix", prefix, package + "==" + version});
  if (!ending.succeeded()) {
    fs::remove_all(prefix);
    if (const auto offered = versions_offered(package);
        !offered.empty() && !contains(offered, version)) {
      refuse_version(package, version, offered);
    }
    throw CheckError(fmt::format("cannot install {} {}: {} {}. The last lines of its output:\n{}",
                                 package, version, installer->filename().string(),
                                 ending.describe(), last_lines(ending.output, 15)));
  }
  write_file(finished, "");
  return prefix;
}

}  // namespace hllcheck::harness
