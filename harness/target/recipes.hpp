// How to start each kind of server.
#pragma once

#include <functional>

#include "harness/net/socket.hpp"
#include "harness/system/process.hpp"
#include "harness/system/words.hpp"
#include "hll/reply.hpp"

namespace hllcheck::harness {

struct ServerLaunch {
  Launch launch;
  Endpoint endpoint;
  /// Its sanitizers write their reports to files of this name in its folder, if it is not empty.
  std::string sanitizer_log;
  /// It takes any of redis-server's flags.
  bool takes_flags = false;
  /// These are sent before the server is first used, and their replies are ignored.
  std::vector<hll::Command> greeting;
  /// It is the user's program and has no sandbox, so each start is checked for connections to
  /// other servers.
  bool may_be_a_proxy = false;
  /// Under --unsafe, its socket is held by a process that is not ours, as a container's is.
  bool listens_elsewhere = false;
};

/// How to start a server in a given scratch folder.
using Recipe = std::function<ServerLaunch(const fs::path& folder)>;

/// The same recipe, with `change` applied to each launch.
Recipe changed_by(Recipe recipe, std::function<void(ServerLaunch&)> change);

/// For any executable that takes redis-server's flags.
Recipe redis_recipe(const fs::path& program);

/// For a server that hllcheck built with sanitizers. Naming the functions of a stack takes longer
/// than all else about a crash.
Recipe sanitized_recipe(const fs::path& program, bool name_functions);

/// The flags come before the recipe's own, which therefore win. Throws Untestable if it takes none.
Recipe recipe_with_flags(Recipe recipe, std::vector<std::string> flags);
Recipe kvrocks_recipe(const fs::path& program);

/// For a Python that has the fakeredis package.
Recipe fakeredis_recipe(const fs::path& python);

/// The words of a command line, split as a shell would split them, with the absolute path of the
/// program. `form` is what the user wrote before it, such as "cmd:". Throws InputError.
std::vector<std::string> command_words(std::string_view text, const std::string& form);

/// For the TEMPLATE of cmd:TEMPLATE. Throws InputError.
Recipe template_recipe(std::string_view words);

}  // namespace hllcheck::harness
