// Each command, once its arguments are parsed. Only main.cpp includes CLI11, which is slow to
// compile.
#pragma once

#include "cli/output.hpp"
#include "conformance/audit/audit.hpp"
#include "fuzz/campaign/options.hpp"
#include "harness/case/value_file.hpp"

namespace hllcheck {

struct AuditCall {
  std::string from;
  std::string to;
  AuditOptions options;
  /// The folder for the findings' cases, if any.
  std::string out;
};

struct ReplayCall {
  std::string file;
  std::vector<std::string> targets;
  std::string profile;
  bool as_script = false;
  Duration timeout = kDefaultTimeout;
};

struct ExplainCall {
  std::string file;
  std::optional<ValueFormat> format;
  hll::Estimator estimator = hll::Estimator::ertl;
  bool all_opcodes = false;
};

struct BaselineFiles {
  std::string read;
  std::string write;
};

struct FuzzCall {
  FuzzOptions options;
  BaselineFiles baseline;
};

Status run(const AuditCall& call, Output& output);
Status run(const FuzzCall& call, Output& output);
Status run(const ReplayCall& call, Output& output);
Status run(const ExplainCall& call, Output& output);

}  // namespace hllcheck
