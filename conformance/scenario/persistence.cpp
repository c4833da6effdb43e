#include "conformance/scenario/persistence.hpp"

#include "conformance/scenario/replication.hpp"
#include "harness/base/errors.hpp"
#include "harness/target/interview.hpp"

namespace hllcheck {
namespace {

Client& start_on_files(Stage& stage, const fs::path& folder, const Target& next,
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
    client = &stage.start(next, "reloaded", options);
  } catch (const Untestable&) {
    throw;
  } catch (const CheckError& error) {
    throw Mismatch(Kind::state, "it starts on the files",
                   "it does not start: " + complaint_in(error.what()));
  }
  const Ask ask = [&](const hll::Command& command) { return client->ask_all({command}).front(); };
  if (keeps_data_elsewhere(ask, client->host().folder())) {
    throw Untestable("it does not use the folder that it is given");
  }
  return *client;
}

}  // namespace

Client& reload_from_rdb(Stage& stage, Client& first, const Target& next) {
  if (first.host().folder().empty()) {
    throw Untestable("it needs servers that hllcheck starts");
  }
  first.need({"SAVE"});
  return start_on_files(stage, first.host().folder(), next, {}, {"dump.rdb"});
}

HostOptions with_append_only_file() {
  return {.flags = {"--appendonly", "yes", "--appendfsync", "no", "--hz", "100"}};
}

Client& reload_from_aof(Stage& stage, Client& first, const Target& next) {
  // The file is written before a reply is sent, so it is whole after one more exchange.
  first.ask_all({{"PING"}});
  first.host().stop();
  return start_on_files(stage, first.host().folder(), next, with_append_only_file(),
                        {"appendonlydir", "appendonly.aof"});
}

}  // namespace hllcheck
