#include "harness/library/linked_sketches.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "harness/library/hllcheck/library.h"
#include "hll/header.hpp"

extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace hllcheck::harness {
namespace {

// Far more than any value that a case loads.
constexpr std::size_t kLargestDump = std::size_t{1} << 30;

// A weak reference would not draw a function out of an archive.
template <typename Function>
Function* if_defined(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

struct OptionalFunctions {
  decltype(hllcheck_count_union)* count_union =
      if_defined<decltype(hllcheck_count_union)>("hllcheck_count_union");
  decltype(hllcheck_merge)* merge = if_defined<decltype(hllcheck_merge)>("hllcheck_merge");
  decltype(hllcheck_load)* load = if_defined<decltype(hllcheck_load)>("hllcheck_load");
  decltype(hllcheck_dump)* dump = if_defined<decltype(hllcheck_dump)>("hllcheck_dump");
  decltype(hllcheck_text_only)* text_only =
      if_defined<decltype(hllcheck_text_only)>("hllcheck_text_only");
  decltype(hllcheck_hello)* hello = if_defined<decltype(hllcheck_hello)>("hllcheck_hello");
};

const OptionalFunctions& optional_functions() {
  static const OptionalFunctions kFunctions;
  return kFunctions;
}

std::uint64_t library_bytes = 0;

// Whatever else `call` allocates, it must free.
template <typename Call>
auto metered(Call call) {
  const auto allocated = [] {
    return __sanitizer_get_current_allocated_bytes == nullptr
               ? 0
               : __sanitizer_get_current_allocated_bytes();
  };
  const std::size_t before = allocated();
  const auto result = call();
  library_bytes += allocated() - before;
  return result;
}

// A block of just that size, so that ASan sees the first byte too many.
std::vector<unsigned char> exact_copy(std::string_view bytes) {
  std::vector<unsigned char> copy;
  copy.reserve(std::max<std::size_t>(bytes.size(), 1));
  copy.assign(bytes.begin(), bytes.end());
  return copy;
}

Sketches::Refusal refusal_if(bool refuses) {
  return refuses ? Sketches::Refusal("") : std::nullopt;
}

[[noreturn]] void abort_for(const char* breach) {
  std::fprintf(stderr, "hllcheck: %s\n", breach);
  std::abort();
}

// A fuzzer has no JSON library. hllcheck itself has refused a hello that is malformed.
bool hello_lists(std::string_view hello, std::string_view word) {
  const std::size_t key = hello.find("\"supports\"");
  const std::string_view list =
      key == std::string_view::npos ? "" : hello.substr(key, hello.find(']', key) - key);
  return list.find('"' + std::string(word) + '"') != std::string_view::npos;
}

SketchClaims claims_of_linked_library() {
  const OptionalFunctions& has = optional_functions();
  const char* hello = linked_library_hello();
  SketchClaims claims{.merges = has.merge != nullptr,
                      .counts_unions = has.count_union != nullptr,
                      .loads = has.load != nullptr,
                      .dumps = has.dump != nullptr,
                      .takes_only_text = has.text_only != nullptr && has.text_only() != 0,
                      .says_changed = hello == nullptr};
  for (const auto& [word, claim, needs_a_function] : kClaimWords) {
    claims.*claim |= !needs_a_function && hello != nullptr && hello_lists(hello, word);
  }
  return claims;
}

class LinkedSketches final : public Sketches {
 public:
  Answer<Id> create() override {
    void* sketch = metered(hllcheck_new);
    if (sketch == nullptr) {
      abort_for("hllcheck_new returned null");
    }
    return {keep(sketch)};
  }

  Answer<Id> load(std::string_view bytes) override {
    void* sketch =
        metered([&] { return optional_functions().load(exact_copy(bytes).data(), bytes.size()); });
    return {sketch == nullptr ? 0 : keep(sketch), refusal_if(sketch == nullptr)};
  }

  void drop(Id sketch) override {
    sketches_[sketch].reset();
    while (!sketches_.empty() && !sketches_.back()) {
      sketches_.pop_back();
    }
  }

  Answer<bool> add(Id sketch, std::span<const std::string> elements) override {
    const int outcome = metered([&] {
      int highest = 0;
      std::vector<unsigned char> copy;
      for (const std::string& element : elements) {
        if (copy.size() == element.size() && !copy.empty()) {
          std::copy(element.begin(), element.end(), copy.begin());
        } else {
          copy = exact_copy(element);
        }
        const int rose = hllcheck_add(sketches_[sketch].get(), copy.data(), copy.size());
        if (rose < 0) {
          return rose;
        }
        highest = std::max(highest, rose);
      }
      return highest;
    });
    return {outcome > 0, refusal_if(outcome < 0)};
  }

  Refusal merge(Id into, Ids sources) override {
    const int status = metered([&] {
      return optional_functions().merge(sketches_[into].get(), pointers_to(sources).data(),
                                        sources.size());
    });
    return refusal_if(status < 0);
  }

  Answer<std::int64_t> count(Id sketch) override {
    const std::int64_t number = metered([&] { return hllcheck_count(sketches_[sketch].get()); });
    return {number, refusal_if(number == -1)};
  }

  Answer<std::int64_t> count_union(Ids sketches) override {
    const std::int64_t number = metered([&] {
      return optional_functions().count_union(pointers_to(sketches).data(), sketches.size());
    });
    return {number, refusal_if(number == -1)};
  }

  Answer<std::string> dump(Id sketch) override {
    std::vector<unsigned char> buffer(hll::kDenseSize);
    for (int call = 0; call < 2; ++call) {
      const std::size_t size = metered([&] {
        return optional_functions().dump(sketches_[sketch].get(), buffer.data(), buffer.size());
      });
      if (size <= buffer.size()) {
        return {{reinterpret_cast<const char*>(buffer.data()), size}};
      }
      buffer = std::vector<unsigned char>(std::min(size, kLargestDump));
    }
    abort_for("hllcheck_dump asks for more room than it said it needs, or for more than 1 GiB");
  }

 private:
  struct Free {
    void operator()(void* sketch) const {
      metered([sketch] {
        hllcheck_free(sketch);
        return 0;
      });
    }
  };

  Id keep(void* sketch) {
    sketches_.emplace_back(sketch);
    return sketches_.size() - 1;
  }

  [[nodiscard]] std::vector<void*> pointers_to(Ids sketches) const {
    std::vector<void*> pointers;
    pointers.reserve(std::max<std::size_t>(sketches.size(), 1));
    for (const Id sketch : sketches) {
      pointers.push_back(sketches_[sketch].get());
    }
    return pointers;
  }

  std::vector<std::unique_ptr<void, Free>> sketches_;
};

}  // namespace

const char* linked_library_hello() {
  return optional_functions().hello == nullptr ? nullptr : optional_functions().hello();
}

const SketchClaims& linked_library_claims() {
  static const SketchClaims kClaims = claims_of_linked_library();
  return kClaims;
}

std::uint64_t bytes_held_by_library() { return library_bytes; }

std::unique_ptr<Sketches> linked_sketches() { return std::make_unique<LinkedSketches>(); }

}  // namespace hllcheck::harness
