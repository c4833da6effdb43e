#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {

Requirements needing(Feature feature, Requirements checks) {
  for (Check& check : checks) {
    check.needs.add(feature);
  }
  return checks;
}

const Catalogue& redis_checks() {
  static const Catalogue kAll(
      {
          {"pfadd", Level::commands, "PFADD", pfadd_requirements()},
          {"pfcount", Level::commands, "PFCOUNT", pfcount_requirements()},
          {"pfmerge", Level::commands, "PFMERGE", pfmerge_requirements()},
          {"keys", Level::commands, "Keys and arguments",
           needing(Feature::keyspace, keys_requirements())},
          {"types", Level::commands, "Keys of other types",
           needing(Feature::keyspace, types_requirements())},
          {"protocol", Level::commands, "The connection", protocol_requirements()},
          {"accuracy", Level::accuracy, "Accuracy", accuracy_requirements()},
          {"hash", Level::estimates, "Hashing elements into registers",
           needing(Feature::changed, hash_requirements())},
          {"estimate", Level::estimates, "Estimating the count", estimate_requirements()},
          {"format", Level::format, "Reading and writing values", format_requirements()},
          {"sparse", Level::bytes, "Changing a sparse value", sparse_requirements()},
          {"cache", Level::bytes, "The cached count", cache_requirements()},
          {"merging", Level::bytes, "What PFMERGE stores", merging_requirements()},
          {"pfdebug", Level::bytes, "PFDEBUG and PFSELFTEST", pfdebug_requirements()},
          {"lenient", Level::bytes, "Handling damaged values exactly as Redis does",
           needing(Feature::keyspace, lenient_requirements())},
          {kSurvivalTopic, Level::robustness, "No crashes on any input", survival_requirements()},
          {"refusal", Level::robustness, "Rejecting damaged values", refusal_requirements()},
          {kCircumstancesTopic, Level::server, "Circumstances",
           needing(Feature::keyspace, circumstances_requirements())},
          {"keyspace", Level::server, "Expiry, databases, shards and transactions",
           keyspace_requirements()},
          {"clients", Level::server, "Other clients", clients_requirements()},
          {"access", Level::server, "ACL, key specs and slots", access_requirements()},
          {"replicas", Level::server, "Replicas", replicas_requirements()},
          {"storage", Level::server, "Persistence and memory", storage_requirements()},
          {"parallel", Level::server, "Parallel clients", parallel_requirements()},
      },
      " is not a requirement id, a topic or a level. Add --list instead of --only to see the valid "
      "names");
  return kAll;
}

}  // namespace hllcheck::conformance
