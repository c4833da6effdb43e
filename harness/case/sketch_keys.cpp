#include "harness/case/sketch_keys.hpp"

#include "hll/header.hpp"

namespace hllcheck::harness {
namespace {

hll::Reply reply_to_refusal(const std::string& words) {
  return hll::Reply::error(words.empty() ? std::string(hll::kCorruptError) : "INVALIDOBJ " + words);
}

}  // namespace

hll::Reply SketchKeys::run(const hll::Command& command) {
  const auto is = [&](std::string_view name) { return hll::same_word(command[0], name); };
  const Words words = Words(command).subspan(1);
  if (is("SET")) {
    load(words[0], words[1]);
    return hll::Reply::ok();
  }
  if (is("GET")) {
    return dump(words[0], false);
  }
  if (is("COPY")) {
    return copy(words[0], words[1]);
  }
  if (is(kNewSketch)) {
    return create(words[0], words[1]);
  }
  const bool adds = is("PFADD") || is(kAddHash);
  for (const std::string& key : adds ? words.first(1) : words) {
    if (has_refused(key)) {
      return *entries_.at(key).refusal;
    }
  }
  if (adds) {
    return add(words[0], words.subspan(1), is(kAddHash));
  }
  if (is("PFCOUNT")) {
    const auto [number, refusal] = count(words);
    return refusal ? reply_to_refusal(*refusal) : hll::Reply::integer(number);
  }
  const std::vector<Id> sources = sketches_of(words, words.data());
  const Sketches::Refusal refusal =
      write(words[0], [&](Id into) { return library_.merge(into, sources); });
  return refusal ? reply_to_refusal(*refusal) : hll::Reply::ok();
}

bool SketchKeys::has_refused(const std::string& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.refusal;
}

void SketchKeys::clear() {
  for (const auto& [key, entry] : entries_) {
    if (!entry.refusal) {
      library_.drop(entry.sketch);
    }
  }
  entries_.clear();
}

void SketchKeys::store(const std::string& key, Entry entry) {
  if (const auto old = entries_.find(key); old != entries_.end() && !old->second.refusal) {
    library_.drop(old->second.sketch);
  }
  entries_.insert_or_assign(key, std::move(entry));
}

std::vector<Sketches::Id> SketchKeys::sketches_of(Words keys, const std::string* except) const {
  std::vector<Id> sketches;
  for (const std::string& key : keys) {
    const auto found = entries_.find(key);
    if (found != entries_.end() && (except == nullptr || key != *except)) {
      add_once(sketches, found->second.sketch);
    }
  }
  return sketches;
}

template <typename Change>
Sketches::Refusal SketchKeys::write(const std::string& key, Change change) {
  if (const auto found = entries_.find(key); found != entries_.end()) {
    return change(found->second.sketch);
  }
  const Sketches::Answer<Id> made = library_.create(std::nullopt);
  if (made.refusal) {
    return made.refusal;
  }
  Sketches::Refusal refusal = change(made.value);
  refusal ? library_.drop(made.value) : store(key, {made.value});
  return refusal;
}

hll::Reply SketchKeys::create(const std::string& key, const std::string& precision) {
  const std::optional<unsigned> number = precision_in(precision);
  const Sketches::Answer<Id> made =
      number ? library_.create(number)
             : Sketches::Answer<Id>{.refusal = "the precision must be from 4 to 22"};
  store(key, made.refusal ? Entry{.refusal = reply_to_refusal(*made.refusal)} : Entry{made.value});
  return entries_.at(key).refusal.value_or(hll::Reply::ok());
}

hll::Reply SketchKeys::add(const std::string& key, Words elements, bool are_hashes) {
  bool changed = !entries_.contains(key) && elements.empty();
  const Sketches::Refusal refusal = write(key, [&](Id sketch) {
    Sketches::Answer<bool> added = are_hashes ? library_.add_hashes(sketch, hashes_in(elements))
                                              : library_.add(sketch, elements);
    changed = changed || added.value;
    return std::move(added.refusal);
  });
  return refusal ? reply_to_refusal(*refusal) : hll::Reply::integer(changed ? 1 : 0);
}

Sketches::Answer<std::int64_t> SketchKeys::count(Words keys) {
  const std::vector<Id> sketches = sketches_of(keys);
  if (!sketches.empty() && (keys.size() == 1 || claims_.counts_unions)) {
    return keys.size() == 1 ? library_.count(sketches[0]) : library_.count_union(sketches);
  }
  const Sketches::Answer<Id> all = library_.create(std::nullopt);
  if (all.refusal) {
    return {.refusal = all.refusal};
  }
  Sketches::Answer<std::int64_t> answer{
      .refusal = sketches.empty() ? std::nullopt : library_.merge(all.value, sketches)};
  answer = answer.refusal ? answer : library_.count(all.value);
  library_.drop(all.value);
  return answer;
}

Sketches::Refusal SketchKeys::load(const std::string& key, const std::string& bytes) {
  Sketches::Answer<Id> loaded = library_.load(bytes);
  if (loaded.refusal) {
    store(key, {.refusal = hll::read_header(bytes) ? reply_to_refusal(*loaded.refusal)
                                                   : hll::Reply::error(hll::kNotHllError),
                .bytes = bytes});
  } else {
    store(key, {loaded.value});
  }
  return std::move(loaded.refusal);
}

hll::Reply SketchKeys::dump(const std::string& key, bool is_tight) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || found->second.refusal) {
    return found == entries_.end() ? hll::Reply{} : hll::Reply::bulk(found->second.bytes);
  }
  const Id sketch = found->second.sketch;
  auto [bytes, refusal] = is_tight ? library_.dump_tightly(sketch) : library_.dump(sketch);
  return refusal ? reply_to_refusal(*refusal) : hll::Reply::bulk(std::move(bytes));
}

hll::Reply SketchKeys::copy(const std::string& from, const std::string& to) {
  if (from == to) {
    return hll::Reply::error("ERR source and destination objects are the same");
  }
  hll::Reply dumped = dump(from, true);
  if (dumped.type != hll::Reply::Type::bulk) {
    return dumped.is_error() ? std::move(dumped) : hll::Reply::integer(0);
  }
  const Sketches::Refusal refusal = load(to, dumped.text);
  return refusal && !has_refused(from)
             ? reply_to_refusal(refusal->empty() ? "the library cannot load its own dump"
                                                 : *refusal)
             : hll::Reply::integer(1);
}

}  // namespace hllcheck::harness
