// RDB files, append-only files, archives of them, DUMP payloads and manifests.

#include "conformance/data/backup/manifest.hpp"
#include "conformance/data/backup/rdb.hpp"
#include "conformance/data/backup/testing.hpp"
#include "harness/base/reader_fuzzer.hpp"

using namespace hllcheck::conformance;

bool read_fuzzed(std::string_view input) {
  read_dump_payload(input);
  if (input.starts_with("file ")) {
    for (const fs::path& part : parse_manifest(input, "folder", "it").parts) {
      require(part.parent_path() == "folder", "a manifest names only files beside it");
    }
    return true;
  }
  const testing::Contents read = testing::contents_of(input);
  for (const auto& [key, stored] : read.values) {
    require(stored.bytes.size() == std::min<std::uint64_t>(stored.size, kEnoughOfAValue),
            "a value is complete, or as long as was asked for");
  }
  for (const Gap& gap : read.gaps) {
    require_printable(gap.what + gap.why);
  }
  return !read.values.empty();
}
