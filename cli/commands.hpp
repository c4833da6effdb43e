// Each command, once its arguments are parsed. Only main.cpp includes CLI11, which is slow to
// compile.
#pragma once

#include "cli/output.hpp"
#include "conformance/audit/audit.hpp"
#include "conformance/conform/conform.hpp"
#include "conformance/scan/scan.hpp"
#include "fuzz/campaign/options.hpp"
#include "harness/case/value_file.hpp"
#include "harness/net/address.hpp"

namespace hllcheck {

struct BaselineFiles {
  std::string read;
  std::string write;
};

struct ConformCall {
  std::vector<std::string> targets;
  Access access;
  ConformOptions options;
  std::string profile;
  std::vector<std::string> only;
  bool lists = false;
  BaselineFiles baseline;
  /// The folder for the findings' cases, if any.
  std::string out;
};

struct VectorsCall {
  /// The folder for the vectors and their schema, if any.
  std::string out;
};

struct AuditCall {
  std::string from;
  std::string to;
  Access access;
  AuditOptions options;
  BaselineFiles baseline;
  /// The folder for the findings' cases, if any.
  std::string out;
};

struct ReplayCall {
  std::string file;
  std::vector<std::string> targets;
  Access access;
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

struct FuzzCall {
  FuzzOptions options;
  BaselineFiles baseline;
};

Status run(const AuditCall& call, Output& output);
Status run(const ConformCall& call, Output& output);
Status run(const ScanOptions& call, Output& output);
Status run(const VectorsCall& call, Output& output);
Status run(const FuzzCall& call, Output& output);
Status run(const ReplayCall& call, Output& output);
Status run(const ExplainCall& call, Output& output);

}  // namespace hllcheck
