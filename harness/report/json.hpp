// The JSON report. docs/report.schema.json describes it.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/report/report.hpp"
#include "harness/system/files.hpp"

namespace hllcheck::harness {

using Json = nlohmann::ordered_json;

Json finding_json(const Finding& finding);

/// A command may add fields of its own.
Json to_json(const Report& report);

/// Indented, in ASCII, with a final newline.
std::string json_text(const Json& document);

/// The same, with the findings that `report` does not hold whole put in their lists.
void write_json(OutputFile& file, const Json& document, const Report& report);

}  // namespace hllcheck::harness
