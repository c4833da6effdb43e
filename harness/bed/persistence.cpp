#include "harness/bed/persistence.hpp"

#include "harness/base/errors.hpp"
#include "harness/net/info.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck {
namespace {

Client& start_on_files(Bed& bed, const fs::path& folder, const HostSource& next,
                       HostOptions options, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (!folder.empty() && fs::exists(folder / name)) {
      options.files.emplace_back(folder / name, name);
    }
  }
  if (options.files.empty()) {
    throw Untestable("its files are not in a folder of hllcheck's");
  }
  Client* client = nullptr;
  try {
    client = &bed.start(next, "reloaded", options);
  } catch (const StartFailure& error) {
    if (!error.failure.signal.empty()) {
      throw Mismatch(error.failure, &next);
    }
    // The files are to blame only if it starts without them. If not, this throws, which is a gap.
    options.files.clear();
    bed.start(next, "control", options);
    Mismatch refusal(Kind::migration, "it starts on the files",
                     "it does not start: " + complaint_in(error.what()));
    refusal.blamed = &next;
    throw Mismatch(refusal);
  }
  const Ask ask = [&](const hll::Command& command) { return client->ask_all({command}).front(); };
  if (keeps_data_elsewhere(ask, client->host().folder())) {
    throw Untestable("it does not use the folder that it is given");
  }
  return *client;
}

}  // namespace

Client& reload_from_rdb(Bed& bed, Client& first, const HostSource& next) {
  if (first.host().folder().empty()) {
    throw Untestable("it needs servers that hllcheck starts");
  }
  first.need({"SAVE"});
  return start_on_files(bed, first.host().folder(), next, {}, {"dump.rdb"});
}

HostOptions with_append_only_file() {
  return {.flags = {"--appendonly", "yes", "--appendfsync", "no", "--hz", "100",
                    "--auto-aof-rewrite-percentage", "0"}};
}

Client& reload_from_aof(Bed& bed, Client& first, const HostSource& next) {
  // The file is written before a reply is sent, so it is whole after one more exchange.
  first.ask_all({{"PING"}});
  first.host().stop();
  return start_on_files(bed, first.host().folder(), next, with_append_only_file(),
                        {"appendonlydir", "appendonly.aof"});
}

}  // namespace hllcheck
