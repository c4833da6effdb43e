#include "harness/system/sandbox.hpp"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <memory>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

// These read, or act on the caller itself or on a descriptor that it was allowed to open. A call
// that this architecture does not have is skipped.
constexpr const char* kHarmlessCalls =
    // Descriptors.
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek _llseek close "
    "close_range dup dup2 dup3 pipe pipe2 sendfile sendfile64 splice tee vmsplice copy_file_range "
    "ftruncate ftruncate64 fallocate fsync fdatasync sync syncfs sync_file_range fadvise64 "
    "fadvise64_64 readahead flock memfd_create io_setup io_submit io_cancel io_getevents "
    "io_pgetevents io_destroy "
    // Looking at files.
    "stat stat64 lstat lstat64 fstat fstat64 newfstatat fstatat64 statx statfs statfs64 fstatfs "
    "fstatfs64 access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir "
    "fchdir umask getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr name_to_handle_at "
    "inotify_init inotify_init1 inotify_add_watch inotify_rm_watch "
    // Sockets that it has already.
    "listen accept accept4 shutdown getsockname getpeername getsockopt setsockopt send recv "
    "recvfrom recvmsg recvmmsg "
    // Waiting, and time.
    "poll ppoll select _newselect pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait "
    "epoll_pwait epoll_pwait2 eventfd eventfd2 futex futex_time64 futex_waitv nanosleep "
    "clock_nanosleep clock_gettime clock_gettime64 clock_getres gettimeofday time times alarm "
    "getitimer setitimer timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
    "timerfd_create timerfd_settime timerfd_gettime pause restart_syscall "
    // Its memory.
    "brk mmap mmap2 munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall "
    "munlockall membarrier mbind get_mempolicy set_mempolicy pkey_alloc pkey_free pkey_mprotect "
    "cacheflush "
    // Its signal handlers.
    "rt_sigaction rt_sigprocmask rt_sigreturn sigreturn rt_sigpending rt_sigsuspend "
    "rt_sigtimedwait sigaltstack signalfd signalfd4 "
    // Its threads and children, which stay in the sandbox.
    "fork vfork execveat exit exit_group wait4 waitid waitpid setsid setpgid rseq "
    "set_tid_address set_robust_list get_robust_list set_thread_area set_tls arch_prctl prctl "
    "personality seccomp setrlimit sched_yield "
    // Its user.
    "setuid setgid setreuid setregid setresuid setresgid setfsuid setfsgid setgroups capset "
    // Questions.
    "getpid getppid gettid getpgid getpgrp getsid getuid geteuid getgid getegid getresuid "
    "getresgid getgroups capget getrlimit ugetrlimit getrusage getpriority ioprio_get getcpu "
    "getrandom uname sysinfo sched_getaffinity sched_getparam sched_getscheduler sched_getattr "
    "sched_get_priority_max sched_get_priority_min sched_rr_get_interval process_vm_readv";

class Filter {
 public:
  /// `usual` is what happens to a call that no rule names.
  explicit Filter(std::uint32_t usual) {
    // The filter is only compiled here, so libseccomp need not ask the kernel what it supports.
    constexpr unsigned kLevelWithNotification = 6;
    seccomp_api_set(kLevelWithNotification);
    context_.reset(seccomp_init(usual));
    check(seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, usual));
    // At each start the kernel runs the filter once for every call, which is slow for a plain list.
    constexpr std::uint32_t kBinaryTree = 2;
    check(seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, kBinaryTree));
  }

  /// The call is let through if all the conditions hold.
  void allow(const char* name, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    add_rule(SCMP_ACT_ALLOW, name, conditions);
  }

  void add_rule(std::uint32_t action, const char* name,
                std::initializer_list<scmp_arg_cmp> conditions = {}) {
    if (const int number = seccomp_syscall_resolve_name(name); number >= 0) {
      check(seccomp_rule_add_array(context_.get(), action, number,
                                   static_cast<unsigned>(conditions.size()), conditions.begin()));
    }
  }

  [[nodiscard]] std::string code() const {
    const Descriptor file(memfd_create("filter", MFD_CLOEXEC),
                          "compile the sandbox's seccomp filter");
    check(seccomp_export_bpf(context_.get(), file.get()));
    std::string bytes(static_cast<std::size_t>(lseek(file.get(), 0, SEEK_CUR)), '\0');
    check(pread(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes) ? 0 : -EIO);
    return bytes;
  }

 private:
  static void check(int result) {
    if (result < 0) {
      fail_to("compile the sandbox's seccomp filter", -result);
    }
  }

  std::unique_ptr<void, decltype(&seccomp_release)> context_{nullptr, seccomp_release};
};

scmp_arg_cmp argument_is(unsigned argument, std::uint64_t value, std::uint64_t mask = 0xffffffff) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

scmp_arg_cmp argument_lacks(unsigned argument, std::uint64_t flags) {
  return argument_is(argument, 0, flags);
}

// A datagram can go to any address unseen, so only sockets that must connect first are allowed.
void allow_sockets(Filter& filter) {
  constexpr std::uint64_t kTypeBits = 0xf;
  for (const unsigned type : {SOCK_STREAM, SOCK_SEQPACKET}) {
    for (const char* name : {"socket", "socketpair"}) {
      filter.allow(name, {argument_is(0, AF_UNIX), argument_is(1, type, kTypeBits)});
    }
  }
  for (const unsigned family : {unsigned{AF_INET}, unsigned{AF_INET6}}) {
    for (const unsigned protocol : {IPPROTO_IP, IPPROTO_TCP}) {
      filter.allow("socket", {argument_is(0, family), argument_is(1, SOCK_STREAM, kTypeBits),
                              argument_is(2, protocol)});
    }
  }
  // This lists the network's interfaces. Changing them needs a capability that is dropped.
  filter.allow("socket", {argument_is(0, AF_NETLINK), argument_is(2, NETLINK_ROUTE)});
  // With this flag, sending connects.
  filter.allow("sendto", {argument_lacks(3, MSG_FASTOPEN)});
  filter.allow("sendmsg", {argument_lacks(2, MSG_FASTOPEN)});
  filter.allow("sendmmsg", {argument_lacks(3, MSG_FASTOPEN)});
}

// The guard's first call, which tests the supervisor, is mkdir().
std::string compile_listing_filter() {
  Filter filter(SCMP_ACT_ALLOW);
  for (const char* name : {"open", "openat", "execve", "mkdir", "mkdirat"}) {
    filter.add_rule(SCMP_ACT_NOTIFY, name);
  }
  return filter.code();
}

std::string compile_filter(bool lists_files) {
  Filter filter(SCMP_ACT_NOTIFY);
  for (const std::string_view name : split_at(kHarmlessCalls)) {
    filter.allow(std::string(name).c_str());
  }
  allow_sockets(filter);
  constexpr unsigned kWriting = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;
  if (!lists_files) {
    filter.allow("open", {argument_lacks(1, kWriting)});
    filter.allow("openat", {argument_lacks(2, kWriting)});
    filter.allow("execve");
  }
  for (const int command : {F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK,
                            F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW, F_GETPIPE_SZ,
                            F_SETPIPE_SZ, F_GET_SEALS, F_ADD_SEALS}) {
    filter.allow("fcntl", {argument_is(1, static_cast<unsigned>(command))});
    filter.allow("fcntl64", {argument_is(1, static_cast<unsigned>(command))});
  }
  for (const std::uint64_t request : std::initializer_list<std::uint64_t>{
           FIONREAD, FIONBIO, FIOASYNC, FIOCLEX, FIONCLEX, TIOCOUTQ, TCGETS, TIOCGWINSZ}) {
    filter.allow("ioctl", {argument_is(1, request)});
  }
  // In another namespace, a path or a process id would not mean what the supervisor takes it for.
  constexpr unsigned kNamespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC |
                                   CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;
  const bool has_stack_first = seccomp_arch_native() == SCMP_ARCH_S390X;
  filter.allow("clone", {argument_lacks(has_stack_first ? 1 : 0, kNamespaces)});
  filter.allow("unshare", {argument_lacks(0, kNamespaces)});
  filter.allow("prlimit64", {argument_is(0, 0)});
  return filter.code();
}

// Root can do more with an allowed call than others can, such as set a firewall with setsockopt().
// It keeps what a wrapper needs to read files, to tune its own processes and to change its user.
void drop_capabilities() {
  std::uint32_t kept = 0;
  for (const int capability :
       {CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH, CAP_FOWNER, CAP_KILL, CAP_SETGID,
        CAP_SETUID, CAP_SETPCAP, CAP_IPC_LOCK, CAP_SYS_NICE, CAP_SYS_RESOURCE}) {
    kept |= 1U << capability;
  }
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  syscall(SYS_capget, &header, sets.data());
  sets = {{{sets[0].effective & kept, sets[0].permitted & kept, sets[0].inheritable & kept}, {}}};
  if (syscall(SYS_capset, &header, sets.data()) != 0) {
    fail_to("drop Linux capabilities for the sandbox");
  }
}

// The supervisor reads a path before the kernel does, and it could change in between. Landlock has
// no such gap. Its first version is left out, as it forbids every rename into another folder.
void restrict_writes_to(const fs::path& folder) {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 2) {
    return;
  }
  // Each version adds a bit: the second one is for renames and links, the third for truncating.
  const std::uint64_t known = (std::uint64_t{1} << (version == 2 ? 14U : 15U)) - 1;
  const std::uint64_t writing =
      known &
      ~(LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR);
  const landlock_ruleset_attr handled{writing};
  const Descriptor rules(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)),
      "set up Landlock for the sandbox");
  const auto allow = [&](const char* path, std::uint64_t access) {
    const landlock_path_beneath_attr rule{access, open(path, O_PATH | O_CLOEXEC)};
    syscall(SYS_landlock_add_rule, rules.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
    close(rule.parent_fd);
  };
  allow(folder.c_str(), writing & ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK));
  for (const char* device : kHarmlessDevices) {
    allow(device, LANDLOCK_ACCESS_FS_WRITE_FILE);
  }
  if (syscall(SYS_landlock_restrict_self, rules.get(), 0) != 0) {
    fail_to("set up Landlock for the sandbox");
  }
}

}  // namespace

std::string sandbox_filter(const Sandbox& rules) {
  if (!rules.list_of_files.empty()) {
    return rules.only_lists ? compile_listing_filter() : compile_filter(true);
  }
  static const std::string kCode = compile_filter(false);
  return kCode;
}

Descriptor enter_sandbox(std::string filter, const fs::path& folder) {
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (!folder.empty()) {
    drop_capabilities();
    restrict_writes_to(folder);
  }
  const sock_fprog program{static_cast<unsigned short>(filter.size() / sizeof(sock_filter)),
                           reinterpret_cast<sock_filter*>(filter.data())};
  const auto install = [&](unsigned long flag) {
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | flag,
                   &program);
  };
  // From Linux 5.19, a signal does not make a call fail while it is being decided. The flag is
  // SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, which older headers lack although the kernel may have
  // it.
  constexpr unsigned long kWaitKillable = 1UL << 5U;
  long calls = install(kWaitKillable);
  calls = calls < 0 ? install(0) : calls;
  if (calls < 0 && errno == EBUSY) {
    throw CheckError(
        "another program already supervises system calls with seccomp, and Linux allows only one "
        "supervisor. WSL2 does this when mirrored networking is on");
  }
  if (calls < 0) {
    throw CheckError(kOldKernelMessage + system_reason());
  }
  return {static_cast<int>(calls), "enter the sandbox"};
}

}  // namespace hllcheck::harness
