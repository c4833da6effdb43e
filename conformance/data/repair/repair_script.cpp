#include "conformance/data/repair/repair_script.hpp"

#include <fmt/format.h>

#include <random>

#include "conformance/data/repair/programs.hpp"
#include "conformance/data/value/key_names.hpp"
#include "harness/base/text.hpp"
#include "harness/system/digest.hpp"

namespace hllcheck::conformance {
namespace {

// Covers the client's buffers, and the latency histogram that each command gets on first use.
constexpr std::uint64_t kSpareMemory = 160 << 10;

constexpr std::string_view kForOriginals = "hllcheck:original:";
constexpr std::string_view kForMerging = "hllcheck:merging:";

std::string fingerprint_text(const StoredValue& stored) {
  static_assert(kEnoughOfAValue == 131072, "as in kCheckFreeMemory");
  return fmt::format("{}:{}", stored.size,
                     sha1(std::string_view(stored.bytes).substr(0, kEnoughOfAValue)));
}

// The name under which the original is kept. In a cluster it must be in the key's slot. Two keys
// may differ only in the braces that we add, so the digest covers the key's name too.
std::string spare_name(std::string_view start, const StoredValue& stored, const std::string& salt) {
  const std::string& key = stored.key;
  const std::string prefix = std::string(start) + sha1(salt + key).substr(0, 16) + ":";
  const std::string plain = prefix + (key.find('{') == std::string::npos ? "{" + key + "}" : key);
  return slot_of(plain) == slot_of(key) ? plain : prefix + tag_for_slot(slot_of(key)) + key;
}

fs::path regular_file(fs::path path) {
  std::error_code ignored;
  if (path == "-" || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))) {
    throw InputError(
        "--repair requires the path of a regular file, not a folder, a device, a pipe or standard "
        "output. The script contains your data, so hllcheck makes the file readable only by its "
        "owner");
  }
  return path;
}

}  // namespace

RepairScript::RepairScript(const fs::path& path, bool is_for_a_proxy)
    : path_(regular_file(path)),
      is_for_a_proxy_(is_for_a_proxy),
      file_(path, Readers::owner),
      salt_(std::to_string(std::random_device()()) + ":") {
  file_.write("ECHO \"hllcheck repair script, format 2\"\n");
}

void RepairScript::add_line(std::string_view program, const StoredValue& place,
                            std::string_view spare_prefix, std::uint64_t memory,
                            const std::vector<std::string>& arguments) {
  if (std::exchange(database_, place.database) != place.database) {
    file_.write(fmt::format("SELECT {}\n", place.database));
  }
  NodeLines& lines = by_node_[place.node];
  if (lines.count == 0 && !is_for_a_proxy_) {
    lines.done =
        fmt::format("hllcheck:done:{}{}{}", tag_for_slot(slot_of(place.key)), salt_, lines_);
  }
  // Allocations are rounded up, by a quarter at most.
  const std::uint64_t needed =
      kSpareMemory + (memory + 3 * place.key.size() + lines.count / 4) * 5 / 4;
  file_.write(fmt::format(
      "EVAL {} 2 {} {} {} {}",
      quote(fmt::format("{}{}{}{}", kOpenLine, kCheckFreeMemory, program, kCloseLine)),
      quote(place.key), quote(spare_name(spare_prefix, place, salt_ + std::to_string(lines_++))),
      quote(abridged(key_text(place.key), 200)), needed));
  for (const std::string& argument : arguments) {
    file_.write(" " + quote(argument));
  }
  file_.write(fmt::format(" {} {} {}\n", quote(lines.done), lines.count++, place.database));
}

void RepairScript::repair(const StoredValue& stored, const Diagnosis& diagnosis) {
  const std::optional<std::string>& repaired = diagnosis.repaired;
  if (!repaired && !diagnosis.has(Defect::can_crash)) {
    left_ += diagnosis.problems.empty() ? 0U : 1U;
    return;
  }
  ++(repaired ? repaired_ : quarantined_);
  const auto add = [&](const char* action, const std::string& bytes, std::uint64_t memory) {
    add_line(kRepairValue, stored, kForOriginals, memory,
             {fingerprint_text(stored), action, bytes});
  };
  if (!repaired) {
    add("set-aside", "", stored.size / 4);  // the value is only moved
  } else if (hll::body_of(*repaired) == hll::body_of(stored.bytes)) {
    add("header", repaired->substr(0, hll::kHeaderSize), hll::kHeaderSize);
  } else if (stored.bytes.starts_with(*repaired)) {
    add("trim", stored.bytes.substr(repaired->size()), stored.size);
  } else {
    add("replace", *repaired, stored.size + repaired->size());
  }
}

void RepairScript::restore(const StoredValue& place, const Restoration& restoration) {
  // Restoring runs more commands than repairing, and a merge may convert the key to dense.
  constexpr std::uint64_t kMemoryToRestore = 80 << 10;
  const Found found = restoration.found;
  const std::array<std::string, 4> guards{"nothing", "value", fingerprint_text(place), "other"};
  const std::optional<Expiry>& expiry = restoration.expiry;
  ++repaired_;
  add_line(kRestoreValue, place, found >= Found::damaged_value ? kForOriginals : kForMerging,
           kMemoryToRestore + place.size / 4,
           {guards.at(static_cast<std::size_t>(found)), restoration.value,
            expiry ? std::to_string(expiry->at.value_or(-1)) : ""});
}

void RepairScript::finish(Report& report) {
  const auto write_the_end = [&] {
    if (is_for_a_proxy_ || by_node_.empty()) {
      by_node_.clear();
      file_.write(lines_ == 0
                      ? "ECHO \"0 of 0 lines failed\"\n"
                      : "EVAL \"return 'Each error above is a line that failed. The script cannot "
                        "count the failed lines through a proxy.'\" 1 hllcheck:done\n");
    }
    for (const auto& [node, lines] : by_node_) {
      const std::string words =
          fmt::format(" of {} failed{}", counted(lines.count, "line"),
                      by_node_.size() > 1 ? ", for the keys of " + key_text(node) : "");
      file_.write(fmt::format("EVAL {} 1 {} {} {} {}\n", quote(kCountFailures),
                              quote(lines.done + ":route"), quote(lines.done), lines.count,
                              quote(words)));
    }
    file_.finish();
  };
  if (!report.attempt("The repair script", write_the_end)) {
    return;
  }
  report.counts["repair_mends"] += repaired_;
  report.counts["repair_sets_aside"] += quarantined_;
  report.counts["repair_leaves"] += left_;
  report.add_note(
      fmt::format("The repair script {} has been written, but it has not been run. It repairs {}, "
                  "quarantines {}, and skips {} that it cannot repair. It saves the data that it "
                  "replaces or quarantines in keys whose names start with \"hllcheck:original:\".",
                  path_.string(), counted(repaired_, "key"), counted(quarantined_, "key"),
                  counted(left_, "key")));
}

}  // namespace hllcheck::conformance
