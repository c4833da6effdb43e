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

  command.footer(
      "Exit status: 0 the value is sound; 1 scan would report it; 2 the file is in none of the "
      "forms.");
  command.add_option("FILE", call->file, "The value; - for standard input")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_choice(command, "--estimator", call->estimator, hll::kEstimators,
             "The estimator of the verdict")
      ->default_str("ertl");
  add_choice(command, "--format", call->format, kValueFormats,
             "The file's form, if it is not to be worked out");
  command.add_flag("--all", call->all_opcodes, "List every opcode");
  return [call](Output& chosen) { return run_explain(*call, chosen); };
}

const Registration kExplainCommand(60, {"explain", "What is in this value?", define_explain});

}  // namespace
}  // namespace hllcheck::cli
