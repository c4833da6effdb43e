#include "harness/system/digest.hpp"

#include <openssl/sha.h>

#include "harness/base/text.hpp"

namespace hllcheck {

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return to_hex(digest);
}

}  // namespace hllcheck
