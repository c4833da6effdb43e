#include "conformance/audit/targets.hpp"
#include "harness/net/info.hpp"
#include "harness/target/open_target.hpp"
#include "harness/target/versions.hpp"

namespace hllcheck::conformance {
namespace {

struct StandIn {
  /// Null if there is none.
  std::unique_ptr<Target> target;
  bool is_same_build = false;
  std::string why_none;
};

std::string build_of(const Target& target, Duration timeout) {
  const hll::Reply info = ask_harmlessly(target, {{"INFO", "server"}}, timeout).front();
  return info_field(info.text, "redis_build_id");
}

std::unique_ptr<Target> opened_if_possible(const std::string& name, Progress& progress,
                                           std::string& why_not) {
  try {
    return std::move(open_targets({&name, 1}, progress).front());
  } catch (const InputError& error) {
    why_not = error.what();
  } catch (const CheckError& error) {
    why_not = error.what();
  }
  return nullptr;
}

// Takes the target that the user `named`, if any. Otherwise it looks for the same build among
// `others` and on PATH, and then for the same version on conda-forge and on PATH. It never runs a
// path that the server reports.
StandIn find_stand_in(const Target& running, std::span<const std::unique_ptr<Target>> others,
                      const std::string& named, const AuditOptions& options) {
  Progress& progress = *options.progress;
  const std::string& version = running.facts().version;
  const std::string build = build_of(running, options.timeout);
  const auto is_same_build = [&](const Target& other) {
    return !other.is_shared() && other.facts().version == version && !build.empty() &&
           build_of(other, options.timeout) == build;
  };
  const auto taking = [&](std::unique_ptr<Target> target) {
    const bool is_same = is_same_build(*target);
    return StandIn{std::move(target), is_same};
  };
  if (!named.empty()) {
    std::vector<std::unique_ptr<Target>> opened =
        open_targets({&named, 1}, progress, options.data.access);
    if (opened.size() != 1 || opened.front()->is_shared()) {
      throw InputError(
          "--stand-in must name one server that hllcheck can start, such as redis@7.2.8 or the "
          "path of redis-server");
    }
    return taking(std::move(opened.front()));
  }
  for (const std::unique_ptr<Target>& other : others) {
    if (is_same_build(*other)) {
      return {other->clone(), true};
    }
  }
  const std::string product = version.substr(0, version.find(' '));
  const std::string release = version.substr(std::min(product.size() + 1, version.size()));
  if ((product != "redis" && product != "valkey") || !is_exact_version(release) ||
      release.find_first_not_of("0123456789.") != std::string::npos ||
      release.find("..") != std::string::npos) {
    return {.why_none = "the server does not report a Redis or Valkey version"};
  }
  std::string why_none;
  const std::optional<fs::path> program = find_program(product + "-server");
  std::unique_ptr<Target> local =
      program ? opened_if_possible(*program, progress, why_none) : nullptr;
  if (local && is_same_build(*local)) {
    return {std::move(local), true};
  }
  if (auto installed = opened_if_possible(product + "@" + release, progress, why_none)) {
    return taking(std::move(installed));
  }
  return local && local->facts().version == version ? StandIn{std::move(local)}
                                                    : StandIn{.why_none = why_none};
}

}  // namespace

std::vector<std::unique_ptr<Target>> swap_in_stand_ins(
    std::vector<std::unique_ptr<Target>>& targets, const AuditOptions& options,
    std::vector<StandInUse>& uses, Results& results) {
  if (!options.stand_in.empty() && !targets[kFrom]->is_shared()) {
    throw InputError(
        "--stand-in can be used only if FROM is a running server, such as redis://HOST");
  }
  std::vector<std::unique_ptr<Target>> running(targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!targets[i]->is_shared()) {
      continue;
    }
    const std::string name = targets[i]->facts().name;
    StandIn found =
        find_stand_in(*targets[i], targets, i == kFrom ? options.stand_in : "", options);
    if (!found.target) {
      const std::string advice =
          i == kFrom ? ". Name a build of the same version with --stand-in" : "";
      results.add_gap({"The checks that are not safe to run on " + name,
                       "hllcheck could not start a test server of the same version: " +
                           found.why_none + advice});
      continue;
    }
    uses.push_back({i, found.target->facts().name, name, found.is_same_build});
    running[i] = std::exchange(targets[i], std::move(found.target));
  }
  return running;
}

}  // namespace hllcheck::conformance
