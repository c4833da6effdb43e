#include "harness/system/digest.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <fstream>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::harness {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit(context_.get(), EVP_sha256()) != 1) {
    throw CheckError(
        "cannot compute SHA-256 with the installed OpenSSL. Check the OpenSSL configuration");
  }
}

void Sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::take() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  EVP_DigestInit_ex(context_.get(), nullptr, nullptr);
  return digest;
}

std::string sha256(std::string_view bytes) {
  Sha256 digest;
  digest.add(bytes);
  return to_hex(digest.take());
}

std::string sha1(std::string_view bytes) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_sha1(), nullptr);
  return to_hex(std::string(digest.begin(), digest.end()));
}

std::string sha256_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    return "";
  }
  Sha256 digest;
  std::string chunk(1 << 16, '\0');
  while (file.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    digest.add({chunk.data(), static_cast<std::size_t>(file.gcount())});
  }
  return to_hex(digest.take());
}

}  // namespace hllcheck::harness
