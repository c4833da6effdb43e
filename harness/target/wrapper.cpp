#include "harness/target/wrapper.hpp"

#include <algorithm>
#include <map>

#include "harness/target/detect_facts.hpp"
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
                                  {"--masterauth", ""},
                                  {"--slaveof", "no", "one"}};
  std::vector<hll::Command> greeting;
  int logins_tried = 0;

  // A build that cannot be told "no one" follows a port on which nothing listens, until it is
  // greeted.
  bool follow_nobody_instead() {
    const auto flag = std::find(flags.begin(), flags.end(), hll::Command{"--slaveof", "no", "one"});
    if (flag == flags.end()) {
      return false;
    }
    *flag = {"--slaveof", "127.0.0.1", std::to_string(free_port())};
    greeting.push_back({"SLAVEOF", "NO", "ONE"});
    return true;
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
      return named != flags.end() && follow_nobody_instead();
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

// The name of a template holds flags too.
std::string_view without_name(std::string_view message, const std::string& name) {
  return message.substr(message.starts_with(name) ? name.size() : 0);
}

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

}  // namespace

Recipe made_harmless(Recipe recipe, const std::string& name) {
  if (!recipe(ScratchFolder().path()).brings_configuration) {
    return recipe;
  }
  for (Overrides overrides;;) {
    try {
      Server server(overridden(recipe, overrides), name);
      const std::optional<hll::Reply> info =
          server.connection().ask({"INFO", "replication"}, kQuestionPatience);
      if (!info || info_field(info->text, "master_host") != "no" ||
          !overrides.follow_nobody_instead()) {
        return overridden(std::move(recipe), std::move(overrides));
      }
    } catch (const LockedOut&) {
      if (!overrides.try_another_login()) {
        throw;
      }
    } catch (const CheckError& error) {
      if (!overrides.drop_the_one_named_in(without_name(error.what(), name))) {
        throw;
      }
    }
  }
}

}  // namespace hllcheck
