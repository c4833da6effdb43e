// hllcheck compare
#include "cli/source_options.hpp"
#include "conformance/data/compare/compare.hpp"

namespace hllcheck::cli {
namespace {

Action define_compare(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<CompareOptions>();
  command.add_option("OLD", call->old_name, "The source from which the keys were moved")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  command
      .add_option("NEW", call->new_names,
                  "The source that should have them now, or each of its shards")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_source(command, *call, call->most_keys);
  command
      .add_option("--rename", call->renames,
                  "Keys that began with OLD now begin with NEW; it can be repeated")
      ->allow_extra_args(false)
      ->type_name("OLD=NEW");
  command
      .add_option_function<double>(
          "--expiry-tolerance",
          [call](double seconds) {
            call->expiry_tolerance = static_cast<std::int64_t>(seconds * 1000);
          },
          "How much sooner a key may expire")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->type_name("SECONDS")
      ->default_str(std::to_string(kDefaultExpiryTolerance / 1000));
  command.add_flag("--exact", call->is_exact,
                   "Writers have stopped: also report a key that grew, a key that only NEW has, "
                   "and a later expiry");
  command
      .add_option("--repair", call->repair,
                  "Write a script for redis-cli that brings back what was lost; it is not run")
      ->type_name("FILE");
  return data_action(command, output, call, compare, print_comparison);
}

const Registration kCompareCommand(45, {"compare", "Did every HyperLogLog survive the move?",
                                        define_compare});

}  // namespace
}  // namespace hllcheck::cli
