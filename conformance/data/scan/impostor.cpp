#include "conformance/data/scan/impostor.hpp"

#include "conformance/data/backup/rdb.hpp"
#include "conformance/data/value/text_damage.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

bool has_whole_body(std::string bytes) {
  for (const hll::Encoding encoding : {hll::Encoding::dense, hll::Encoding::sparse}) {
    bytes.replace(0, hll::kHeaderSize, hll::serialize({{.encoding = encoding}}), 0,
                  hll::kHeaderSize);
    if (hll::parse(bytes)) {
      return true;
    }
  }
  return false;
}

}  // namespace

Diagnosis diagnose_impostor(const StoredValue& stored) {
  Diagnosis diagnosis;
  const DumpPayload payload = stored.is_whole() ? read_dump_payload(stored.bytes) : DumpPayload{};
  std::string found =
      stored.bytes.empty() ? "it is an empty string" : "it is a string without the header";
  if (stored.kind == KeyKind::other_type) {
    found = "it is a key of another type";
  } else if (payload.is_intact && payload.string && starts_like_a_value(*payload.string)) {
    const Diagnosis inner = diagnose(value_of(*payload.string));
    diagnosis.mended = inner.problems.empty() ? payload.string : inner.mended;
    found = std::string("it holds the DUMP payload of one, as after SET in place of RESTORE") +
            (diagnosis.mended ? ", which can be undone" : "");
  } else if (stored.is_whole() && has_whole_body(stored.bytes)) {
    found = "its header was overwritten; what follows has the shape of a whole body";
  }
  diagnosis.problems.push_back({Defect::no_hyperloglog, "a HyperLogLog", found});
  return diagnosis;
}

}  // namespace hllcheck::conformance
