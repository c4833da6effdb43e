#include <algorithm>

#include "conformance/audit/config/running_server.hpp"
#include "conformance/audit/lineup.hpp"
#include "harness/net/info.hpp"
#include "harness/target/open_target.hpp"
#include "harness/target/versions.hpp"

namespace hllcheck::conformance {
namespace {

std::string build_of(const Target& target, Duration timeout) {
  const std::vector<hll::Command> question{{"INFO", "server"}};
  return info_field(ask_harmlessly(target, question, timeout).front().text, "redis_build_id");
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

}  // namespace

StandIn find_stand_in(const Target& running, std::span<const std::unique_ptr<Target>> others,
                      const std::string& named, const Access& access, const RunContext& context) {
  Progress& progress = *context.progress;
  const std::string& version = running.facts().version;
  const std::string build = build_of(running, context.timeout);
  const auto is_same_build = [&](const Target& other) {
    return !other.is_shared() && other.facts().version == version && !build.empty() &&
           build_of(other, context.timeout) == build;
  };
  const auto taking = [&](std::unique_ptr<Target> target) {
    const bool is_same = is_same_build(*target);
    return StandIn{std::move(target), is_same};
  };
  if (!named.empty()) {
    std::vector<std::unique_ptr<Target>> opened = open_targets({&named, 1}, progress, access);
    if (opened.size() != 1 || opened.front()->is_shared()) {
      throw InputError("--stand-in takes one server that hllcheck starts");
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
    return {.why_none = "it does not say that it is a release of Redis or Valkey"};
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

}  // namespace hllcheck::conformance
