#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "harness/base/text.hpp"
#include "harness/system/process.hpp"
#include "harness/target/open_target.hpp"

namespace hllcheck::harness {
namespace {

class LibraryTarget final : public Target {
 public:
  LibraryTarget(std::unique_ptr<Target> server, Hello hello, FilesRead files)
      : server_(std::move(server)),
        hello_(std::move(hello)),
        files_(std::move(files)),
        facts_(facts_of_library(server_->facts(), hello_)) {
    set_up_runs_ = server_->set_up_runs();
  }

  [[nodiscard]] const TargetFacts& facts() const override { return facts_; }
  void discard() override { server_->discard(); }
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& /*options*/) const override {
    throw Unsupported(lack_of(name(Feature::keyspace)).reason);
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<LibraryTarget>(server_->clone(), hello_, files_);
  }
  [[nodiscard]] std::optional<FilesRead> files_read(Duration /*timeout*/) const override {
    return files_;
  }

  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const override {
    const std::optional<SkipReason> skip_reason = reason_to_skip_on_library(hello_, plan);
    return skip_reason ? skip_reason : Target::reason_to_skip(plan);
  }

  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    Transcript transcript =
        reason_to_skip(plan) ? Transcript{} : server_->run(plan, count, sending);
    for (hll::Reply& reply : transcript.replies) {
      if (reply == hll::Reply::status(kRefusedLoad)) {
        transcript.refused_to_load = true;
        reply = hll::Reply::ok();
      }
    }
    return transcript;
  }

 private:
  std::unique_ptr<Target> server_;
  Hello hello_;
  FilesRead files_;
  TargetFacts facts_;
};

}  // namespace

Hello hello_of_library(const fs::path& program, const std::string& name) {
  const Ending ending = run_program(
      {.command = {program, "--claims"}, .environment = {"ASAN_OPTIONS=detect_leaks=0"}},
      std::chrono::minutes(1));
  // The library may print lines of its own around it.
  constexpr std::string_view kMark = "\nclaims ";
  const std::size_t at = ending.output.rfind(kMark);
  if (!ending.succeeded() || at == std::string::npos) {
    throw CheckError(fmt::format("{} does not start: it {}. The last lines of its log:\n{}", name,
                                 ending.describe(), last_lines(ending.output, 15)));
  }
  const std::string_view rest = std::string_view(ending.output).substr(at + kMark.size());
  const auto printed = nlohmann::json::parse(rest.substr(0, rest.find('\n')), nullptr, false);
  Hello hello = read_hello(printed, name);
  if (!printed.contains("hello")) {
    return hello;
  }
  const std::string text = from_hex(printed["hello"].get<std::string>()).value_or("");
  const Hello said = read_hello(nlohmann::json::parse(text, nullptr, false), name);
  for (const ClaimWord& one : kClaimWords) {
    if (said.claims.*one.claim && !(hello.claims.*one.claim)) {
      throw CheckError(
          fmt::format("{0} lists \"{1}\" under \"supports\" in hllcheck_hello, but does not define "
                      "hllcheck_{1}. Define the function, or remove \"{1}\" from the list",
                      name, one.word));
    }
  }
  hello.name = said.name;
  hello.ranges = said.ranges;
  return hello;
}

std::unique_ptr<Target> make_library_target(std::unique_ptr<Target> server, const Hello& hello,
                                            FilesRead files) {
  return std::make_unique<LibraryTarget>(std::move(server), hello, std::move(files));
}

}  // namespace hllcheck::harness
