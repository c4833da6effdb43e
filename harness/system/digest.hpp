// Digests, to name things by their content.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace hllcheck::harness {

class Sha256 {
 public:
  Sha256();

  void add(std::string_view bytes);
  /// The 32 bytes of the digest of all that was added. After that, it starts a new digest.
  std::string take();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

/// In hex.
std::string sha256(std::string_view bytes);

/// In hex. Redis names scripts by it, and it is the only digest that its Lua has.
std::string sha1(std::string_view bytes);

/// In hex; empty if the file cannot be read.
std::string sha256_of_file(const std::string& path);

/// Short enough for a folder's name.
inline std::string short_digest(std::string_view bytes) { return sha256(bytes).substr(0, 20); }

}  // namespace hllcheck::harness
