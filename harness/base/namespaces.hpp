// Each top folder has a namespace. Those that build on the harness use its names unqualified.
#pragma once

namespace hllcheck {
namespace harness {}
namespace conformance {
using namespace harness;
}
namespace fuzz {
using namespace harness;
}
namespace cli {
using namespace harness;
using namespace conformance;
using namespace fuzz;
}  // namespace cli
}  // namespace hllcheck
