#include "harness/system/digest.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <fstream>
#include <memory>

#include "harness/base/text.hpp"

namespace hllcheck {

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return to_hex(digest);
}

std::string sha256_of_file(const std::string& path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  std::ifstream file(path, std::ios::binary);
  if (!file || EVP_DigestInit(context.get(), EVP_sha256()) != 1) {
    return "";
  }
  std::string chunk(1 << 16, '\0');
  while (file.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    EVP_DigestUpdate(context.get(), chunk.data(), static_cast<std::size_t>(file.gcount()));
  }
  unsigned size = 0;
  EVP_DigestFinal(context.get(), reinterpret_cast<unsigned char*>(chunk.data()), &size);
  return to_hex(std::string_view(chunk).substr(0, size));
}

}  // namespace hllcheck
