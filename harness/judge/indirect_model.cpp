#include "harness/judge/indirect_model.hpp"

#include <algorithm>
#include <utility>

#include "harness/case/indirect.hpp"

namespace hllcheck::harness {
namespace {

bool has_name(const hll::Command& command, std::string_view name) {
  return !command.empty() && hll::same_word(command[0], name);
}

// Builds differ on what they refuse in a script or at queuing, and on what follows from that.
bool is_plain_use(const hll::Command& command) {
  return command.size() >= 2 && (has_name(command, "PFADD") || has_name(command, "PFCOUNT") ||
                                 has_name(command, "PFMERGE"));
}

// Lua's numbers are doubles.
bool survives_lua(const hll::Reply& reply) {
  return reply.type != hll::Reply::Type::integer || reply.number < std::int64_t{1} << 53;
}

}  // namespace

hll::Prediction IndirectModel::run(const hll::Command& command) {
  if (!queued_) {
    if (command.size() != 1 || !has_name(command, "MULTI")) {
      return run_now(command);
    }
    queued_.emplace();
    return {.input = hll::InputClass::unknown};
  }
  if (is_plain_use(command)) {
    queued_->push_back(command);
    return {.input = hll::InputClass::unknown};
  }
  const std::vector<hll::Command> commands = *std::exchange(queued_, std::nullopt);
  return command.size() == 1 && has_name(command, "EXEC") ? run_transaction(commands)
                                                          : model_.run({"MULTI"});
}

hll::Prediction IndirectModel::run_now(const hll::Command& command) {
  if (command.size() > 3 && has_name(command, "EVAL") && command[1] == kForwardingScript &&
      command[2] == kNoScriptKeys) {
    return run_script(command);
  }
  if (command.size() == 4 && has_name(command, "RESTORE") && command[2] == "0" &&
      model_.run({"EXISTS", command[1]}).reply == hll::Reply::integer(0)) {
    if (std::optional<std::string> value = restored_value(command[3])) {
      return model_.run({"SET", command[1], std::move(*value)});
    }
  }
  return model_.run(command);
}

hll::Prediction IndirectModel::run_script(const hll::Command& call) {
  const hll::Command command(call.begin() + 3, call.end());
  if (!is_plain_use(command) || command.size() > kMostForwardedWords) {
    return model_.run(call);
  }
  hll::Prediction prediction = model_.run(command);
  if (prediction.reply && !survives_lua(*prediction.reply)) {
    prediction.reply.reset();
  }
  return prediction;
}

hll::Prediction IndirectModel::run_transaction(const std::vector<hll::Command>& commands) {
  hll::Prediction all{hll::Reply::array({})};
  for (const hll::Command& command : commands) {
    hll::Prediction one = model_.run(command);
    all.input = all.unsafe ? all.input : std::max(all.input, one.input);
    all.unsafe = all.unsafe || one.unsafe;
    // The words of an error may differ, which cannot be told inside an array.
    if (all.reply && one.reply && !one.reply->is_error()) {
      all.reply->elements.push_back(std::move(*one.reply));
    } else {
      all.reply.reset();
    }
  }
  return all;
}

}  // namespace hllcheck::harness
