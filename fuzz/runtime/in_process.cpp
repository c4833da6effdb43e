// Runs a case on the tree's own code, and judges each reply and stored value.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "fuzz/runtime/runtime.hpp"
#include "fuzz/standins/tree_server.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/judge/judge.hpp"

namespace hllcheck {
namespace {

bool has_new_undefined_behaviour = false;

std::vector<Signature> deaths_to_skip() {
  std::vector<Signature> deaths;
  for (const std::string_view line : lines_of(setting(channel::kSkip))) {
    const auto input = static_cast<hll::InputClass>(std::strtol(line.data(), nullptr, 10));
    deaths.push_back({Kind::crash, std::string(line.substr(line.find(' ') + 1)), input});
  }
  return deaths;
}

Transcript run_plan(const Plan& plan) {
  Transcript transcript;
  transcript.replies.reserve(plan.exchanges.size());
  for (std::size_t at = 0; at < plan.exchanges.size() && !transcript.failure; ++at) {
    if (auto words = tree_server::run(plan.exchanges[at].command, transcript.replies)) {
      transcript.failure = {Failure::Type::crash, std::move(*words), at};
    } else if (transcript.replies.size() != at + 1) {
      const bool none = transcript.replies.size() == at;
      transcript.failure = {none ? Failure::Type::no_reply : Failure::Type::extra_reply,
                            "not one reply", at};
    }
    transcript.replies.resize(transcript.failure ? at : at + 1);
  }
  tree_server::reset();
  return transcript;
}

// The campaign runs the case again to see what it shows, so the name only keeps repeats out.
void report(const Case& source, const std::string& name, const std::string& what) {
  static std::set<std::string> reported;
  const std::string_view folder = setting(channel::kWork);
  if (folder.empty()) {
    std::fprintf(stderr, "%s: %s\n%s", name.c_str(), what.c_str(), to_text(source).c_str());
    std::abort();
  }
  if (!reported.insert(name).second) {
    return;
  }
  if (std::FILE* file = std::fopen((std::string(folder) + "/" + name + ".case").c_str(), "w")) {
    std::fputs(to_text(source).c_str(), file);
    std::fclose(file);
  }
}

}  // namespace

void run_case(const Case& source, channel::Tally& tally) {
  static const bool kJudged = setting(channel::kUnjudged).empty();
  static const std::vector<Signature> kSkipped = deaths_to_skip();
  const Plan plan = make_plan(source);
  Observation observed;
  if (kJudged || !kSkipped.empty()) {
    observed.forecast = std::make_shared<const Forecast>(plan, hll::Model(judging_profile()));
  }
  if (std::any_of(kSkipped.begin(), kSkipped.end(), [&](const Signature& death) {
        return could_show(plan, *observed.forecast, death);
      })) {
    ++tally.skipped;
    return;
  }
  observed.transcript = run_plan(plan);
  if (std::exchange(has_new_undefined_behaviour, false) && !setting(channel::kWork).empty()) {
    report(source, "undefined-" + std::to_string(tally.inputs), "");
  }
  if (!kJudged) {
    if (const std::optional<Failure>& failure = observed.transcript.failure) {
      report(source, "failure-" + std::to_string(std::hash<std::string>{}(failure->detail)),
             failure->detail);
    }
    return;
  }
  const Judgement judgement = judge(plan, observed);
  tally.compared += judgement.counts_compared + judgement.values_compared;
  for (const Difference& difference : judgement.differences) {
    if (difference.signature.field != kWordingField) {
      report(source, difference.signature.id(), difference.actual + ", not " + difference.expected);
    }
  }
}

}  // namespace hllcheck

// UBSan calls this once for each place in the source, and carries on.
extern "C" void __ubsan_on_report() { hllcheck::has_new_undefined_behaviour = true; }
