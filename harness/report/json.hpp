// The JSON report. docs/report.schema.json describes it.
#pragma once

#include <nlohmann/json.hpp>

#include "harness/report/report.hpp"

namespace hllcheck {

using Json = nlohmann::ordered_json;

Json finding_json(const Finding& finding);

/// A command may add fields of its own.
Json to_json(const Report& report);

/// Indented, in ASCII, with a final newline.
std::string json_text(const Json& document);

}  // namespace hllcheck
