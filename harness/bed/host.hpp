// A live server, and where servers of one kind come from.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/bed/safety.hpp"
#include "harness/judge/transcript.hpp"
#include "harness/net/connection.hpp"
#include "harness/system/files.hpp"

namespace hllcheck {

struct TargetFacts {
  /// As the user wrote it, with *** for each word that may be a password.
  std::string name;
  /// What it says it is. For people only.
  std::string version;
  Features features;
  /// Its hll-sparse-max-bytes when it starts.
  std::uint64_t sparse_limit = hll::kDefaultSparseLimit;
  /// The executable that hllcheck starts, if there is one.
  std::string program;
  /// hllcheck started it, and may crash it.
  bool is_ours = true;
  /// It is then connected to again, so that this one fault does not hide all others.
  bool hangs_up_after_errors = false;
  bool takes_only_text = false;
  /// As a proxy does at a command that it does not know, or whose arguments it cannot read.
  bool hangs_up_instead_of_errors = false;
  /// Without ECHO, a reply too many or too few cannot be told at once.
  bool echoes = true;
  SafetyLimits safety;

  /// What the title of a finding calls it.
  [[nodiscard]] const char* role() const {
    return features.has(Feature::keyspace) ? "the server" : "the library";
  }
};

struct HostOptions {
  /// More of redis-server's flags.
  std::vector<std::string> flags;
  /// Other servers must be able to reach it.
  bool on_port = false;
  bool in_cluster = false;
  /// A file or a folder to copy into its folder before it starts, and the name that it gets there.
  std::vector<std::pair<fs::path, std::string>> files;
  /// DEBUG is turned on, where that takes a flag.
  bool with_debug = false;
  /// It must have no clients but ours.
  bool alone = false;

  [[nodiscard]] bool needs_flags() const { return !flags.empty() || in_cluster || !files.empty(); }
};

/// A server ended before it first answered.
struct StartFailure : CheckError {
  StartFailure(const std::string& message, Failure how, std::string unmasked_log)
      : CheckError(message), failure(std::move(how)), unmasked_log_(std::move(unmasked_log)) {}

  [[nodiscard]] bool mentions(std::string_view words) const {
    return unmasked_log_.find(words) != std::string::npos;
  }
  /// Whether it gave up with a complaint that names this flag.
  [[nodiscard]] bool refuses(std::string_view flag) const {
    return failure.signal.empty() && flag.starts_with("--") && mentions(flag.substr(2));
  }

  /// It has a signal if the server crashed, and none if it gave up.
  Failure failure;

 private:
  std::string unmasked_log_;
};

class Host {
 public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  /// Throws CheckError.
  virtual std::unique_ptr<Connection> connect() = 0;
  /// After a connection failed: what became of the server. It may end the server. Throws
  /// CheckError if the machine or the network is to blame.
  virtual Failure diagnose(Failure seen) = 0;
  /// Null unless it is someone else's.
  virtual Visit* visit() { return nullptr; }
  /// What the keys of a check must start with. It keeps them in one slot or shard.
  [[nodiscard]] virtual std::string key_prefix() const { return ""; }

  // These mean something only for a server that hllcheck started.

  /// To port(), even if it has a unix socket too. Throws CheckError.
  virtual std::unique_ptr<Connection> connect_over_tcp() { return connect(); }
  /// How it died, if it has although it was not stopped.
  virtual std::optional<Failure> death() { return std::nullopt; }
  /// What its sanitizers have reported although it lives.
  [[nodiscard]] virtual std::optional<Failure> undefined_behaviour() const { return std::nullopt; }
  /// Throws CheckError if a lack of disk, memory or processes may be why it misbehaved. It ends the
  /// server.
  virtual void rule_out_the_machine() {}
  /// Throws CheckError if another server has taken it.
  [[nodiscard]] virtual std::uint16_t port() const { return 0; }
  [[nodiscard]] virtual fs::path folder() const { return {}; }
  /// Ends it, and gives its log.
  virtual std::string stop() { return ""; }
};

class HostSource {
 public:
  HostSource() = default;
  HostSource(const HostSource&) = delete;
  HostSource& operator=(const HostSource&) = delete;
  virtual ~HostSource() = default;

  [[nodiscard]] virtual const TargetFacts& facts() const = 0;
  /// Throws Untestable if there can be none such, and CheckError.
  [[nodiscard]] virtual std::unique_ptr<Host> host(const HostOptions& options) const = 0;
};

}  // namespace hllcheck
