#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <regex>

#include "harness/base/text.hpp"
#include "harness/net/info.hpp"
#include "harness/target/open_target.hpp"
#include "harness/target/server.hpp"

namespace hllcheck::harness {
namespace {

using Cause = SandboxStop::Cause;

// Without the sandbox, a wrapper may have to pass SIGTERM on, to a container for instance.
constexpr Duration kWrapperGrace{2000};

constexpr std::size_t kLongestWrapperScript = 16384;

// A user name and password. They are set only on a test server, so that the greeting can log in.
constexpr const char* kTemporaryLogin = "hllcheck";

// Flags that replace each file, address and peer that a configuration may name. Each method adjusts
// them after a failed start, and says whether another start is worth trying.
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

  // Redis 7.0 still connects to the old port after "no one", so the port is set to 0 first. A build
  // that takes "no" for a host name replicates port 0 until the greeting stops that.
  bool stop_replication(bool took_no_for_a_host) {
    if (!std::exchange(has_left_primary, true)) {
      extend(flags, {{"--slaveof", "127.0.0.1", "0"}, {"--slaveof", "no", "one"}});
      return true;
    }
    greeting.push_back({"SLAVEOF", "NO", "ONE"});
    return took_no_for_a_host && std::erase(flags, hll::Command{"--slaveof", "no", "one"}) > 0;
  }

  // A flag that the build does not know cannot be set in its configuration either, so it is safe to
  // drop. The error message of the build quotes it.
  bool drop_refused_flag(const StartFailure& complaint) {
    const auto named = std::ranges::find_if(flags, [&](const hll::Command& flag) {
      const std::string word = flag[0].substr(2);
      return complaint.mentions("'" + word) || complaint.mentions(": " + word) ||
             complaint.mentions(flag[0]);
    });
    if (named == flags.end() || named->front() == "--slaveof") {
      return named != flags.end() && stop_replication(true);
    }
    flags.erase(named);
    return true;
  }

  bool try_another_login() {
    if (++logins_tried == 1) {
      flags.push_back({"--requirepass", ""});
    } else if (logins_tried == 2) {
      // The default user is defined by an ACL rule, or the build has no ACLs.
      extend(flags, {{"--requirepass", kTemporaryLogin},
                     {"--aclfile", ""},
                     {"--user", kTemporaryLogin, "on", "nopass", "~*", "+@all"}});
      greeting.insert(greeting.begin(),
                      {{"AUTH", kTemporaryLogin},
                       {"AUTH", kTemporaryLogin, kTemporaryLogin},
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
      extend(command, {"--dir", folder, "--save", "", "--appendonly", "no", "--port",
                       std::to_string(how.endpoint.port)});
    }
    if (how.endpoint.socket_path.empty() || how.endpoint.socket_path.size() > kLongestSocketPath) {
      extend(command, {"--unixsocket", "hllcheck.sock"});
    }
    for (const hll::Command& flag : overrides.flags) {
      extend(command, flag);
    }
    how.greeting = overrides.greeting;
    how.launch.sandbox.value().allows_log_check = true;
    return how;
  };
}

// The result of starting a recipe once.
struct TrialStart {
  Recipe recipe;
  /// Null if it answered.
  std::exception_ptr error;
  SandboxStop stop;
  /// Set if it ended by itself.
  std::optional<StartFailure> failure;
  bool is_locked_out = false;
  bool has_configuration_file = false;
  std::string primary;
  /// The server says that its data is not in the scratch folder.
  bool has_foreign_data = false;
  /// Why it did not start in the scratch folder, if this start was in the user's folder.
  std::string complaint_in_scratch;

  [[nodiscard]] bool is_harmless() const { return !error && primary.empty() && !has_foreign_data; }
};

TrialStart try_to_start(const Recipe& recipe, const std::string& name) {
  TrialStart trial{recipe};
  try {
    const std::unique_ptr<Host> server = start_server(recipe, name);
    const Ask ask = [&](const hll::Command& command) {
      try {
        return server->connect()->ask(command, kQuestionTimeout);
      } catch (const CheckError&) {  // if the sandbox has ended it, stop() says so
        return std::optional<hll::Reply>();
      }
    };
    ask({"DEL", kAbsentKey});  // a proxy calls its servers only now
    const std::string info = ask({"INFO"}).value_or(hll::Reply{}).text;
    trial.has_configuration_file = !info_field(info, "config_file").empty();
    trial.primary = info_field(info, "master_host");
    // When it starts in the user's folder, Redis uses that for data. The sandbox stops it if it
    // saves.
    const bool stays = recipe(server->folder()).launch.stays_in_working_folder;
    trial.has_foreign_data = (keeps_data_elsewhere(ask, server->folder()) &&
                              (!stays || keeps_data_elsewhere(ask, "."))) ||
                             std::regex_search(info, std::regex(":keys=[1-9]"));
    server->stop();
  } catch (const StoppedBySandbox& stopped) {
    trial = {recipe, std::current_exception(), stopped.stop};
  } catch (const StartFailure& failure) {
    trial = {recipe, std::current_exception(), {}, failure};
  } catch (const LockedOut&) {
    trial = {recipe, std::current_exception(), {}, {}, true};
  }
  return trial;
}

// A command that does not start in the scratch folder may need a file from the user's folder, as
// "python3 -m server" and "make" do.
TrialStart try_in_either_folder(const Recipe& recipe, const std::string& name) {
  const auto stay = [](ServerLaunch& how) { how.launch.stays_in_working_folder = true; };
  TrialStart in_scratch = try_to_start(recipe, name);
  if (!in_scratch.failure) {
    return in_scratch;
  }
  TrialStart trial = try_to_start(changed_by(recipe, stay), name);
  trial.complaint_in_scratch = in_scratch.failure->what();
  return trial;
}

// Learns by trial which of the flags this build takes.
TrialStart try_with_overrides(const Recipe& recipe, const std::string& name) {
  for (Overrides overrides;;) {
    TrialStart trial = try_to_start(overridden(recipe, overrides), name);
    const bool follows = !trial.primary.empty() || trial.stop.cause == Cause::connection;
    if (!(trial.is_locked_out ? overrides.try_another_login()
          : follows           ? overrides.stop_replication(trial.primary == "no")
                              : trial.failure && overrides.drop_refused_flag(*trial.failure))) {
      return trial;
    }
  }
}

[[noreturn]] void refuse_command(const std::string& name, const TrialStart& trial,
                                 const std::string& ending) {
  if (trial.error && !trial.stop) {
    std::rethrow_exception(trial.error);
  }
  std::string harm = "the sandbox stopped it when it tried to " + trial.stop.detail;
  std::string advice =
      "A server under test may change only its own processes and the files in its temporary "
      "folder. In a cmd: target, {dir} stands for that folder. If your command builds or prepares "
      "something, do that before you run hllcheck";
  if (trial.stop.cause == Cause::connection || !trial.primary.empty()) {
    harm = trial.stop ? harm : "it is configured as a replica of a different server";
    advice =
        "A server under test may connect only to servers that hllcheck starts. To test a running "
        "server or a proxy in front of it, give its address as the target";
  } else if (!trial.stop) {
    harm = "it uses data from outside its temporary folder";
    advice =
        "Use {dir} as the server's data folder in a cmd: target, or make your script pass its "
        "arguments on to the server, so that hllcheck can add --dir";
  }
  throw CheckError(fmt::format("{} cannot be tested: {}. {}{}", name, harm, advice, ending));
}

// Whether the command is a binary that gets only our flags, with no script in between.
bool is_plain_program(const Recipe& recipe) {
  const ServerLaunch how = recipe(ScratchFolder().path());
  return how.takes_flags && std::ifstream(how.launch.command.front()).get() == '\x7f';
}

// Whether it has "." as an argument, or starts a program as "./server", itself or in its script.
bool asks_for_working_folder(const Recipe& recipe) {
  const std::vector<std::string> command = recipe(ScratchFolder().path()).launch.command;
  std::string script(kLongestWrapperScript, '\0');
  std::ifstream(command.front()).read(script.data(), std::ssize(script));
  const std::regex starts_program(R"((^|[;&|\n]|exec) *\./\w)");
  return (script.starts_with("#!") && std::regex_search(script, starts_program)) ||
         std::ranges::any_of(command, [&](const std::string& word) {
           return word == "." || std::regex_search(word, starts_program);
         });
}

Recipe without_sandbox(const Recipe& recipe, const std::string& name) {
  const Duration grace = is_plain_program(recipe) ? Duration(0) : kWrapperGrace;
  const Recipe as_it_is = changed_by(recipe, [=](ServerLaunch& how) { how.launch.grace = grace; });
  // Without the sandbox, a command that empties its scratch folder would empty the user's folder
  // instead. So it is tried there only if it seems to need that.
  const auto try_it = asks_for_working_folder(recipe) ? try_in_either_folder : try_to_start;
  try {
    return try_it(as_it_is, name).recipe;
  } catch (const AddressTaken& taken) {
    if (!taken.ends_with_the_command) {
      throw;
    }
    const auto trust = [](ServerLaunch& how) { how.listens_elsewhere = true; };
    return try_it(changed_by(as_it_is, trust), name).recipe;
  }
}

}  // namespace

Recipe made_harmless(const Recipe& recipe, const std::string& name, const Access& access) {
  if (access.unsafe) {
    return without_sandbox(recipe, name);
  }
  const std::string unsafe_hint =
      access.offers_unsafe ? ". To run the target without the sandbox, add --unsafe" : "";
  const TrialStart plain = try_in_either_folder(
      changed_by(recipe, [](ServerLaunch& how) { how.launch.sandbox.emplace(); }), name);
  if (plain.stop.cause == Cause::unavailable) {
    if (is_plain_program(recipe)) {
      return changed_by(recipe, [](ServerLaunch& how) { how.may_be_a_proxy = true; });
    }
    throw CheckError(
        fmt::format("{} cannot be tested: scripts and cmd: targets run in a sandbox, which is not "
                    "available here ({}). Give the path of a server binary as the target instead, "
                    "which needs no sandbox{}",
                    name, plain.stop.detail, unsafe_hint));
  }
  if (plain.failure) {
    std::rethrow_exception(plain.error);
  }
  if (plain.is_harmless() && !plain.has_configuration_file) {
    return plain.recipe;
  }
  const TrialStart changed = try_with_overrides(plain.recipe, name);
  if (changed.is_harmless() || plain.is_harmless()) {
    return changed.is_harmless() ? changed.recipe : plain.recipe;
  }
  // What remains despite the flags is what the user has to change.
  const std::string first_failure = plain.complaint_in_scratch.empty()
                                        ? ""
                                        : ". hllcheck tried the target in your working folder "
                                          "because it first failed in its temporary folder: " +
                                              plain.complaint_in_scratch;
  refuse_command(name, changed.stop ? changed : plain, unsafe_hint + first_failure);
}

}  // namespace hllcheck::harness
