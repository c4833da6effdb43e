#include "harness/base/resp_stream.hpp"

#include <array>
#include <charconv>

namespace hllcheck::harness {
namespace {

constexpr int kDeepestArray = 7;
// Without spare capacity, the next byte would copy a value of many MiB to a new allocation.
constexpr std::size_t kSpareAfterLargeValue = 1 << 16;

template <typename Number>
void append_number_line(std::string& wire, char kind, Number number) {
  std::array<char, 24> line{kind};
  char* end = std::to_chars(&line[1], &line[21], number).ptr;
  wire.append(line.data(), std::copy_n("\r\n", 2, end));
}

void append_bulk(std::string& wire, const std::string& bytes) {
  append_number_line(wire, '$', bytes.size());
  if (bytes.size() > kSpareAfterLargeValue) {
    wire.reserve(wire.size() + bytes.size() + kSpareAfterLargeValue);
  }
  wire.append(bytes).append("\r\n");
}

}  // namespace

// hiredis's formatter calls sprintf for each argument, which made hllcheck slower than the server.
void append_command(std::string& wire, const hll::Command& command) {
  append_number_line(wire, '*', command.size());
  for (const std::string& word : command) {
    append_bulk(wire, word);
  }
}

void append_reply(std::string& wire, const hll::Reply& reply) {
  using Type = hll::Reply::Type;
  switch (reply.type) {
    case Type::nil:
      return append_number_line(wire, '$', -1);
    case Type::integer:
      return append_number_line(wire, ':', reply.number);
    case Type::bulk:
      return append_bulk(wire, reply.text);
    case Type::array:
      append_number_line(wire, '*', reply.elements.size());
      for (const hll::Reply& element : reply.elements) {
        append_reply(wire, element);
      }
      return;
    default:
      wire.append(reply.is_error() ? "-" : "+").append(reply.text).append("\r\n");
  }
}

bool RespStream::refill() {
  if (unread_.empty()) {
    unread_ = read_more();
  }
  return !unread_.empty();
}

bool RespStream::read_line(std::string& line) {
  line.clear();
  while (!line.ends_with("\r\n")) {
    if (!refill()) {
      return false;
    }
    const std::size_t taken = std::min(unread_.find('\n'), unread_.size() - 1) + 1;
    line.append(unread_.substr(0, taken));
    unread_.remove_prefix(taken);
  }
  line.resize(line.size() - 2);
  return true;
}

bool RespStream::read_bytes(std::string& bytes, std::size_t size) {
  while (bytes.size() < size && refill()) {
    const std::size_t taken = std::min(size - bytes.size(), unread_.size());
    bytes.append(unread_.substr(0, taken));
    unread_.remove_prefix(taken);
  }
  return bytes.size() == size;
}

std::optional<hll::Reply> RespStream::receive(int depth) {
  std::string line;
  if (depth > kDeepestArray || !read_line(line) || line.empty()) {
    return std::nullopt;
  }
  const char kind = line[0];
  const std::string_view rest = std::string_view(line).substr(1);
  if (kind == '+' || kind == '-') {
    return kind == '+' ? hll::Reply::status(rest) : hll::Reply::error(rest);
  }
  std::int64_t number = 0;
  if (std::from_chars(rest.begin(), rest.end(), number).ptr != rest.end() ||
      !contains(":$*", kind)) {
    return std::nullopt;
  }
  if (kind == ':' || number < 0) {
    return kind == ':' ? hll::Reply::integer(number) : hll::Reply{};
  }
  hll::Reply reply{kind == '$' ? hll::Reply::Type::bulk : hll::Reply::Type::array};
  const auto size = static_cast<std::size_t>(number);
  if (kind == '$') {
    const bool is_whole = read_bytes(reply.text, size) && read_line(line) && line.empty();
    return is_whole ? std::optional(std::move(reply)) : std::nullopt;
  }
  while (reply.elements.size() < size) {
    std::optional<hll::Reply> element = receive(depth + 1);
    if (!element) {
      return std::nullopt;
    }
    reply.elements.push_back(std::move(*element));
  }
  return reply;
}

}  // namespace hllcheck::harness
