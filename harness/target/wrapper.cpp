#include "harness/target/wrapper.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/net/info.hpp"
#include "harness/target/server.hpp"

namespace hllcheck {
namespace {

// Only a scratch server ever has it, and only until it has been greeted.
constexpr const char* kWayIn = "hllcheck";

struct Overrides {
  std::vector<hll::Command> flags{{"--pidfile", "hllcheck.pid"},
                                  {"--logfile", ""},
                                  {"--syslog-enabled", "no"},
                                  {"--daemonize", "no"},
                                  {"--supervised", "no"},
                                  {"--dbfilename", "dump.rdb"},
                                  {"--appendfilename", "appendonly.aof"},
                                  {"--appenddirname", "appendonlydir"},
                                  {"--cluster-enabled", "no"},
                                  {"--cluster-config-file", "nodes.conf"},
                                  {"--cluster-port", "0"},
                                  {"--bind", "127.0.0.1"},
                                  {"--tls-port", "0"},
                                  {"--tls-replication", "no"},
                                  {"--tls-cluster", "no"},
                                  {"--min-slaves-to-write", "0"},
                                  {"--masteruser", ""},
                                  {"--masterauth", ""}};
  std::vector<hll::Command> greeting;
  int logins_tried = 0;
  bool has_left_primary = false;

  // Redis 7.0 still calls the old port after "no one", so that becomes 0 first. A build that cannot
  // be told "no one" follows port 0 until it is greeted.
  bool follow_nobody(bool has_misread_it) {
    if (!std::exchange(has_left_primary, true)) {
      flags.insert(flags.end(), {{"--slaveof", "127.0.0.1", "0"}, {"--slaveof", "no", "one"}});
      return true;
    }
    greeting.push_back({"SLAVEOF", "NO", "ONE"});
    return has_misread_it && std::erase(flags, hll::Command{"--slaveof", "no", "one"}) > 0;
  }

  // What a build does not know, no configuration can have turned on. It quotes what it refuses.
  bool drop_the_one_named_in(std::string_view complaint) {
    const auto named = std::find_if(flags.begin(), flags.end(), [&](const hll::Command& flag) {
      const std::string word = flag[0].substr(2);
      return complaint.find("'" + word) != std::string_view::npos ||
             complaint.find(": " + word) != std::string_view::npos ||
             complaint.find(flag[0]) != std::string_view::npos;
    });
    if (named == flags.end() || named->front() == "--slaveof") {
      return named != flags.end() && follow_nobody(true);
    }
    flags.erase(named);
    return true;
  }

  bool try_another_login() {
    if (++logins_tried == 1) {
      flags.push_back({"--requirepass", ""});
    } else if (logins_tried ==
               2) {  // the default user is defined by an ACL rule, or the build has no ACLs
      flags.insert(flags.end(), {{"--requirepass", kWayIn},
                                 {"--aclfile", ""},
                                 {"--user", kWayIn, "on", "nopass", "~*", "+@all"}});
      greeting.insert(greeting.begin(),
                      {{"AUTH", kWayIn},
                       {"AUTH", kWayIn, kWayIn},
                       {"CONFIG", "SET", "requirepass", ""},
                       {"ACL", "SETUSER", "default", "on", "nopass", "~*", "+@all"},
                       {"ACL", "SETUSER", "default", "&*"}});
    }
    return logins_tried <= 2;
  }
};

Recipe overridden(Recipe recipe, Overrides overrides) {
  return [recipe = std::move(recipe), overrides = std::move(overrides)](const fs::path& folder) {
    ServerLaunch how = recipe(folder);
    std::vector<std::string>& command = how.launch.command;
    if (!how.takes_flags) {
      command.insert(command.end(), {"--dir", folder, "--save", "", "--appendonly", "no", "--port",
                                     std::to_string(how.endpoint.port)});
    }
    if (how.endpoint.socket_path.empty() || how.endpoint.socket_path.size() > kLongestSocketPath) {
      command.insert(command.end(), {"--unixsocket", "hllcheck.sock"});
    }
    for (const hll::Command& flag : overrides.flags) {
      command.insert(command.end(), flag.begin(), flag.end());
    }
    how.greeting = overrides.greeting;
    return how;
  };
}

Recipe confined(Recipe recipe, Confinement rules) {
  return [recipe = std::move(recipe), rules](const fs::path& folder) {
    ServerLaunch how = recipe(folder);
    how.launch.confinement = rules;
    return how;
  };
}

// What one confined start has shown.
struct FirstStart {
  Trespasses trespasses;
  /// Null if it answered.
  std::exception_ptr error;
  bool is_locked_out = false;
  /// How it ended, if it did not start.
  std::optional<Failure> end;
  bool has_configuration_file = false;
  std::string primary;
  /// It says that its data is not in the scratch folder.
  bool has_foreign_data = false;

  [[nodiscard]] bool is_harmless() const {
    return !error && primary.empty() && !has_foreign_data && trespasses.peers.empty();
  }
};

FirstStart start_confined(const Recipe& recipe, const std::string& name, Confinement rules) {
  FirstStart seen;
  try {
    Server server(confined(recipe, rules), name);
    const Ask ask = [&](const hll::Command& command) {
      try {
        return server.connect()->ask(command, kQuestionPatience);
      } catch (const CheckError&) {  // it was ended for calling a peer
        return std::optional<hll::Reply>();
      }
    };
    ask({"DEL", kAbsentKey});  // a proxy calls its servers only now
    const std::string info = ask({"INFO"}).value_or(hll::Reply{}).text;
    seen.has_configuration_file = !info_field(info, "config_file").empty();
    seen.primary = info_field(info, "master_host");
    seen.has_foreign_data =
        keeps_data_elsewhere(ask, server.folder()) || !info_field(info, "db0").empty();
    seen.trespasses = trespasses_in(server.folder());
  } catch (const StartFailure& failure) {
    seen = {failure.trespasses, std::current_exception(), false, failure.failure};
  } catch (const LockedOut&) {
    seen = {{}, std::current_exception(), true};
  }
  return seen;
}

// It learns by trial which of the flags this build takes.
std::pair<Recipe, FirstStart> start_overridden(const Recipe& recipe, const std::string& name,
                                               Confinement rules) {
  for (Overrides overrides;;) {
    const Recipe changed = overridden(recipe, overrides);
    FirstStart seen = start_confined(changed, name, rules);
    const bool follows = !seen.primary.empty() || !seen.trespasses.peers.empty();
    if (!(seen.is_locked_out ? overrides.try_another_login()
          : follows          ? overrides.follow_nobody(seen.primary == "no")
                             : seen.end && overrides.drop_the_one_named_in(seen.end->log))) {
      return {changed, std::move(seen)};
    }
  }
}

[[noreturn]] void refuse_command(const std::string& name, const FirstStart& seen) {
  std::vector<std::string> harms;
  const auto add = [&](const char* verb, const std::set<std::string>& all) {
    if (!all.empty()) {
      harms.push_back(verb + abridged(joined(std::vector(all.begin(), all.end()), ", "), 300));
    }
  };
  add("change ", seen.trespasses.touched);
  add("talk to a server on ", seen.trespasses.peers);
  if (seen.has_foreign_data || !seen.primary.empty()) {
    harms.emplace_back("use data that is not in its scratch folder");
  }
  if (harms.empty()) {
    std::rethrow_exception(seen.error);
  }
  throw CheckError(fmt::format(
      "{} was not run: it would {}, and redis-server's flags do not change that. Make it keep to "
      "{{dir}}, or pass its last arguments on to the server.{}",
      name, joined(harms, " and "),
      seen.end ? " Kept from that, it " + seen.end->detail + ". Its log ends:\n" +
                     last_lines(seen.end->log, 5)
               : ""));
}

bool may_need_real_writes(const FirstStart& seen) {
  const std::set<std::string>& peers = seen.trespasses.peers;
  const std::set<std::string>& addresses = seen.trespasses.addresses;
  // A proxy calls the ports that its own servers were kept from.
  return peers.empty() ? seen.end && addresses.empty() : addresses.contains(*peers.begin());
}

}  // namespace

Recipe made_harmless(const Recipe& recipe, const std::string& name, bool is_unsafe) {
  const std::int64_t now =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const ServerLaunch how = recipe(ScratchFolder().path());
  // It gets only our flags, and no script stands in between.
  const bool is_plain_program = how.takes_flags && how.launch.grace.count() == 0;
  std::optional<FirstStart> first;
  // Only a command that cannot start without writing for real gets the second round.
  for (const std::int64_t own_files_since : {std::int64_t{0}, now}) {
    const Confinement trial{.own_files_since = own_files_since, .is_trial = true};
    const auto for_good = [&](const Recipe& chosen, const FirstStart& seen) {
      return confined(chosen, {seen.has_configuration_file ? own_files_since : now});
    };
    const FirstStart plain = start_confined(recipe, name, trial);
    if (plain.trespasses.was_not_confined) {
      if (is_plain_program || is_unsafe) {
        return recipe;
      }
      throw CheckError(
          name +
          " was not run: this kernel cannot show what it would change, which takes Linux 5.9 with "
          "seccomp. If it names no files or peers of a real server, --unsafe runs it");
    }
    const std::set<std::string>& touched = plain.trespasses.touched;
    const std::set<std::string>& peers = plain.trespasses.peers;
    const bool touches_nothing = touched.empty() && peers.empty();
    if (plain.is_harmless() && touches_nothing && !plain.has_configuration_file) {
      return is_plain_program ? recipe : for_good(recipe, plain);
    }
    first = first.value_or(plain);
    if (plain.end && touches_nothing) {
      break;
    }
    if (const auto [changed, seen] = start_overridden(recipe, name, trial);
        seen.is_harmless() && (!plain.is_harmless() || plain.has_configuration_file ||
                               seen.trespasses.touched != touched)) {
      return for_good(changed, seen);
    }
    if (plain.is_harmless()) {
      return for_good(recipe, plain);
    }
    if (!may_need_real_writes(plain)) {
      break;
    }
  }
  if (!is_unsafe) {
    refuse_command(name, *first);
  }
  return recipe;
}

}  // namespace hllcheck
