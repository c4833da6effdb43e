#include <fmt/format.h>
#include <sys/mman.h>

#include "harness/base/errors.hpp"
#include "harness/fixture/failures.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/run/probes.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {

std::optional<Failure> bug_on_huge_element(const Target& target, Duration timeout) {
  const std::unique_ptr<Host> host =
      target.host({.flags = {"--proto-max-bulk-len", "3gb", "--client-query-buffer-limit", "4gb"}});

  // Pages of zeros that are only read take no memory.
  constexpr std::size_t kSize = (std::size_t{1} << 31) + 13;
  void* pages = mmap(nullptr, kSize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) {
    throw CheckError("cannot map 2 GiB of memory for the test element: " + system_reason());
  }
  const std::shared_ptr<void> owner(pages, [](void* start) { munmap(start, kSize); });
  const std::string_view element(static_cast<const char*>(pages), kSize);

  const std::unique_ptr<Connection> connection = host->connect();
  // The memory test in a crash report would take minutes. Not every build has it.
  connection->ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"}, timeout);
  timeout *= 12;
  connection->send_all(fmt::format("*3\r\n$5\r\nPFADD\r\n$1\r\nk\r\n${}\r\n", kSize), timeout);
  connection->send_all(element, timeout);
  std::string wire = "\r\n";
  append_command(wire, {"PFADD", "k", hll::element_for(hll::place(element))});
  std::vector<hll::Reply> replies;
  const Connection::Outcome outcome = connection->exchange(wire, {2, {}, timeout}, replies);
  if (!replies.empty() && replies.front().is_error()) {
    throw Untestable("the server does not accept an element of 2 GiB: " + show(replies.front()));
  }
  if (outcome != Connection::Outcome::done) {
    return host->diagnose(failure_of(*connection, outcome, timeout));
  }
  if (replies.back() != hll::Reply::integer(0)) {
    return Failure{Failure::Type::broken_reply, "updates the wrong register"};
  }
  return std::nullopt;
}

}  // namespace hllcheck::harness
