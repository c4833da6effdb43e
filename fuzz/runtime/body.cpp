#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <set>
#include <sstream>

#include "fuzz/runtime/runtime.hpp"
#include "harness/base/errors.hpp"

// The linker defines these, if any code has counters.
extern "C" [[gnu::weak]] std::uint8_t __start___sancov_cntrs[];
extern "C" [[gnu::weak]] std::uint8_t __stop___sancov_cntrs[];

namespace hllcheck::fuzz {
namespace {

channel::Tally& shared_tally() {
  static channel::Tally unshared;
  if (setting(channel::kWork).empty()) {
    return unshared;
  }
  const std::string path = std::string(setting(channel::kWork)) + "/" + channel::kTallyFile;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* mapped = mmap(nullptr, sizeof unshared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return mapped == MAP_FAILED ? unshared : *static_cast<channel::Tally*>(mapped);
}

bool is_known_to_crash(std::string_view input) {
  static const std::set<std::size_t> kHashes = [] {
    std::istringstream words{std::string(setting(channel::kSkipInputs))};
    return std::set<std::size_t>(std::istream_iterator<std::size_t>(words), {});
  }();
  return !kHashes.empty() && kHashes.contains(channel::input_hash(input));
}

}  // namespace

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int connect_to(std::string_view path, int type) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int client = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
  return connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? client
                                                                                           : -1;
}

std::span<std::uint8_t> branch_counters() {
  return {+__start___sancov_cntrs, +__stop___sancov_cntrs};
}

const hll::Profile& judging_profile() {
  static const hll::Profile* const kChosen = hll::find_profile(setting(channel::kProfile));
  return kChosen == nullptr ? hll::newest_profile() : *kChosen;
}

}  // namespace hllcheck::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hllcheck::fuzz;
  static channel::Tally& tally = shared_tally();
  if (rusage usage{}; tally.inputs++ % 256 == 0 && getrusage(RUSAGE_SELF, &usage) == 0) {
    tally.peak_kilobytes =
        std::max(tally.peak_kilobytes, static_cast<std::uint64_t>(usage.ru_maxrss));
  }
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const FuzzTarget& target = linked_target();
  if (is_known_to_crash(input)) {
    ++tally.skipped;
  } else if (target.read != nullptr) {
    tally.compared += target.read(input) ? 1U : 0U;
  } else if (const std::shared_ptr<const Case> source = target.to_case(input)) {
    try {
      run_case(*source, tally);
    } catch (const InputError&) {  // its replies would be too large to hold
      ++tally.skipped;
    }
  }
  if (target.space != nullptr && !target.space->counts_repeats) {
    for (std::uint8_t& counter : branch_counters()) {
      counter = counter != 0 ? 1 : 0;
    }
  }
  if (hand_over_counters != nullptr) {
    hand_over_counters();
  }
  return 0;
}
