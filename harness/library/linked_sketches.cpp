#include "harness/library/linked_sketches.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "harness/library/hllcheck/library.h"
#include "hll/header.hpp"

extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();
extern "C" [[gnu::weak]] void __msan_unpoison(const volatile void* start, std::size_t size);
extern "C" [[gnu::weak]] void __msan_check_mem_is_initialized(const volatile void* start,
                                                              std::size_t size);
extern "C" [[gnu::weak]] void __msan_scoped_disable_interceptor_checks();
extern "C" [[gnu::weak]] void __msan_scoped_enable_interceptor_checks();

namespace hllcheck::harness {
namespace {

// Far more than any value that a case loads.
constexpr std::size_t kLargestDump = std::size_t{1} << 30;

// A weak reference would not make the linker take the function from an archive.
template <typename Function>
Function* if_defined(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

struct OptionalFunctions {
  decltype(hllcheck_count_union)* count_union =
      if_defined<decltype(hllcheck_count_union)>("hllcheck_count_union");
  decltype(hllcheck_merge)* merge = if_defined<decltype(hllcheck_merge)>("hllcheck_merge");
  decltype(hllcheck_new_with)* new_with =
      if_defined<decltype(hllcheck_new_with)>("hllcheck_new_with");
  decltype(hllcheck_add_hash)* add_hash =
      if_defined<decltype(hllcheck_add_hash)>("hllcheck_add_hash");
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

// MemorySanitizer does not see what the compiled part of the C++ library writes, and which part
// that is differs between versions. So all that our own code holds may look uninitialised. The
// checks in memcmp(), send() and the like are therefore on only during a call of the library, and
// all that the library is given is marked as initialised.
void set_memory_checks(bool are_on) {
  if (__msan_unpoison != nullptr) {
    are_on ? __msan_scoped_enable_interceptor_checks() : __msan_scoped_disable_interceptor_checks();
  }
}

template <typename Item>
const Item* as_initialised(const std::vector<Item>& items) {
  if (__msan_unpoison != nullptr) {
    __msan_unpoison(static_cast<const void*>(items.data()), items.size() * sizeof(Item));
  }
  return items.data();
}

// Whatever else `call` allocates, it must free.
template <typename Call>
auto metered(Call call) {
  const auto allocated = [] {
    return __sanitizer_get_current_allocated_bytes == nullptr
               ? 0
               : __sanitizer_get_current_allocated_bytes();
  };
  const std::size_t before = allocated();
  set_memory_checks(true);
  const auto result = call();
  set_memory_checks(false);
  library_bytes += allocated() - before;
  return result;
}

// The block has exactly the size of the bytes, so that ASan detects an overrun by one byte.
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
                      .says_changed = hello == nullptr,
                      .takes_precisions = has.new_with != nullptr,
                      .takes_hashes = has.add_hash != nullptr};
  for (const auto& [word, claim, needs_a_function] : kClaimWords) {
    claims.*claim |= !needs_a_function && hello != nullptr && hello_lists(hello, word);
  }
  return claims;
}

class LinkedSketches final : public Sketches {
 public:
  LinkedSketches() { set_memory_checks(false); }

  Answer<Id> create(std::optional<unsigned> precision) override {
    void* sketch = metered(
        [&] { return precision ? has_.new_with(static_cast<int>(*precision)) : hllcheck_new(); });
    if (sketch == nullptr && !precision) {
      abort_for("hllcheck_new returned null, but it must always return a sketch");
    }
    return keep(sketch);
  }

  Answer<Id> load(std::string_view bytes) override {
    const std::vector<unsigned char> copy = exact_copy(bytes);
    return keep(metered([&] { return has_.load(as_initialised(copy), copy.size()); }));
  }

  void drop(Id sketch) override {
    sketches_[sketch].reset();
    while (!sketches_.empty() && !sketches_.back()) {
      sketches_.pop_back();
    }
  }

  Answer<bool> add(Id sketch, std::span<const std::string> elements) override {
    return add_each(elements, [this, sketch, copy = std::vector<unsigned char>()](
                                  const std::string& element) mutable {
      if (copy.size() == element.size() && !copy.empty()) {
        std::copy(element.begin(), element.end(), copy.begin());
      } else {
        copy = exact_copy(element);
      }
      return hllcheck_add(sketches_[sketch].get(), as_initialised(copy), copy.size());
    });
  }

  Answer<bool> add_hashes(Id sketch, std::span<const std::uint64_t> hashes) override {
    return add_each(
        hashes, [&](std::uint64_t hash) { return has_.add_hash(sketches_[sketch].get(), hash); });
  }

  Refusal merge(Id into, Ids sources) override {
    const int status = metered([&] {
      return has_.merge(sketches_[into].get(), as_initialised(pointers_to(sources)),
                        sources.size());
    });
    return refusal_if(status < 0);
  }

  Answer<std::int64_t> count(Id sketch) override {
    const std::int64_t number = metered([&] { return hllcheck_count(sketches_[sketch].get()); });
    return {number, refusal_if(number == -1)};
  }

  Answer<std::int64_t> count_union(Ids sketches) override {
    const std::int64_t number = metered(
        [&] { return has_.count_union(as_initialised(pointers_to(sketches)), sketches.size()); });
    return {number, refusal_if(number == -1)};
  }

  Answer<std::string> dump(Id sketch) override { return {dump_from(sketch, hll::kDenseSize)}; }

  // The buffer is one byte too small in the first call, and exactly large enough in the second.
  Answer<std::string> dump_tightly(Id sketch) override {
    return {dump_from(sketch, std::max<std::size_t>(dump(sketch).value.size(), 2) - 1)};
  }

 private:
  std::string dump_from(Id sketch, std::size_t capacity) {
    for (int call = 0; call < 2; ++call) {
      std::vector<unsigned char> buffer(capacity);
      as_initialised(buffer);
      const std::size_t size =
          metered([&] { return has_.dump(sketches_[sketch].get(), buffer.data(), capacity); });
      if (size <= capacity) {
        if (__msan_check_mem_is_initialized != nullptr) {
          __msan_check_mem_is_initialized(buffer.data(), size);
        }
        return {reinterpret_cast<const char*>(buffer.data()), size};
      }
      capacity = std::min(size, kLargestDump);
    }
    abort_for(
        "hllcheck_dump asked for more than 1 GiB, or for a larger buffer than its previous call "
        "did. It must return the same size for the same sketch");
  }

  template <typename Items, typename Add>
  static Answer<bool> add_each(const Items& items, const Add& add_one) {
    const int outcome = metered([&] {
      Add add = add_one;  // what it allocates is freed while the memory is metered
      int highest = 0;
      for (const auto& item : items) {
        const int rose = add(item);
        if (rose < 0) {
          return rose;
        }
        highest = std::max(highest, rose);
      }
      return highest;
    });
    return {outcome > 0, refusal_if(outcome < 0)};
  }

  struct Free {
    void operator()(void* sketch) const {
      metered([sketch] {
        hllcheck_free(sketch);
        return 0;
      });
    }
  };

  /// Null is a refusal.
  Answer<Id> keep(void* sketch) {
    if (sketch == nullptr) {
      return {.refusal = refusal_if(true)};
    }
    sketches_.emplace_back(sketch);
    return {sketches_.size() - 1};
  }

  [[nodiscard]] std::vector<void*> pointers_to(Ids sketches) const {
    std::vector<void*> pointers;
    pointers.reserve(std::max<std::size_t>(sketches.size(), 1));
    for (const Id sketch : sketches) {
      pointers.push_back(sketches_[sketch].get());
    }
    return pointers;
  }

  const OptionalFunctions& has_ = optional_functions();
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
