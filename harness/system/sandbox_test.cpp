#include <gmock/gmock.h>
#include <linux/capability.h>
#include <netinet/in.h>

#include <fstream>

#include "harness/net/socket.hpp"
#include "harness/system/process.hpp"
#include "harness/system/process_tree.hpp"
#include "harness/system/supervisor.hpp"

namespace hllcheck::harness {
namespace {

class SandboxTest : public testing::Test {
 protected:
  SandboxTest() { std::ofstream(file_) << "theirs"; }

  /// In the script, $1 is a file outside the sandbox, and $2 is its folder.
  Ending run(const std::string& script) {
    return run_program(
        {.command = {"sh", "-c", script, "sh", file_, outside_.path()}, .sandbox = Sandbox{}},
        std::chrono::minutes(1));
  }

  ScratchFolder outside_;
  fs::path file_ = fs::canonical(outside_.path()) / "file";
};

TEST_F(SandboxTest, WorkInTheScratchFolderIsAllowed) {
  const Ending ending =
      run("set -e; mkdir -p a/b $2; cp -a $1 a/b; ln a/b/file c; ln -s $1 d; cp -a d e; mv c a; "
          "chmod 600 a/c; rm -rf a d $2/missing; sleep 60 & kill $!; nice echo done >/dev/stderr");
  EXPECT_TRUE(ending.succeeded()) << ending.stop.detail << ending.output;
  EXPECT_EQ(ending.output, "done\n");
}

TEST_F(SandboxTest, AnyChangeOutsideEndsTheProgramAndIsNamed) {
  for (const char* script : {"echo x >$1", "rm $1", "mv $1 .", "ln $1 link",
                             "ln -s $1 s; echo x >>s", "chmod 0 $1", "touch $1", "truncate -s0 $1",
                             "echo x >/proc/self/root$1", "cd $2; echo x >/proc/$$/cwd/file",
                             "exec 7<$1; echo x >/dev/fd/7", "echo x >new; mv new $1"}) {
    const Ending ending = run(script + std::string("; echo went on"));
    EXPECT_EQ(ending.stop.detail, "change " + file_.string()) << script;
    EXPECT_THAT(ending.output, testing::Not(testing::HasSubstr("went on"))) << script;
    EXPECT_EQ(read_file(file_, 100), "theirs");
  }
  EXPECT_EQ(run("echo x >$1.new").stop.detail, "create " + file_.string() + ".new");
}

TEST_F(SandboxTest, OtherProcessesAndUnknownCallsAreDenied) {
  using testing::HasSubstr;
  EXPECT_THAT(run("kill -CONT " + std::to_string(getpid())).stop.detail, HasSubstr("call kill"));
  EXPECT_THAT(run("chroot . true").stop.detail, HasSubstr("system call chroot"));
}

TEST_F(SandboxTest, EvenRootCannotAdministerTheMachine) {
  constexpr std::uint64_t kNetworkAndSystem = 1U << CAP_NET_ADMIN | 1U << CAP_SYS_ADMIN;
  const std::string held = run("sed -n s/CapPrm://p /proc/self/status").output;
  EXPECT_EQ(std::stoull(held, nullptr, 16) & kNetworkAndSystem, 0U);
}

TEST(RealPath, LinksAreFollowedAsTheCallerWouldFollowThem) {
  const ScratchFolder scratch;
  const fs::path root = fs::canonical(scratch.path());
  fs::create_directories(root / "a/b");
  fs::create_symlink("a/b", root / "down");
  fs::create_symlink("loop", root / "loop");
  EXPECT_EQ(real_path(root / "down/../new", true, ""), root / "a/new");
  EXPECT_EQ(real_path(root / "down", false, ""), root / "down");
  EXPECT_EQ(real_path(root / "down/", false, ""), root / "a/b");
  EXPECT_EQ(real_path("/proc/self/down", true, root), root / "a/b");
  EXPECT_EQ(real_path(root / "loop", true, ""), std::nullopt);
}

TEST(ProcessTree, APortBelongsToADescendantOnlyIfThatHoldsItsSocket) {
  const std::uint16_t port = free_port();
  EXPECT_EQ(holder_of_port(port, getppid()), PortHolder::nobody);
  const Descriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket");
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  ASSERT_EQ(bind(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  ASSERT_EQ(listen(server.get(), 1), 0);
  EXPECT_EQ(holder_of_port(port, getppid()), PortHolder::descendant);
  EXPECT_EQ(holder_of_port(port, getpid()), PortHolder::outsider);
}

}  // namespace
}  // namespace hllcheck::harness
