#include "harness/case/replies.hpp"

#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "hll/header.hpp"

namespace hllcheck::harness {

std::uint64_t memory_of(const hll::Reply& reply) {
  std::uint64_t bytes = reply.text.size();
  for (const hll::Reply& element : reply.elements) {
    bytes += sizeof element + memory_of(element);
  }
  return bytes;
}

std::string excerpt(std::string_view bytes, std::size_t offset) {
  constexpr std::size_t kWindow = 40;
  const std::size_t start = bytes.size() <= kWindow ? 0 : offset - std::min<std::size_t>(offset, 8);
  std::string text = to_text(Argument(std::string(bytes.substr(start, kWindow))));
  if (bytes.size() <= kWindow) {
    return text;
  }
  return counted(bytes.size(), "byte") + ", from offset " + std::to_string(start) + ": " + text;
}

std::string show(const hll::Reply& reply) {
  constexpr std::size_t kLongestShown = 100;
  switch (reply.type) {
    case hll::Reply::Type::nil:
      return "(nil)";
    case hll::Reply::Type::integer:
      return "(integer) " + std::to_string(reply.number);
    case hll::Reply::Type::status:
      return printable(abridged(reply.text, kLongestShown));
    case hll::Reply::Type::error:
      return "(error) " +
             printable(abridged(error_mask == nullptr ? reply.text : error_mask.load()(reply.text),
                                kLongestShown));
    case hll::Reply::Type::bulk:
      return reply.text.starts_with(hll::kMagic) || reply.text.size() > kLongestShown
                 ? excerpt(reply.text, 0)
                 : quote(reply.text);
    case hll::Reply::Type::array:
      break;
  }
  return "(array of " + counted(reply.elements.size(), "item") + ")";
}

std::string refusal_text(const hll::Reply& reply) {
  const bool has_own_words = reply.error_code() == "INVALIDOBJ" && reply.text != hll::kCorruptError;
  return has_own_words ? "returns an error: " + std::string(text_after(show(reply), "INVALIDOBJ "))
                       : "returns an error";
}

bool disowns_command(const hll::Reply& reply) {
  const std::string text = lower_case(reply.text.substr(0, 200));
  // INVALIDOBJ is about a value, although a library may say "unknown format" after it.
  return reply.is_error() && reply.error_code() != "INVALIDOBJ" &&
         (contains_any(text, {"unknown", "not supported", "unsupported", "not allowed"}) ||
          reply.error_code() == "NOPERM");
}

bool is_refusal_to_serve(const hll::Reply& reply) {
  return reply.is_error() &&
         is_among(reply.error_code(),
                  {"NOPERM", "NOAUTH", "OOM", "READONLY", "MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN",
                   "LOADING", "BUSY", "MISCONF", "MASTERDOWN", "NOREPLICAS"});
}

}  // namespace hllcheck::harness
