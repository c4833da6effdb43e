#include "harness/system/supervisor.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <memory>
#include <tuple>

#include "harness/base/text.hpp"
#include "harness/system/process_tree.hpp"

namespace hllcheck::harness {
namespace {

using Cause = SandboxStop::Cause;

constexpr int kNoArgument = -1;

// System calls that change a file, with the positions of their arguments. Without a name, the
// descriptor is the file itself. A call that names two files is in two rows, the source first.
struct FileCall {
  enum Effect { changes, changes_link, creates, opens };

  /// Their names, with spaces between.
  std::string_view calls;
  Effect effect;
  int descriptor;
  int name;
  /// The flags of open(), or AT_SYMLINK_NOFOLLOW and similar ones.
  int flags = kNoArgument;

  /// Whether, with these flags, the call acts on what a symbolic link points to.
  [[nodiscard]] bool follows_link(int given) const {
    if (effect == changes || effect == opens) {
      return (given & (effect == opens ? O_NOFOLLOW : AT_SYMLINK_NOFOLLOW)) == 0;
    }
    return (given & AT_SYMLINK_FOLLOW) != 0;
  }
};

constexpr auto kFileCalls = std::to_array<FileCall>({
    {"open", FileCall::opens, kNoArgument, 0, 1},
    {"openat", FileCall::opens, 0, 1, 2},
    {"creat", FileCall::opens, kNoArgument, 0},
    {"link rename unlink rmdir lchown lsetxattr", FileCall::changes_link, kNoArgument, 0},
    {"renameat renameat2 unlinkat", FileCall::changes_link, 0, 1},
    {"linkat", FileCall::changes_link, 0, 1, 4},
    {"mkdir mknod", FileCall::creates, kNoArgument, 0},
    {"mkdirat mknodat", FileCall::creates, 0, 1},
    {"symlink link rename", FileCall::creates, kNoArgument, 1},
    {"symlinkat", FileCall::creates, 1, 2},
    {"linkat renameat renameat2", FileCall::creates, 2, 3},
    {"truncate chmod chown utime utimes setxattr removexattr", FileCall::changes, kNoArgument, 0},
    {"fchmod fchown fsetxattr fremovexattr", FileCall::changes, 0, kNoArgument},
    {"fchmodat", FileCall::changes, 0, 1},
    {"fchownat", FileCall::changes, 0, 1, 4},
    {"utimensat", FileCall::changes, 0, 1, 3},
});

// The C library asks these about users and hosts, and reads the plain files if they refuse.
constexpr auto kNameServices = std::to_array(
    {"/run/nscd", "/run/systemd/userdb", "/run/systemd/resolve", "/var/lib/sss/pipes"});

[[noreturn]] void deny(std::string what, Cause cause = Cause::violation) {
  throw SandboxStop{cause, std::move(what)};
}

[[noreturn]] void deny_uninspectable_call() {
  deny(
      "make a system call that hllcheck is not permitted to inspect (this happens when a program "
      "switches to a different user)");
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

bool exists_or_is_hidden(const fs::path& file) {
  struct stat status {};
  return lstat(file.c_str(), &status) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

bool is_under_own_proc(const fs::path& file) {
  constexpr std::string_view kProc = "/proc/";
  const std::string& text = file.native();
  return text.starts_with(kProc) &&
         descends_from(static_cast<pid_t>(std::strtol(&text[kProc.size()], nullptr, 10)), getpid());
}

// Runtimes try to write these at each start, and run the same code when they cannot: Python's
// bytecode, Java's counters, a shell's terminal, libuuid's clock, and settings such as a thread's
// name.
bool can_do_without(const fs::path& file) {
  return file == "/dev/tty" || lies_in(file, "/var/lib/libuuid") || is_under_own_proc(file) ||
         std::ranges::any_of(file, [](const fs::path& part) {
           return part == "__pycache__" || part.native().starts_with("hsperfdata_");
         });
}

// The kernel hands these ports out at random, so no stopped server counts on getting one back.
bool is_ephemeral(std::uint16_t port) {
  unsigned lowest = 0;
  return std::ifstream("/proc/sys/net/ipv4/ip_local_port_range") >> lowest && port >= lowest;
}

}  // namespace

std::optional<fs::path> real_path(const fs::path& path, bool follows, const fs::path& own_proc) {
  constexpr int kMostLinks = 40;
  fs::path done;
  std::deque<fs::path> rest(path.begin(), path.end());
  for (int links = 0; !rest.empty();) {
    const fs::path part = std::move(rest.front());
    rest.pop_front();
    if (part.empty() || part == "." || part == "..") {
      done = part == ".." ? done.parent_path() : done;
      continue;
    }
    fs::path next = done / part;
    next = next == "/proc/self" || next == "/proc/thread-self" ? own_proc : next;
    std::error_code error;
    const fs::path target = follows || !rest.empty() ? fs::read_symlink(next, error) : fs::path();
    if (error == std::errc::permission_denied || (!target.empty() && ++links > kMostLinks)) {
      return std::nullopt;
    }
    rest.insert(rest.begin(), target.begin(), target.end());
    done = target.empty() ? next : done;
  }
  return done;
}

Supervisor::Supervisor(Descriptor calls, const fs::path& folder, Sandbox rules)
    : calls_(std::move(calls)), folder_(fs::canonical(folder)), rules_(std::move(rules)) {
  std::tie(appended_, appending_) = open_pipe();
}

// The first call is the guard's own, from before the program is run. It is a harmless one, so if it
// cannot be allowed, the sandbox does not work on this system.
SandboxStop Supervisor::serve() {
  call_ = {};
  try {
    if (ioctl(calls(), SECCOMP_IOCTL_NOTIF_RECV, &call_) == 0) {
      caller_ = "/proc/" + std::to_string(call_.pid);
      const int result = decide();
      seccomp_notif_resp answer{call_.id, std::max(-result, 0), std::min(-result, 0),
                                result == 0 ? std::uint32_t{SECCOMP_USER_NOTIF_FLAG_CONTINUE} : 0U};
      if (ioctl(calls(), SECCOMP_IOCTL_NOTIF_SEND, &answer) == 0) {
        has_answered_ = true;
        return {};
      }
    }
    if (errno == ENOENT || errno == EINTR) {  // the caller got a signal
      return {};
    }
    return {Cause::unavailable, kOldKernelMessage + system_reason()};
  } catch (const SandboxStop& stop) {
    // If the caller has gone, what was read from its memory means nothing.
    if (ioctl(calls(), SECCOMP_IOCTL_NOTIF_ID_VALID, &call_.id) != 0 && errno == ENOENT) {
      return {};
    }
    return has_answered_ ? stop
                         : SandboxStop{Cause::unavailable,
                                       "this system does not let hllcheck read the memory of its "
                                       "own child processes"};
  } catch (const CheckError& error) {
    return {Cause::violation,
            fmt::format("use a network address that hllcheck could not check ({})", error.what())};
  }
}

int Supervisor::decide() {
  if (call_.data.arch != seccomp_arch_native()) {
    deny("make a system call for a different architecture (32-bit programs do this)");
  }
  // Programs have a fallback for calls newer than Linux 5.0, since they must run on older kernels.
  if (call_.data.nr >= SYS_pidfd_send_signal) {
    return ENOSYS;
  }
  const std::unique_ptr<char, decltype(&free)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, call_.data.nr), free);
  const std::string_view call = name ? name.get() : "with an unknown number";
  if (!rules_.list_of_files.empty() && (lists_the_file_of(call) || rules_.only_lists)) {
    return 0;
  }
  if (call == "bind" || call == "connect") {
    return decide_on_address(call == "connect");
  }
  // The filter has let their harmless forms through. The others fail as unsupported ones do.
  if (call == "socket" || call == "socketpair" || call == "ioctl") {
    return call == "ioctl" ? ENOTTY : EAFNOSUPPORT;
  }
  if (call.starts_with("fcntl")) {
    return argument(1) == F_SETOWN ? decide_on_process(call, argument(2)) : EINVAL;
  }
  // These act on a process, whose id is their first or their second argument.
  if (is_among(call,
               {"kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64",
                "sched_setaffinity", "sched_setparam", "sched_setscheduler", "sched_setattr"})) {
    return decide_on_process(call, argument(0));
  }
  if (is_among(call, {"setpriority", "ioprio_set", "ptrace"})) {
    return decide_on_process(call, argument(1));
  }
  return decide_on_files(call);
}

int Supervisor::decide_on_files(std::string_view call) {
  const std::vector<FileCall> rows = filtered(
      kFileCalls, [&](const FileCall& row) { return contains(split_at(row.calls), call); });
  const bool makes_a_device =
      call.starts_with("mknod") && (argument(call == "mknod" ? 1 : 2) & S_IFCHR) != 0;
  if (rows.empty() || makes_a_device) {
    deny(fmt::format("make the system call {}", call));
  }
  for (const FileCall& row : rows) {
    const int flags = row.flags == kNoArgument ? 0 : argument(row.flags);
    const bool opens = row.effect == FileCall::opens;
    const bool has_name = row.name != kNoArgument && call_.data.args[row.name] != 0;
    const fs::path file =
        resolve(row.descriptor == kNoArgument ? AT_FDCWD : argument(row.descriptor),
                has_name ? memory_at(row.name, PATH_MAX) : "", row.follows_link(flags));
    const bool only_reads = row.flags != kNoArgument && (flags & (O_ACCMODE | O_TRUNC)) == 0;
    const bool is_own_pipe =
        file.filename().native().starts_with("pipe:") && is_under_own_proc(file);
    if (opens && (is_own_pipe || (only_reads && exists_or_is_hidden(file)) ||
                  contains(kHarmlessDevices, file))) {
      return 0;
    }
    if (opens && rules_.allows_log_check && !lies_in(file, folder_) &&
        (flags & (O_ACCMODE | O_APPEND | O_TRUNC)) == (O_WRONLY | O_APPEND)) {
      return open_for_log_check(file);
    }
    const bool creates =
        row.effect == FileCall::creates || (opens && (call == "creat" || (flags & O_CREAT) != 0));
    if (const int error = decide_on_file(file, call, creates); error != 0) {
      return error;
    }
  }
  return 0;
}

int Supervisor::open_for_log_check(const fs::path& file) {
  log_ = file;
  seccomp_notif_addfd request{call_.id, 0, static_cast<std::uint32_t>(appending_.get()), 0, 0};
  const int number = ioctl(calls(), SECCOMP_IOCTL_NOTIF_ADDFD, &request);
  if (number <= 0) {  // before Linux 5.9
    deny("change " + file.string());
  }
  return -number;
}

SandboxStop Supervisor::check_appended() const {
  int bytes = 0;
  ioctl(appended(), FIONREAD, &bytes);
  return bytes > 0 ? SandboxStop{Cause::violation, "change " + log_.string()} : SandboxStop{};
}

// A call that could change nothing, as those of "rm -f" and "mkdir -p" often are, fails as it would
// without the sandbox.
int Supervisor::decide_on_file(const fs::path& file, std::string_view call, bool creates) const {
  if (lies_in(file, folder_)) {
    return 0;
  }
  const bool exists = exists_or_is_hidden(file);
  if (exists ? call.starts_with("mkdir") : !creates) {
    return exists ? EEXIST : ENOENT;
  }
  if (!can_do_without(file)) {
    deny((exists ? "change " : "create ") + file.string());
  }
  return EACCES;
}

// The program has a session of its own, so no outsider is in a group of its processes.
int Supervisor::decide_on_process(std::string_view call, pid_t process) const {
  constexpr int kOneProcessForIoprio = 1;
  if ((call == "setpriority" && argument(0) != PRIO_PROCESS) ||
      (call == "ioprio_set" && argument(0) != kOneProcessForIoprio) || process == -1) {
    deny(fmt::format("call {} on processes that it did not start", call));
  }
  const bool only_asks =
      (call == "kill" && argument(1) == 0) || (call == "prlimit64" && call_.data.args[2] == 0);
  if (process == 0 || only_asks || descends_from(process, getpid())) {
    return 0;
  }
  for (const pid_t own : process < 0 ? descendants_of(getpid()) : std::vector<pid_t>()) {
    if (-getpgid(own) == process) {
      return 0;
    }
  }
  if (kill(process, 0) != 0 && errno == ESRCH) {
    return ESRCH;
  }
  deny(fmt::format("call {} on process {}, which it did not start", call, process));
}

int Supervisor::decide_on_address(bool connects) const {
  union {
    sockaddr_storage any;
    sockaddr_un local;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } address{};
  const std::string bytes =
      memory_at(1, std::min<std::size_t>(static_cast<unsigned>(argument(2)), sizeof address.local));
  bytes.copy(reinterpret_cast<char*>(&address), sizeof address);
  const Cause cause = connects ? Cause::connection : Cause::violation;
  const std::string verb = connects ? "connect to " : "listen on ";
  if (address.any.ss_family == AF_NETLINK) {
    return 0;
  }
  if (address.any.ss_family == AF_UNIX) {
    const std::string name = bytes.substr(std::min(offsetof(sockaddr_un, sun_path), bytes.size()));
    if (name.empty() || name[0] == '\0') {
      deny(verb + "an abstract unix socket", cause);
    }
    const fs::path file = resolve(AT_FDCWD, name, connects);
    if (lies_in(file, folder_) || (connects && !exists_or_is_hidden(file))) {
      return lies_in(file, folder_) ? 0 : ENOENT;
    }
    if (connects && std::ranges::any_of(kNameServices, [&](const char* service) {
          return lies_in(file, service);
        })) {
      return EACCES;
    }
    deny(verb + file.string(), cause);
  }
  const bool is_v6 = address.any.ss_family == AF_INET6;
  const TcpAddress peer(is_v6 ? AF_INET6 : AF_INET,
                        is_v6 ? static_cast<void*>(&address.v6.sin6_addr) : &address.v4.sin_addr,
                        address.v4.sin_port);
  if (!connects) {
    return decide_on_port(peer.port);
  }
  if (peer.is_loopback && peer.port == 0) {
    return ECONNREFUSED;
  }
  // Every program that hllcheck starts descends from the guard's parent.
  const PortHolder holder =
      peer.is_loopback ? holder_of_port(peer.port, getppid()) : PortHolder::outsider;
  if (holder == PortHolder::outsider) {
    deny(verb + peer.text, cause);
  }
  return holder == PortHolder::nobody ? ECONNREFUSED : 0;
}

int Supervisor::decide_on_port(std::uint16_t port) const {
  if (port == 0) {
    return 0;
  }
  // With SO_REUSEPORT it could share the port of another server, and take its clients.
  const bool is_taken = holder_of_port(port, getpid()) == PortHolder::outsider;
  if (rules_.port != 0 && (port == rules_.port || port == rules_.port + kClusterBusOffset)) {
    return is_taken ? EADDRINUSE : 0;
  }
  if (is_taken || !is_ephemeral(port)) {
    deny(fmt::format("listen on port {}", port));
  }
  return 0;
}

bool Supervisor::lists_the_file_of(std::string_view call) const {
  const int name = call == "openat" ? 1 : 0;
  if (call != "execve" && (!is_among(call, {"open", "openat"}) ||
                           (argument(name + 1) & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0)) {
    return false;
  }
  const fs::path file =
      resolve(name == 1 ? argument(0) : AT_FDCWD, memory_at(name, PATH_MAX), true);
  std::ofstream(rules_.list_of_files, std::ios::app) << file.native() << '\0';
  return true;
}

int Supervisor::argument(int place) const { return static_cast<int>(call_.data.args[place]); }

std::string Supervisor::memory_at(int place, std::size_t size) const {
  std::string bytes(size, '\0');
  const int memory = open((caller_ / "mem").c_str(), O_RDONLY | O_CLOEXEC);
  const ssize_t got = pread(memory, bytes.data(), size, static_cast<off_t>(call_.data.args[place]));
  close(memory);
  if (got <= 0) {
    deny_uninspectable_call();
  }
  return bytes;
}

fs::path Supervisor::resolve(int folder, const std::string& name, bool follows) const {
  const fs::path start = caller_ / (folder == AT_FDCWD ? "cwd" : "fd/" + std::to_string(folder));
  // An empty name ends the path in a slash, so the descriptor's own link is followed.
  std::optional<fs::path> file = real_path(start / name.c_str(), follows, caller_);
  if (!file) {
    deny_uninspectable_call();
  }
  return std::move(*file);
}

}  // namespace hllcheck::harness
