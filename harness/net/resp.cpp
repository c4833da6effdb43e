#include "harness/net/resp.hpp"

#include <hiredis/hiredis.h>

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

#include "harness/base/text.hpp"

namespace hllcheck::harness {

// hiredis's reply objects allocate whatever size an array claims, so we build our own.
struct ReplyReader::Builder {
  static constexpr std::size_t kMostElements = 1 << 20;
  static constexpr std::size_t kDeepest = 7;

  hll::Reply root;
  std::size_t elements = 0;
  std::size_t built = 0;
  std::string error;

  // The place of the reply that `task` reads; null if it is refused.
  static hll::Reply* build(const redisReadTask* task, hll::Reply reply) {
    auto& builder = *static_cast<Builder*>(task->privdata);
    std::size_t depth = 0;
    for (const redisReadTask* outer = task->parent; outer != nullptr; outer = outer->parent) {
      ++depth;
    }
    if (task->type > REDIS_REPLY_ERROR || depth > kDeepest) {
      builder.error = depth > kDeepest ? "the reply has arrays that are nested too deeply"
                                       : "the reply uses RESP3 instead of RESP2";
      return nullptr;
    }
    ++builder.built;
    hll::Reply& place = task->parent == nullptr
                            ? builder.root
                            : static_cast<hll::Reply*>(task->parent->obj)
                                  ->elements[static_cast<std::size_t>(task->idx)];
    return &(place = std::move(reply));
  }

  static void* build_array(const redisReadTask* task, std::size_t size) {
    auto& builder = *static_cast<Builder*>(task->privdata);
    if (size > kMostElements - builder.elements) {
      builder.error = "the reply is too large, with an array of " + counted(size, "item");
      return nullptr;
    }
    builder.elements += size;
    return build(task, hll::Reply::array(std::vector<hll::Reply>(size)));
  }
};

namespace {

redisReplyObjectFunctions reply_functions() {
  using Builder = ReplyReader::Builder;
  redisReplyObjectFunctions functions{};
  functions.createString = [](const redisReadTask* task, char* text, std::size_t size) -> void* {
    hll::Reply reply = hll::Reply::bulk({text, size});
    if (task->type != REDIS_REPLY_STRING) {
      reply.type =
          task->type == REDIS_REPLY_ERROR ? hll::Reply::Type::error : hll::Reply::Type::status;
    }
    return Builder::build(task, std::move(reply));
  };
  // The size is an int in hiredis 0.14, and a size_t from 1.0.
  functions.createArray = [](const redisReadTask* task, auto size) -> void* {
    return Builder::build_array(task, static_cast<std::size_t>(size));
  };
  functions.createInteger = [](const redisReadTask* task, long long number) -> void* {
    return Builder::build(task, hll::Reply::integer(number));
  };
  functions.createNil = [](const redisReadTask* task) -> void* { return Builder::build(task, {}); };
  functions.freeObject = [](void* /*owned_by_the_builder*/) {};
  return functions;
}

}  // namespace

ReplyReader::ReplyReader()
    : builder_(std::make_unique<Builder>()), reader_(nullptr, redisReaderFree) {
  static redisReplyObjectFunctions functions = reply_functions();
  reader_.reset(redisReaderCreateWithFunctions(&functions));
  if (!reader_) {
    throw std::bad_alloc();
  }
  reader_->privdata = builder_.get();
  reader_->maxbuf = 1 << 20;  // keeps its buffer from one dense value to the next
}

ReplyReader::~ReplyReader() = default;

void ReplyReader::feed(std::string_view bytes) {
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
}

std::optional<hll::Reply> ReplyReader::next() {
  void* whole = nullptr;
  if (redisReaderGetReply(reader_.get(), &whole) != REDIS_OK && builder_->error.empty()) {
    builder_->error = printable(reader_->errstr);
  }
  // hiredis 1.x reads RESP3's doubles and booleans without calling the builder.
  if (whole != nullptr && builder_->built != builder_->elements + 1) {
    builder_->error = "the reply uses RESP3 instead of RESP2";
  }
  if (whole == nullptr || !builder_->error.empty()) {
    return std::nullopt;
  }
  return std::exchange(*builder_, {}).root;
}

const std::string& ReplyReader::error() const { return builder_->error; }

}  // namespace hllcheck::harness
