// hllcheck explain
#include "cli/options.hpp"
#include "conformance/data/explain/explain.hpp"

namespace hllcheck::cli {
namespace {

struct ExplainCall {
  std::string file;
  std::optional<ValueFormat> format;
  hll::Estimator estimator = hll::Estimator::ertl;
  bool all_opcodes = false;
};

Status run_explain(const ExplainCall& call, Output& output) {
  // Redis's largest string, and the newline that redis-cli adds.
  constexpr std::size_t kLargestValueFile = (std::size_t{512} << 20) + 2;
  const std::string content = read_file(call.file, kLargestValueFile);
  ValueFile value;
  try {
    value = read_value(content, call.format);
  } catch (const InputError& error) {
    throw InputError("cannot read a value from " + call.file + ": " + error.what());
  }
  Explanation explanation = explain(std::move(value), call.estimator);
  explanation.report.holds_user_data = true;
  print_explanation(output.page(), explanation, call.all_opcodes);
  return output.finish(to_json(explanation), explanation.report);
}

Action define_explain(CLI::App& command, OutputOptions& /*output*/) {
  const auto call = std::make_shared<ExplainCall>();

  command.footer("");
  command.add_option("FILE", call->file, "A file that holds one value, or - for standard input")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_choice(command, "--estimator", call->estimator, hll::kEstimators,
             "The formula for the count in the verdict: classic (up to Redis 3.2), beta (4.0) or "
             "ertl (5.0 and later)")
      ->default_str("ertl");
  add_choice(command, "--format", call->format, kValueFormats,
             "The file's format. By default it is detected");
  command.add_flag("--all", call->all_opcodes, "List every opcode");
  return [call](Output& chosen) { return run_explain(*call, chosen); };
}

const Registration kExplainCommand(60,
                                   {"explain", "Decode one HyperLogLog value, and show any damage",
                                    "redis-cli --no-raw GET visitors | hllcheck explain -",
                                    define_explain});

}  // namespace
}  // namespace hllcheck::cli
