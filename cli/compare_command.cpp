// hllcheck compare
#include "cli/source_options.hpp"
#include "conformance/data/compare/compare.hpp"

namespace hllcheck {
namespace {

Status run_compare(const CompareOptions& call, Output& output) {
  const Report report = compare(call, output.progress());
  print_comparison(output.page(), report);
  return output.finish(to_json(report), report);
}

Action define_compare(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<CompareOptions>();

  call->source.timeout = kDefaultTimeout;
  command.footer(kSourcesHelp);
  command.add_option("OLD", call->old_name, "The source from which the keys were moved")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  command.add_option("NEW", call->new_name, "The source that should have them now")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_source(command, call->source, call->most_keys);
  add_reports(command, output);
  add_timeout(command, call->source.timeout);
  add_access(command, call->source.access);
  return [call](Output& chosen) { return run_compare(*call, chosen); };
}

const Registration kCompareCommand(45, {"compare", "Did every HyperLogLog survive the move?",
                                        define_compare});

}  // namespace
}  // namespace hllcheck
