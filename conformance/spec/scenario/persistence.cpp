#include "conformance/spec/scenario/persistence.hpp"

#include "harness/base/errors.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck {
namespace {

Client& start_on_files(Scenario& scenario, const fs::path& folder, const Target& next,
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
    client = &scenario.start(next, "reloaded", options);
  } catch (const StartFailure& error) {
    if (!error.failure.signal.empty()) {
      throw Mismatch(error.failure, &next);
    }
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

Client& reload_from_rdb(Scenario& scenario, Client& first, const Target& next) {
  if (first.host().folder().empty()) {
    throw Untestable("it needs servers that hllcheck starts");
  }
  first.need({"SAVE"});
  return start_on_files(scenario, first.host().folder(), next, {}, {"dump.rdb"});
}

HostOptions with_append_only_file() {
  return {.flags = {"--appendonly", "yes", "--appendfsync", "no", "--hz", "100"}};
}

Client& reload_from_aof(Scenario& scenario, Client& first, const Target& next) {
  // The file is written before a reply is sent, so it is whole after one more exchange.
  first.ask_all({{"PING"}});
  first.host().stop();
  return start_on_files(scenario, first.host().folder(), next, with_append_only_file(),
                        {"appendonlydir", "appendonly.aof"});
}

}  // namespace hllcheck
