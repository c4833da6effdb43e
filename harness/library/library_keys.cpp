#include "harness/library/library_keys.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "harness/library/hllcheck/library.h"
#include "hll/header.hpp"

namespace hllcheck {
namespace {

using hll::Reply;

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
};

const OptionalFunctions& optional_functions() {
  static const OptionalFunctions kFunctions;
  return kFunctions;
}

// A block of just that size, so that ASan sees the first byte too many.
std::vector<unsigned char> exact_copy(std::string_view bytes) {
  std::vector<unsigned char> copy;
  copy.reserve(std::max<std::size_t>(bytes.size(), 1));
  copy.assign(bytes.begin(), bytes.end());
  return copy;
}

Reply library_refusal() { return Reply::error(hll::kCorruptError); }

Reply count_reply(std::int64_t count) {
  return count == -1 ? library_refusal() : Reply::integer(count);
}

[[noreturn]] void abort_for(const char* breach) {
  std::fprintf(stderr, "hllcheck: %s\n", breach);
  std::abort();
}

}  // namespace

SketchClaims linked_library_claims() {
  const OptionalFunctions& has = optional_functions();
  return {.merges = has.merge != nullptr,
          .counts_unions = has.count_union != nullptr,
          .loads = has.load != nullptr,
          .dumps = has.dump != nullptr,
          .takes_only_text = has.text_only != nullptr && has.text_only() != 0};
}

Reply LibraryKeys::run(const hll::Command& command) {
  const auto is = [&](std::string_view name) { return hll::same_word(command[0], name); };
  const Keys words = Keys(command).subspan(1);
  if (is("SET")) {
    return load(words[0], words[1]);
  }
  if (is("GET")) {
    return dump(words[0]);
  }
  if (std::optional<Reply> refusal = refusal_among(is("PFADD") ? words.first(1) : words)) {
    return *refusal;
  }
  if (is("PFADD")) {
    return add(words[0], words.subspan(1));
  }
  return is("PFCOUNT") ? count(words) : merge(words[0], words.subspan(1));
}

bool LibraryKeys::has_refused(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && !found->second.sketch;
}

LibraryKeys::Sketch LibraryKeys::new_sketch() {
  Sketch sketch(hllcheck_new(), hllcheck_free);
  if (!sketch) {
    abort_for("hllcheck_new returned null");
  }
  return sketch;
}

void* LibraryKeys::sketch_for_writing(const std::string& key) {
  const auto found = entries_.find(key);
  return (found != entries_.end() ? found : entries_.emplace(key, Entry{new_sketch()}).first)
      ->second.sketch.get();
}

std::vector<void*> LibraryKeys::sketches_of(Keys keys, const void* except) const {
  std::vector<void*> sketches;
  for (const std::string& key : keys) {
    const auto found = entries_.find(key);
    void* sketch = found == entries_.end() ? nullptr : found->second.sketch.get();
    if (sketch != nullptr && sketch != except &&
        std::find(sketches.begin(), sketches.end(), sketch) == sketches.end()) {
      sketches.push_back(sketch);
    }
  }
  return sketches;
}

// Redis refuses a value when it is used, so that is when a refused load is told.
std::optional<Reply> LibraryKeys::refusal_among(Keys keys) const {
  for (const std::string& key : keys) {
    if (has_refused(key)) {
      return hll::read_header(entries_.at(key).refused) ? library_refusal()
                                                        : Reply::error(hll::kNotHllError);
    }
  }
  return std::nullopt;
}

Reply LibraryKeys::add(const std::string& key, Keys elements) {
  bool changed = !entries_.contains(key) && elements.empty();
  void* sketch = sketch_for_writing(key);
  std::vector<unsigned char> copy;
  for (const std::string& element : elements) {
    if (copy.size() == element.size() && !copy.empty()) {
      std::copy(element.begin(), element.end(), copy.begin());
    } else {
      copy = exact_copy(element);
    }
    const int rose = hllcheck_add(sketch, copy.data(), copy.size());
    if (rose < 0) {
      return library_refusal();
    }
    changed = changed || rose > 0;
  }
  return Reply::integer(changed ? 1 : 0);
}

Reply LibraryKeys::count(Keys keys) {
  const OptionalFunctions& library = optional_functions();
  const std::vector<void*> sketches = sketches_of(keys);
  if (sketches.empty()) {
    return count_reply(hllcheck_count(new_sketch().get()));
  }
  if (keys.size() == 1) {
    return count_reply(hllcheck_count(sketches[0]));
  }
  if (library.count_union != nullptr) {
    return count_reply(library.count_union(sketches.data(), sketches.size()));
  }
  const Sketch all = new_sketch();
  return library.merge(all.get(), sketches.data(), sketches.size()) < 0
             ? library_refusal()
             : count_reply(hllcheck_count(all.get()));
}

Reply LibraryKeys::merge(const std::string& key, Keys sources) {
  const bool is_new = !entries_.contains(key);
  void* into = sketch_for_writing(key);
  const std::vector<void*> sketches = sketches_of(sources, into);
  if (optional_functions().merge(into, sketches.data(), sketches.size()) >= 0) {
    return Reply::ok();
  }
  if (is_new) {
    entries_.erase(key);
  }
  return library_refusal();
}

Reply LibraryKeys::load(const std::string& key, const std::string& bytes) {
  Sketch sketch(optional_functions().load(exact_copy(bytes).data(), bytes.size()), hllcheck_free);
  const bool is_refused = !sketch;
  entries_.insert_or_assign(key, Entry{std::move(sketch), is_refused ? bytes : ""});
  return Reply::ok();
}

Reply LibraryKeys::dump(const std::string& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.sketch) {
    return found == entries_.end() ? Reply{} : Reply::bulk(found->second.refused);
  }
  std::vector<unsigned char> room(hll::kDenseSize);
  for (int call = 0; call < 2; ++call) {
    const std::size_t size =
        optional_functions().dump(found->second.sketch.get(), room.data(), room.size());
    if (size <= room.size()) {
      return Reply::bulk({reinterpret_cast<const char*>(room.data()), size});
    }
    room = std::vector<unsigned char>(std::min(size, kLargestDump));
  }
  abort_for("hllcheck_dump asks for more room than it said it needs, or for more than 1 GiB");
}

}  // namespace hllcheck
