#include "harness/triage/results.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/fixture/failures.hpp"
#include "harness/system/process.hpp"
#include "harness/triage/causes.hpp"

namespace hllcheck::harness {
namespace {

// Other threads have ended and freed their stacks by now, so this asks for many stacks' worth.
bool has_memory_for_a_thread() {
  constexpr std::size_t kSize = std::size_t{512} << 20;
  void* const space = mmap(nullptr, kSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return space != MAP_FAILED && munmap(space, kSize) == 0;
}

}  // namespace

void for_each_finding(std::span<const Finding> findings, std::span<const MoreFindings> more,
                      const std::function<void(const Finding&)>& visit) {
  for (std::size_t at = 0; at < findings.size(); ++at) {
    visit(findings[at]);
    const bool is_last = at + 1 == findings.size() || findings[at + 1].id != findings[at].id;
    for (const MoreFindings& rest : more) {
      for (std::size_t i = 0; is_last && rest.id == findings[at].id && i < rest.count; ++i) {
        visit(rest.at(i));
      }
    }
  }
}

std::size_t count_of(std::span<const MoreFindings> more, const std::string& id) {
  std::size_t count = 0;
  for (const MoreFindings& rest : more) {
    count += rest.id == id ? rest.count : 0;
  }
  return count;
}

void Results::add(Finding finding) {
  if (finding.is_of_stored_key()) {  // these may be many, and KeyFindings has each only once
    findings.push_back(std::move(finding));
    return;
  }
  const auto same = std::ranges::find_if(findings, [&](const Finding& other) {
    return other.id == finding.id && other.evidence.key == finding.evidence.key &&
           (finding.origin == Origin::a_case || other.actual.what == finding.actual.what) &&
           fault_of(other).is_same_as(fault_of(finding));
  });
  if (same == findings.end()) {
    findings.push_back(std::move(finding));
    return;
  }
  for (std::string& target : finding.targets) {
    if (same->change == finding.change) {
      add_once(same->targets, std::move(target));
    }
  }
}

void Results::add_gap(Gap gap) { add_once(gaps, std::move(gap)); }

void Results::add_note(std::string note) { add_once(notes, std::move(note)); }

void Results::leave_out(const std::string& what, const std::string& why, bool is_gap) {
  is_gap ? add_gap({what, why})
         : add_once(not_tested, what + ": " + why + (why.ends_with('.') ? "" : "."));
}

void Results::take_in(Results more) {
  for (Finding& finding : more.findings) {
    add(std::move(finding));
  }
  for (Gap& gap : more.gaps) {
    add_gap(std::move(gap));
  }
  for (const auto lines : {&Results::notes, &Results::not_tested}) {
    for (std::string& line : more.*lines) {
      add_once(this->*lines, std::move(line));
    }
  }
  extend(costs, more.costs);
  extend(quirks, more.quirks);
  extend(warnings, more.warnings);
}

std::string reason_for(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return kLittleMemoryAdvice;
  }
  if (const auto* failure = dynamic_cast<const std::system_error*>(&error)) {
    // A thread fails to start with the same code whether processes or memory are short.
    if (failure->code() == std::errc::resource_unavailable_try_again) {
      return has_memory_for_a_thread() ? kFewProcessesAdvice : kLittleMemoryAdvice;
    }
    if (failure->code() == std::errc::not_enough_memory ||
        failure->code() == std::errc::too_many_files_open) {
      return system_reason(failure->code().value());
    }
  }
  if (const auto* mismatch = dynamic_cast<const Mismatch*>(&error)) {
    return (mismatch->failure ? "during the set-up, a server "
                              : "during the set-up, a server returns something unexpected: ") +
           mismatch->actual;
  }
  return error.what();
}

std::optional<std::string> error_in(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const CheckError& error) {
    return error.what();
  } catch (const Untestable& error) {  // the user asked for this work, so it is a gap here
    return error.what();
  } catch (const Interrupted& interrupt) {
    return interrupt.what();
  } catch (const std::system_error& error) {
    return reason_for(error);
  } catch (const std::bad_alloc& error) {
    return reason_for(error);
  } catch (const Mismatch& outside_any_check) {
    return reason_for(outside_any_check);
  }
}

bool Results::attempt(const std::string& what, const std::function<void()>& work) {
  const std::optional<std::string> error = error_in(work);
  if (error) {
    add_gap({what, *error});
  }
  return !error;
}

void Results::settle(const Baseline& baseline) {
  for (std::vector<Finding>* list : {&findings, &quirks, &warnings}) {
    group_by_cause(*list);
  }
  known = take_known(findings, baseline);
}

Status Results::status() const {
  if (std::ranges::any_of(findings, [&](const Finding& one) { return acts_on(one); })) {
    return Status::findings;
  }
  return gaps.empty() ? Status::nothing_to_act_on : Status::not_checked;
}

}  // namespace hllcheck::harness
