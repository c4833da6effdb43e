#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {

const Catalogue& redis_checks() {
  static const Catalogue kAll(
      {pfadd_topic(),    pfcount_topic(),  pfmerge_topic(),       keys_topic(),     types_topic(),
       protocol_topic(), accuracy_topic(), hash_topic(),          estimate_topic(), format_topic(),
       sparse_topic(),   cache_topic(),    merging_topic(),       pfdebug_topic(),  lenient_topic(),
       survival_topic(), refusal_topic(),  circumstances_topic(), keyspace_topic(), clients_topic(),
       access_topic(),   replicas_topic(), storage_topic(),       parallel_topic()},
      " is no requirement, topic or level; conform --list shows them");
  return kAll;
}

}  // namespace hllcheck::conformance
