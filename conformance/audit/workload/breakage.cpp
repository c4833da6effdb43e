#include "conformance/audit/workload/breakage.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kMostShapesNamed = 8;

class BrokenCalls {
 public:
  explicit BrokenCalls(const Traffic& traffic) : traffic_(traffic) {}

  void add(const hll::Command& command) {
    names_.insert(command[0]);
    const Shape shape = is_script_call(command) ? traffic_.scripts.shape_of(command)
                                                : Shape{"", abridged(command[0], 40), command[0]};
    const bool is_named = groups_.size() < kMostShapesNamed || groups_.contains(shape.family);
    ++(is_named ? groups_.try_emplace(shape.family, DifferenceGroup{shape}).first->second.count
                : others_);
  }

  // A script may catch the error with redis.pcall, and go on as if the command had run.
  void add_refusals_in_scripts(const hll::Reply& acl_log) {
    for (const hll::Reply& entry : acl_log.elements) {
      const hll::Reply* count = find_field(entry, "count");
      if (count != nullptr && field_in(entry, "context") == "lua") {
        const std::string name = upper_case(field_in(entry, "object"));
        names_.insert(name);
        groups_.try_emplace("lua " + name, DifferenceGroup{{"", name + " inside scripts"}})
            .first->second.count += static_cast<std::uint64_t>(count->number);
      }
    }
  }

  [[nodiscard]] Breakage breakage() const {
    Breakage all{{names_.begin(), names_.end()}, others_};
    std::vector<DifferenceGroup> groups =
        mapped(groups_, [](const auto& entry) { return entry.second; });
    std::ranges::stable_sort(groups, std::greater(), &DifferenceGroup::count);
    std::vector<std::string> parts;
    for (const DifferenceGroup& group : groups) {
      all.calls += group.count;
      parts.push_back(
          fmt::format("{} ({})", traffic_.title_of(group.shape), counted(group.count, "call")));
    }
    if (others_ > 0) {
      parts.push_back(counted(others_, "other call"));
    }
    all.text = listed_with(parts, " and ");
    return all;
  }

 private:
  const Traffic& traffic_;
  std::set<std::string> names_;
  std::map<std::string, DifferenceGroup> groups_;
  std::uint64_t others_ = 0;
};

// Asks a server which commands a user's own rules allow, key patterns included.
class Senders {
 public:
  Senders(Fixture& fixture, Client& admin, std::span<const AclUser> users)
      : client_(fixture.join(admin, "user")), are_anyone_(users.empty()) {
    for (const AclUser& user : users) {
      names_.push_back(fmt::format("hllcheck-sender-{}", names_.size()));
      hll::Command command{"ACL", "SETUSER", names_.back()};
      extend(command, user.rules);
      extend(command, {"nopass", "+multi", "+discard"});
      // Rules for databases are not tried, so they must not rule a command out.
      are_anyone_ =
          admin.ask(command).is_error() || contains(joined(user.rules, " "), "db=") || are_anyone_;
    }
  }

  // In a transaction that is discarded, the server checks each command and runs none.
  std::vector<bool> may_send(const Commands& commands) {
    std::vector<bool> allowed(commands.size(), are_anyone_);
    for (std::size_t user = 0; user < names_.size() && contains(allowed, false); ++user) {
      client_.need({"AUTH", names_[user], "any"});
      client_.need({"MULTI"});
      const Replies replies = client_.ask_all(commands);
      client_.need({"DISCARD"});
      for (std::size_t i = 0; i < replies.size(); ++i) {
        allowed[i] = allowed[i] || !replies[i].is_error();
      }
    }
    return allowed;
  }

 private:
  Client& client_;
  bool are_anyone_;
  std::vector<std::string> names_;
};

// An EXEC fails because of an earlier command, and so counts only if that one does. Returns whether
// a script failed, whoever sent it.
bool add_failures(const Batch& batch, std::span<const Replies> replies, Senders& senders,
                  BrokenCalls& broken) {
  const auto fails = [&](std::size_t at) {
    return replies[1][at].is_error() && replies[1][at] != replies[0][at];
  };
  Commands failed;
  for (std::size_t at = 0; at < batch.commands.size(); ++at) {
    if (fails(at) && batch.commands[at][0] != "EXEC") {
      failed.push_back(batch.commands[at]);
    }
  }
  const std::vector<bool> is_theirs = senders.may_send(failed);
  bool is_aborted = false;
  for (std::size_t at = 0, next = 0; at < batch.commands.size(); ++at) {
    const std::string& name = batch.commands[at][0];
    const bool is_broken = fails(at) && (name == "EXEC" ? is_aborted : is_theirs[next++]);
    is_aborted = name != "MULTI" && (is_aborted || is_broken);
    if (is_broken) {
      broken.add(batch.commands[at]);
    }
  }
  return std::ranges::any_of(failed, is_script_call);
}

void run_restricted(Fixture& fixture, const Workload& workload, const Restriction& restriction,
                    BrokenCalls& broken) {
  const std::vector<std::string>& denials = restriction.denials;
  const ByVersion<Client*> servers{&start_for_traffic(fixture, workload, 0),
                                   &start_for_traffic(fixture, workload, 1)};
  Senders senders(fixture, *servers[0], restriction.users);
  bool is_restricted = denials.empty();
  bool has_failing_script = false;
  std::uint64_t done = 0;
  workload.traffic.replay([&](const Batch& batch) {
    // The user's keys were stored before the workaround was applied.
    if (!batch.is_preparation && !std::exchange(is_restricted, true)) {
      hll::Command change{"ACL", "SETUSER", servers[1]->need({"ACL", "WHOAMI"}).text};
      extend(change, denials);
      servers[1]->need(change);
    }
    const std::vector<Replies> replies = run_on_all(servers, batch.commands);
    if (!batch.is_preparation) {
      has_failing_script = add_failures(batch, replies, senders, broken) || has_failing_script;
      done += batch.commands.size();
    }
    const std::uint64_t total = workload.traffic.commands();
    workload.progress->show("Running your traffic with a workaround", std::min(done, total), total);
    return true;
  });
  if (!denials.empty() && !has_failing_script) {
    broken.add_refusals_in_scripts(servers[1]->need({"ACL", "LOG", "128"}));
  }
}

}  // namespace

Breakage breakage_under(const Workload& workload, const Restriction& restriction) {
  BrokenCalls broken(workload.traffic);
  try {
    Fixture::run(workload.timeout,
                 [&](Fixture& fixture) { run_restricted(fixture, workload, restriction, broken); });
  } catch (const Mismatch& failure) {
    throw CheckError("a server " + failure.actual);
  }
  return broken.breakage();
}

}  // namespace hllcheck::conformance
