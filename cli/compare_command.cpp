// hllcheck compare
#include "cli/source_options.hpp"
#include "conformance/data/compare/compare.hpp"

namespace hllcheck::cli {
namespace {

Action define_compare(CLI::App& command, OutputOptions& output) {
  const auto call = std::make_shared<CompareOptions>();
  command
      .add_option("OLD", call->old_name, "The backup or server that the keys were migrated from")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  command
      .add_option("NEW", call->new_names,
                  "The backup or server that the keys were migrated to, or each of its shards")
      ->each(note_named_input)
      ->required()
      ->type_name("");
  add_source(command, *call, call->most_keys);
  command
      .add_option("--rename", call->renames,
                  "The migration changed the key prefix OLD to NEW. Can be repeated")
      ->allow_extra_args(false)
      ->type_name("OLD=NEW");
  command
      .add_option_function<double>(
          "--expiry-tolerance",
          [call](double seconds) {
            call->expiry_tolerance = static_cast<std::int64_t>(seconds * 1000);
          },
          "How many seconds earlier a key may expire in NEW")
      ->check(CLI::Range(0.0, 1e9).description(""))
      ->type_name("SECONDS")
      ->default_str(std::to_string(kDefaultExpiryTolerance / 1000));
  command.add_flag("--exact", call->is_exact,
                   "Use this once all writers have stopped. It also reports keys that grew, that "
                   "only NEW has, or that expire later");
  command
      .add_option("--repair", call->repair,
                  "Write a redis-cli script that restores the lost data. hllcheck does not run it")
      ->type_name("FILE");
  return data_action(command, output, call, compare, print_comparison);
}

const Registration kCompareCommand(45,
                                   {"compare", "Check that every HyperLogLog survived a migration",
                                    "hllcheck compare before.rdb redis://127.0.0.1:6380",
                                    define_compare});

}  // namespace
}  // namespace hllcheck::cli
