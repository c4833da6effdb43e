#include "harness/system/confinement.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include <fstream>

#include "harness/base/text.hpp"
#include "harness/system/parcel.hpp"

namespace hllcheck {
namespace {

constexpr const char* kTrespassFile = "hllcheck-trespasses";
constexpr std::uint32_t kWritingFlags = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
constexpr auto kWorkingFolder = static_cast<std::uint64_t>(AT_FDCWD);
constexpr int kNone = -1;

// Which of its arguments are a folder's descriptor, a file's name, and the flags of open().
struct FileCall {
  long number;
  int at;
  int name;
  int flags = kNone;
};

// A call that names two files has two rows.
constexpr auto kFileCalls = std::to_array<FileCall>({
    {SYS_openat, 0, 1, 2},   {SYS_unlinkat, 0, 1},     {SYS_mkdirat, 0, 1},
    {SYS_mknodat, 0, 1},     {SYS_renameat2, 0, 1},    {SYS_renameat2, 2, 3},
    {SYS_linkat, 2, 3},      {SYS_symlinkat, 1, 2},    {SYS_fchmodat, 0, 1},
    {SYS_fchownat, 0, 1},    {SYS_truncate, kNone, 0},
#ifdef SYS_renameat
    {SYS_renameat, 0, 1},    {SYS_renameat, 2, 3},
#endif
#ifdef SYS_open
    {SYS_open, kNone, 0, 1}, {SYS_creat, kNone, 0},    {SYS_unlink, kNone, 0},
    {SYS_mkdir, kNone, 0},   {SYS_rmdir, kNone, 0},    {SYS_rename, kNone, 0},
    {SYS_rename, kNone, 1},  {SYS_link, kNone, 1},     {SYS_symlink, kNone, 1},
    {SYS_chmod, kNone, 0},   {SYS_chown, kNone, 0},
#endif
});

void record_trespass(const fs::path& folder, char kind, const std::string& what) {
  std::ofstream(folder / kTrespassFile, std::ios::app) << kind << what << '\0';
}

bool lies_in(const fs::path& file, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), file.begin(), file.end()).first ==
         folder.end();
}

bool is_new_since(const fs::path& file, std::int64_t time) {
  struct statx facts {};
  return statx(AT_FDCWD, file.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BTIME, &facts) != 0 ||
         facts.stx_btime.tv_sec * 1'000'000'000 + facts.stx_btime.tv_nsec >= time;
}

bool is_confined_too(pid_t process) {
  while (process > 1 && process != getpid()) {
    process = parent_of(process);
  }
  return process == getpid();
}

}  // namespace

pid_t parent_of(pid_t process) {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), stat, '\0');
  char state = 0;
  pid_t parent = 0;
  std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent;
  return parent;
}

Trespasses trespasses_in(const fs::path& folder) {
  Trespasses all;
  std::ifstream file(folder / kTrespassFile);
  for (std::string entry; std::getline(file, entry, '\0');) {
    all.was_not_confined |= entry[0] == '!';
    const std::string what = printable(entry.substr(1));
    (entry[0] == 'p' ? all.peers : all.touched).insert(what);
    if (entry[0] == 'a') {
      all.addresses.insert(what);
    }
  }
  return all;
}

void confine_this_process(int guard_socket, const fs::path& folder) {
  std::vector<sock_filter> filter;
  const auto on = [&](long number, std::uint32_t action, int flags = kNone) {
    // Without flags to look at, the call's number passes the test.
    const auto low_word = static_cast<std::uint32_t>(
        flags == kNone ? 0 : 16 + 8 * flags + (std::endian::native == std::endian::big ? 4 : 0));
    filter.insert(filter.end(),
                  {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                   BPF_JUMP(BPF_JMP | BPF_JEQ, static_cast<std::uint32_t>(number), 0, 3),
                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, low_word),
                   BPF_JUMP(BPF_JMP | BPF_JSET, flags == kNone ? ~0U : kWritingFlags, 0, 1),
                   BPF_STMT(BPF_RET, action)});
  };
  for (const FileCall& call : kFileCalls) {
    on(call.number, SECCOMP_RET_USER_NOTIF, call.flags);
  }
  for (const long number : {SYS_bind, SYS_connect, SYS_kill}) {
    on(number, SECCOMP_RET_USER_NOTIF);
  }
  // These would open files unseen. Programs do without them, as on an older kernel.
  for (const long number : {SYS_openat2, SYS_io_uring_setup}) {
    on(number, SECCOMP_RET_ERRNO | ENOSYS);
  }
  filter.push_back(BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const auto install = [&](unsigned long flag) {
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | flag,
                   &program);
  };
  // From Linux 5.19, a signal does not make a call fail while it is being decided.
  long calls = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  calls = calls < 0 ? install(0) : calls;
  if (calls < 0) {
    record_trespass(folder, '!', "");
    _exit(126);
  }
  Parcel().send(guard_socket, std::array{Descriptor(static_cast<int>(calls), "confine a program")});
}

Supervisor::Supervisor(int program_socket, fs::path folder, Confinement rules)
    : folder_(std::move(folder)), rules_(rules) {
  folder_ = fs::canonical(folder_);
  if (Parcel::Numbers numbers{}; Parcel().receive(program_socket, numbers)) {
    calls_ = Descriptor(numbers[0], "confine a program");
  }
}

bool Supervisor::serve() {
  call_ = {};
  if (ioctl(calls(), SECCOMP_IOCTL_NOTIF_RECV, &call_) == 0) {
    caller_ = "/proc/" + std::to_string(call_.pid);
    const Result result = decide();
    seccomp_notif_resp answer{call_.id, std::max(result.value_or(0), 0L),
                              static_cast<int>(std::min(result.value_or(0), 0L)),
                              result ? 0U : std::uint32_t{SECCOMP_USER_NOTIF_FLAG_CONTINUE}};
    ioctl(calls(), SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
  return !has_called_a_peer_;
}

Supervisor::Result Supervisor::decide() {
  const long number = call_.data.nr;
  const auto& arguments = call_.data.args;
  if (number == SYS_bind || number == SYS_connect) {
    return use_address(number == SYS_connect);
  }
  if (number == SYS_kill) {
    const pid_t process = std::abs(static_cast<pid_t>(arguments[0]));
    if (arguments[1] == 0 || parent_of(process) == 0 || is_confined_too(process)) {
      return process == 1 ? Result(0) : std::nullopt;
    }
    record_trespass(folder_, 'f', "process " + std::to_string(process));
    return 0;
  }
  for (const FileCall& call : kFileCalls) {
    const bool opens = call.flags != kNone;
    const std::optional<fs::path> file =
        call.number == number
            ? forbidden_file(call.at == kNone ? kWorkingFolder : arguments[call.at],
                             arguments[call.name], opens || number == SYS_truncate)
            : std::nullopt;
    if (file) {
      return opens ? open_for_writing(*file, arguments[call.flags]) : 0;
    }
  }
  return std::nullopt;
}

std::string Supervisor::memory_at(std::uint64_t address, std::size_t size) const {
  std::string bytes(size, '\0');
  const int memory = open((caller_ / "mem").c_str(), O_RDONLY | O_CLOEXEC);
  const bool was_read = pread(memory, bytes.data(), size, static_cast<off_t>(address)) > 0;
  close(memory);
  return was_read ? bytes : "";
}

std::optional<fs::path> Supervisor::forbidden_file(std::uint64_t at, std::uint64_t name,
                                                   bool follows) {
  const std::string text = memory_at(name, PATH_MAX);
  const fs::path written = text.empty() ? "/?" : text.substr(0, text.find('\0'));
  if ((lies_in(written, "/dev") && !lies_in(written, "/dev/shm")) || lies_in(written, "/proc")) {
    return std::nullopt;
  }
  std::error_code ignored;
  const bool is_from_here = static_cast<int>(at) == AT_FDCWD;
  const fs::path whole =
      fs::read_symlink(is_from_here ? caller_ / "cwd" : caller_ / "fd" / std::to_string(at),
                       ignored) /
      written;
  const fs::path file = follows
                            ? fs::weakly_canonical(whole, ignored)
                            : fs::weakly_canonical(whole.parent_path(), ignored) / whole.filename();
  // A server keeps its data in the folder that it has moved to, so nothing there is a cache.
  const bool is_data = listens_ && is_from_here && written.is_relative();
  if (lies_in(file, folder_) || (follows && fs::is_directory(file, ignored)) ||
      (rules_.own_files_since != 0 && !text.empty() && !is_data &&
       is_new_since(file, rules_.own_files_since))) {
    return std::nullopt;
  }
  record_trespass(folder_, call_.data.nr == SYS_bind ? 'a' : 'f', file);
  return file;
}

long Supervisor::give(const Descriptor& descriptor,
                      std::optional<std::uint64_t> in_place_of) const {
  seccomp_notif_addfd gift{call_.id, in_place_of ? std::uint32_t{SECCOMP_ADDFD_FLAG_SETFD} : 0U,
                           static_cast<std::uint32_t>(descriptor.get()),
                           static_cast<std::uint32_t>(in_place_of.value_or(0)), 0};
  const long number = ioctl(calls(), SECCOMP_IOCTL_NOTIF_ADDFD, &gift);
  return number < 0 ? -EACCES : number;
}

// It gets a copy in memory.
Supervisor::Result Supervisor::open_for_writing(const fs::path& file, std::uint64_t flags) {
  const Descriptor copy(memfd_create("confined", MFD_CLOEXEC), "confine a program");
  if (std::error_code ignored;
      (flags & (O_RDWR | O_TRUNC)) == O_RDWR && fs::is_regular_file(file, ignored)) {
    const int original = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    sendfile(copy.get(), original, nullptr, 64U << 20U);
    close(original);
    lseek(copy.get(), 0, SEEK_SET);
  }
  return give(copy);
}

Supervisor::Result Supervisor::use_address(bool connects) {
  const auto& arguments = call_.data.args;
  sockaddr_storage address{};
  memory_at(arguments[1], std::min<std::size_t>(arguments[2], sizeof address))
      .copy(reinterpret_cast<char*>(&address), sizeof address);
  // An IPv6 address has its port in the same place.
  const std::uint16_t port = ntohs(reinterpret_cast<const sockaddr_in&>(address).sin_port);
  std::array<char, 8> protocol{};
  getxattr((caller_ / "fd" / std::to_string(arguments[0])).c_str(), "system.sockprotoname",
           protocol.data(), protocol.size());
  const bool is_tcp = std::string_view(protocol.data(), 3) == "TCP";
  if (connects) {
    if (!is_tcp || !rules_.is_trial || port == 0 || own_ports_.contains(port)) {
      return std::nullopt;
    }
    record_trespass(folder_, 'p', "port " + std::to_string(port));
    has_called_a_peer_ = true;
    return -ECONNREFUSED;
  }
  listens_ = listens_ || is_tcp || address.ss_family == AF_UNIX;
  if (address.ss_family == AF_UNIX) {
    const bool has_a_path = reinterpret_cast<const sockaddr_un&>(address).sun_path[0] != '\0';
    if (!has_a_path ||
        !forbidden_file(kWorkingFolder, arguments[1] + offsetof(sockaddr_un, sun_path), false)) {
      return std::nullopt;
    }
  } else if (!is_tcp) {
    return std::nullopt;
  } else if (rules_.own_files_since != 0 || port == 0 || port == rules_.port ||
             port == rules_.port + kClusterBusOffset) {
    own_ports_.insert(port);
    return std::nullopt;
  } else {
    record_trespass(folder_, 'a', "port " + std::to_string(port));
  }
  // It gets a socket that no one knows of.
  const Descriptor unknown(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), "confine a program");
  const sockaddr unnamed{AF_UNIX, {}};
  return bind(unknown.get(), &unnamed, sizeof unnamed.sa_family) == 0
             ? std::min(give(unknown, arguments[0]), 0L)
             : -EACCES;
}

}  // namespace hllcheck
