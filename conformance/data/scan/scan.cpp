#include "conformance/data/scan/scan.hpp"

#include <fmt/format.h>

#include "conformance/data/backup/rdb.hpp"
#include "conformance/data/repair/repair_script.hpp"
#include "conformance/data/scan/background_visitor.hpp"
#include "conformance/data/scan/summary.hpp"
#include "conformance/data/source/count_check.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/report/report_parts.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

constexpr KeyFindingKind kBackupTooOld{
    "data.backup-too-old", Severity::high, "A backup is older than --max-age allows",
    "Check that backups are still being made, and scan the newest backup."};
constexpr KeyFindingKind kTooFewKeys{
    "data.too-few-keys", Severity::high,
    "The scan found fewer HyperLogLogs than --min-keys requires",
    "Check that you scanned the right server or backup, and that its data is complete."};

bool has_valid_body(std::string bytes) {
  for (const hll::Encoding encoding : {hll::Encoding::dense, hll::Encoding::sparse}) {
    bytes.replace(0, hll::kHeaderSize, hll::serialize({{.encoding = encoding}}), 0,
                  hll::kHeaderSize);
    if (hll::parse(bytes)) {
      return true;
    }
  }
  return false;
}

// For a key that --expect says is a HyperLogLog, and that does not even start like one.
Diagnosis diagnose_non_hyperloglog(const StoredValue& stored) {
  Diagnosis diagnosis;
  const DumpPayload payload = stored.is_whole() ? read_dump_payload(stored.bytes) : DumpPayload{};
  std::string found = stored.bytes.empty() ? "the value is an empty string"
                                           : "the value is a string without a HyperLogLog header";
  if (stored.kind == KeyKind::other_type) {
    found = "the key is not of type string";
  } else if (payload.is_intact && payload.string && starts_like_a_value(*payload.string)) {
    diagnosis.repaired = valid_form_of(value_of(*payload.string));
    found = std::string(
                "the value is the DUMP payload of a HyperLogLog, probably stored with SET instead "
                "of RESTORE") +
            (diagnosis.repaired ? " (this can be repaired)" : "");
  } else if (stored.is_whole() && has_valid_body(stored.bytes)) {
    found = "the header was overwritten, but the rest of the value looks like a valid HyperLogLog";
  }
  diagnosis.problems.push_back({Defect::no_hyperloglog, "a HyperLogLog", found});
  return diagnosis;
}

class Scanner {
 public:
  Scanner(const ScanOptions& options, const Baseline& baseline)
      : options_(options),
        summary_(options.from_estimator, options.most_keys),
        findings_(options.most_keys, baseline),
        unmatched_patterns_(options.expected) {}

  DataReport run() {
    const Clock::time_point start = Clock::now();
    // All are opened first, so that a mistyped name does not waste the work before it.
    SourceList list(options_, *options_.progress);
    for (const std::string& name : options_.names) {
      if (options_.names.size() == 1) {
        list.open(name);
      } else {
        report_.attempt("The keys in " + without_password(name), [&] { list.open(name); });
      }
    }
    drop_repeats(list.sources, reading_);
    if (!options_.repair.empty()) {
      script_.emplace(options_.repair);
    }
    is_alone_ = list.sources.size() == 1 && report_.gaps.empty();
    for (DataSource& source : list.sources) {
      read(*source);
      source.reset();
    }
    finish_report();
    report_.seconds = seconds_since(start);
    Json json = to_json(report_);
    json["partial"] = !report_.gaps.empty();
    json["totals"] = totals_json(reading_);
    summary_.describe(json);
    return {std::move(report_), std::move(json)};
  }

 private:
  void read(Source& source) {
    const std::string name = source.about.name;
    summary_.start_source(source.sparse_limit);
    // Redis and Valkey can count any valid value. Another server may accept only its own format.
    const bool must_count = source.live() != nullptr && !source.is_redis_or_valkey;
    CountCheck count_check([&](const Source& /*it*/, const Lookup& lookup) {
      add_findings(lookup.stored, {{{Defect::not_counted, "a count", lookup.detail}}}, name);
    });
    BackgroundVisitor examiner([&](const StoredValue& stored) {
      const Diagnosis diagnosis = examine(stored, name);
      if (must_count && diagnosis.is_sound()) {
        count_check.offer(source, stored.node, stored.database, stored.key,
                          diagnosis.encoding == hll::Encoding::dense);
      }
    });
    ValueVisitor visitor{[&](const StoredValue& stored) { examiner.add(stored); }};
    if (!options_.expected.empty()) {
      visitor.expects = [&](std::string_view key) {
        return std::ranges::any_of(options_.expected, [&](const std::string& pattern) {
          return matches_pattern(pattern, key);
        });
      };
    }
    try {
      report_.attempt("The remaining keys in " + name,
                      [&] { source.read(visitor, reading_, *options_.progress); });
    } catch (const BadBackup& error) {
      if (is_alone_) {
        throw;
      }
      ++reading_.files_unread;
      reading_.gaps.push_back({"Some or all of the keys in " + name, error.what()});
    }
    examiner.finish();
    if (must_count) {
      count_check.finish(report_);
    }
    report_.targets.push_back(source.about);
  }

  Diagnosis examine(const StoredValue& stored, const std::string& source) {
    const bool is_value = stored.kind == KeyKind::value;
    Diagnosis diagnosis = is_value ? diagnose(stored) : diagnose_non_hyperloglog(stored);
    if (is_value) {
      summary_.add(stored, diagnosis);
    }
    std::erase_if(unmatched_patterns_,
                  [&](const std::string& one) { return matches_pattern(one, stored.key); });
    if (!diagnosis.problems.empty()) {
      add_findings(stored, diagnosis, source);
    }
    return diagnosis;
  }

  void add_findings(const StoredValue& stored, const Diagnosis& diagnosis,
                    const std::string& source) {
    if (script_) {
      script_->repair(stored, diagnosis);
    }
    const bool shows_it = options_.shows_values && stored.kind != KeyKind::other_type &&
                          stored.is_whole() && stored.size <= kEnoughOfAValue;
    for (Finding& finding : findings_of(diagnosis)) {
      finding.targets = {source};
      place_finding(finding, stored, source, !is_alone_);
      if (shows_it) {
        finding.evidence.shown_by.content = {
            {Step{"SET", "k", Argument(fold(stored.bytes))}, Step{"PFCOUNT", "k"}}};
        finding.evidence.step = 1;
      }
      findings_.add(std::move(finding), stored.node);
    }
  }

  void add_source_finding(const KeyFindingKind& kind, std::string expected, const Side& actual) {
    Finding finding = kind.finding({"expected", std::move(expected)}, actual);
    finding.targets = {actual.who};
    findings_.add(std::move(finding), actual.who);
  }

  void check_age(const Holder& backup, double most) {
    const auto age = start_of_run() - backup.saved_at.value_or(0);
    if (!backup.saved_at || (static_cast<double>(age) > most && backup.has_later_writes)) {
      report_.add_gap(
          {"The age of " + backup.name,
           "the backup does not record when it was last written, so --max-age cannot be checked. "
           "For an append-only file, set aof-timestamp-enabled yes on the server"});
    } else if (static_cast<double>(age) > most) {
      add_source_finding(
          kBackupTooOld,
          fmt::format("saved at most {} ago", counted(static_cast<std::uint64_t>(most), "second")),
          {backup.name, fmt::format("saved at {}, {} ago", time_text(*backup.saved_at),
                                    counted(static_cast<std::uint64_t>(age), "second"))});
    }
  }

  void finish_report() {
    add_reading(report_, reading_);
    for (const Holder& holder : reading_.holders) {
      if (options_.most_age && holder.is_file()) {
        check_age(holder, *options_.most_age);
      }
    }
    if (summary_.keys() < options_.fewest_keys) {
      add_source_finding(kTooFewKeys, "at least " + counted(options_.fewest_keys, "HyperLogLog"),
                         {"found", counted(summary_.keys(), "HyperLogLog")});
    }
    for (const std::string& pattern : unmatched_patterns_) {
      report_.add_gap({"The keys that match --expect " + quote(pattern),
                       "no matching key was found. Check the pattern"});
    }
    report_.holds_user_data = options_.shows_values;
    if (script_) {
      script_->finish(report_);
    }
    summary_.describe(report_);
    report_.tables.push_back(totals_table("What was read", reading_));
    const KeyFindings::Totals problems = findings_.move_to(report_);
    report_.counts.insert({{"keys", reading_.keys()},
                           {"strings_read", reading_.strings},
                           {"problems", problems.unknown},
                           {"known", problems.known}});
    if (!options_.match.empty()) {
      report_.not_tested.push_back("Keys that are excluded by --match " + quote(options_.match) +
                                   ".");
    }
    report_.headline = headline_of(problems);
    if (problems.known > 0) {
      report_.headline += " The baseline covers " + counted(problems.known, "known problem") + ".";
    }
  }

  [[nodiscard]] std::string headline_of(const KeyFindings::Totals& problems) const {
    const char* noun = problems.known > 0 ? "new problem" : "problem";
    const char* scan = report_.gaps.empty()
                           ? "the scan"
                           : "the scan is incomplete (see \"Not examined\"). So far, it";
    const std::string checked = counted(summary_.keys(), "HyperLogLog");
    const std::string read = counted(reading_.strings, "string key");
    if (problems.unknown > 0) {
      return fmt::format("{} found {}. It checked {}, out of {} read.", scan,
                         counted(problems.unknown, noun), checked, read);
    }
    if (summary_.keys() == 0 && report_.gaps.empty()) {
      return fmt::format(
          "the scan found no HyperLogLogs to check, out of {} read. If you expected some, check "
          "that you named the right backup, server or database.",
          read);
    }
    return fmt::format("{} found no {}s in {}, out of {} read.", scan, noun, checked, read);
  }

  const ScanOptions& options_;
  Report report_{"scan"};
  Reading reading_;
  Summary summary_;
  KeyFindings findings_;
  std::optional<RepairScript> script_;
  /// The patterns of --expect that no key has matched so far.
  std::vector<std::string> unmatched_patterns_;
  bool is_alone_ = false;
};

}  // namespace

DataReport scan(const ScanOptions& options, const Baseline& baseline) {
  check_source_names(options.names, options);
  return Scanner(options, baseline).run();
}

void print_scan(Page& page, const Report& report) {
  constexpr std::size_t kMostTargetsShown = 20;
  const ReportParts parts(report, page);
  page.add(parts.verdict());
  page.add(parts.findings());
  page.add(parts.tables());
  if (report.targets.size() <= kMostTargetsShown) {
    page.add(parts.targets());
  }
  page.add(parts.remarks());
}

}  // namespace hllcheck::conformance
