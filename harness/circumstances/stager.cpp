#include "harness/circumstances/stager.hpp"

#include "harness/circumstances/record.hpp"

namespace hllcheck::harness {
namespace {

// Only a refusal by the server makes a circumstance unsupported. Any other error is a gap.
std::optional<SkipReason> skip_reason_in(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Unsupported& lack) {
    return SkipReason{SkipReason::Type::unsupported, lack.what()};
  } catch (const Untestable& reason) {
    return SkipReason{SkipReason::Type::unsafe, reason.what()};
  } catch (const CheckError& trouble) {
    return SkipReason{SkipReason::Type::refused, trouble.what()};
  } catch (const Mismatch& mismatch) {
    const std::string& command = mismatch.signature.command;
    return SkipReason{SkipReason::Type::refused,
                      "the set-up failed" + (command.empty() ? "" : " on " + command) +
                          (mismatch.failure ? ": the server " : ": ") + mismatch.actual};
  }
}

void start_stage(std::unique_ptr<Stage>& stage, const HostSource& target, Circumstances wanted) {
  HostOptions options = start_options_for(wanted);
  try {
    stage = std::make_unique<Stage>(target, options);
  } catch (const StartFailure& failure) {
    options.flags.emplace_back(options.in_cluster ? "--cluster" : "");
    if (std::ranges::any_of(options.flags,
                            [&](const std::string& flag) { return failure.refuses(flag); })) {
      throw Unsupported("the server does not support a setting that this needs");
    }
    throw;
  }
}

// It stops at the first circumstance that fails, since later ones may build on it.
SkippedCircumstances try_to_stage(std::unique_ptr<Stage>& stage, const HostSource& target,
                                  Circumstances wanted) {
  SkippedCircumstances lacking;
  if (const std::optional<SkipReason> skip_reason =
          skip_reason_in([&] { start_stage(stage, target, wanted); })) {
    start_stage(stage, target, {});  // if no server starts at all, no circumstance is to blame
    // Each is tried alone, unless that is the start that has just failed.
    for (const Circumstance one :
         wanted.list().size() > 1 ? wanted.list() : std::vector<Circumstance>()) {
      const HostOptions& its = record_of(one).start;
      if (const auto own = its.needs_flags() || its.on_port
                               ? skip_reason_in([&] { start_stage(stage, target, {one}); })
                               : std::nullopt) {
        lacking[one] = *own;
      }
    }
    return lacking.empty() ? SkippedCircumstances{{wanted.list().back(), *skip_reason}} : lacking;
  }
  for (const Circumstance one : wanted.list()) {
    if (const std::optional<SkipReason> skip_reason = skip_reason_in([&] {
          stage->set_up(record_of(one));
          if (one == wanted.list().back()) {
            stage->end_set_up();
          }
        })) {
      return {{one, *skip_reason}};
    }
  }
  return lacking;
}

}  // namespace

SkippedCircumstances Stager::known_to_lack(Circumstances wanted) const {
  const std::lock_guard lock(mutex_);
  SkippedCircumstances lacking = lacking_;
  std::erase_if(lacking, [&](const auto& entry) { return !wanted.has(entry.first); });
  return lacking;
}

std::unique_ptr<Stage> Stager::stage(const HostSource& target, Circumstances wanted) {
  // An error gets a second try, because another program may have taken the port, or a busy machine
  // may have caused a timeout.
  for (int tries = 1; known_to_lack(wanted).empty(); ++tries) {
    std::unique_ptr<Stage> stage;
    SkippedCircumstances lacking = try_to_stage(stage, target, wanted);
    if (lacking.empty()) {
      return stage;
    }
    std::erase_if(lacking, [&](const auto& entry) {
      return tries == 1 && entry.second.type == SkipReason::Type::refused;
    });
    const std::lock_guard lock(mutex_);
    lacking_.merge(lacking);
  }
  return nullptr;
}

}  // namespace hllcheck::harness
