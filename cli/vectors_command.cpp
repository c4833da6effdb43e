// hllcheck vectors
#include "cli/options.hpp"
#include "conformance/vectors/vectors.hpp"
#include "harness/compile/kit.hpp"

namespace hllcheck::cli {
namespace {

struct VectorsCall {
  /// The folder for the vectors and their schema, if any.
  std::string out;
};

Status run_vectors(const VectorsCall& call, Output& output) {
  const Json vectors = make_vectors();
  if (call.out.empty()) {
    output.finish_with_json_alone(vectors);
    return Status::nothing_to_act_on;
  }
  make_folder(call.out);
  output.add_file(fs::path(call.out) / "vectors.json", json_text(vectors));
  for (const KitFile& file : kit_files()) {
    if (file.path == "vectors/vectors.schema.json") {
      output.add_file(fs::path(call.out) / "vectors.schema.json", std::string(file.content));
    }
  }
  output.page().line(0, {"Wrote the test vectors (vectors.json) and their schema "
                         "(vectors.schema.json) to the folder " +
                         call.out + "."});
  return output.finish(vectors);
}

Action define_vectors(CLI::App& command, OutputOptions& /*output*/) {
  const auto call = std::make_shared<VectorsCall>();
  command.footer("");
  command
      .add_option("--out", call->out,
                  "Write the vectors and their schema to this folder, instead of standard output")
      ->type_name("DIR");
  return [call](Output& chosen) { return run_vectors(*call, chosen); };
}

const Registration kVectorsCommand(70,
                                   {"vectors", "Print test vectors for your own HyperLogLog tests",
                                    "hllcheck vectors --out vectors", define_vectors});

}  // namespace
}  // namespace hllcheck::cli
