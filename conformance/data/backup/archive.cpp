#include "conformance/data/backup/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Even a small archive may hold Redis's largest string. Real backups compress far less than this.
constexpr std::uint64_t kFreeExpansion = 640 << 20;
constexpr std::uint64_t kMostExpansion = 200;
constexpr std::size_t kDeepestPacking = 6;
constexpr std::string_view kGzipMagic = "\x1f\x8b";

bool starts_as_tar_or_zip(Input& input) {
  constexpr std::size_t kTarMagicAt = 257;
  const std::string_view start = input.peek(512);
  return start.starts_with("PK\3\4") ||
         start.substr(std::min(kTarMagicAt, start.size())).starts_with("ustar");
}

}  // namespace

void ExpansionLimit::charge(std::size_t depth, std::uint64_t bytes) {
  if (depth > kDeepestPacking) {
    throw InputError(fmt::format(
        "{} has more than {} nested layers of compression or archiving. Unpack the file first",
        file_.name(), kDeepestPacking));
  }
  unpacked_.resize(kDeepestPacking);
  if ((unpacked_[depth - 1] += bytes) > kFreeExpansion + kMostExpansion * file_.offset()) {
    throw InputError(fmt::format(
        "{} unpacks to more than the limit of {} MiB plus {} times its own size. If you trust the "
        "file, unpack it yourself and pipe the result to hllcheck, with - as the file name",
        file_.name(), kFreeExpansion >> 20, kMostExpansion));
  }
}

// Compression and tar are kept as two layers, so that the limit sees what passes between them.
Archive::Archive(Input& packed, ExpansionLimit& limit, std::size_t depth)
    : packed_(packed),
      limit_(limit),
      depth_(depth + 1),
      has_many_members_(starts_as_tar_or_zip(packed)),
      reader_(archive_read_new(), archive_read_free) {
  archive* reader = reader_ ? reader_.get() : throw std::bad_alloc();
  if (has_many_members_) {
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip_streamable(reader);
    archive_read_set_format_option(reader, "tar", "read_concatenated_archives", "1");
  } else if (packed.peek(2).starts_with(kGzipMagic)) {
    gzip_.reset(new z_stream(),
                [](z_stream* stream) { inflateEnd(std::unique_ptr<z_stream>(stream).get()); });
    is_in_member_ =
        inflateInit2(gzip_.get(), 16 + MAX_WBITS) == Z_OK ? true : throw std::bad_alloc();
    return;
  } else {
    for (const auto support :
         {archive_read_support_format_raw, archive_read_support_format_empty,
          archive_read_support_filter_zstd, archive_read_support_filter_xz,
          archive_read_support_filter_bzip2, archive_read_support_filter_lz4}) {
      support(reader);
    }
  }
  if (archive_read_open(reader, this, nullptr, supply, nullptr) != ARCHIVE_OK) {
    fail();
  }
  depth_ += has_many_members_ ? 0 : static_cast<std::size_t>(archive_filter_count(reader)) - 2;
  if (!has_many_members_ && depth_ > depth) {
    next();
  }
}

std::unique_ptr<Archive> Archive::open(Input& packed, ExpansionLimit& limit, std::size_t depth) {
  auto opened = std::make_unique<Archive>(packed, limit, depth);
  if (opened->depth_ == depth) {
    return nullptr;
  }
  limit.charge(opened->depth_, 0);
  return opened;
}

ssize_t Archive::supply(archive* /*reader*/, void* self, const void** bytes) {
  Archive& layer = *static_cast<Archive*>(self);
  try {
    const std::string_view piece = layer.packed_.peek();
    layer.packed_.advance(piece.size());
    *bytes = piece.data();
    return std::ssize(piece);
  } catch (const std::exception&) {
    layer.pending_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

void Archive::fail() {
  if (pending_) {
    std::rethrow_exception(pending_);
  }
  const char* text = archive_error_string(reader_.get());
  const std::string reason = printable(text != nullptr ? text : "it cannot be unpacked");
  if (!has_many_members_ && packed_.peek().empty() &&
      contains_any(lower_case(reason), {"truncated", "no progress"})) {
    throw CutShort(damaged_file(packed_.name(), reason));
  }
  throw damaged_file(packed_.name(), reason);
}

std::optional<Archive::Member> Archive::next() {
  // libarchive could skip the rest of a member itself, but that would bypass the expansion limit.
  for (std::string buffer(64 << 10, '\0'); is_in_member_;) {
    read(buffer);
  }
  for (;;) {
    archive_entry* entry = nullptr;
    const int result = archive_read_next_header(reader_.get(), &entry);
    if (result == ARCHIVE_EOF && !pending_) {
      return std::nullopt;
    }
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
      fail();
    }
    const char* path = archive_entry_pathname(entry);
    Member member{has_many_members_ ? (path != nullptr ? path : "?") : ""};
    if (const char* link = archive_entry_symlink(entry)) {
      const fs::path target = (fs::path(member.path).parent_path() / link).lexically_normal();
      member.leads_outside = target.is_absolute() || target.string().starts_with("..");
    }
    is_in_member_ =
        archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
    if (is_in_member_ || member.leads_outside) {
      return member;
    }
  }
}

std::unique_ptr<Input> Archive::content(std::string name) {
  return std::make_unique<Input>(std::move(name),
                                 [this](std::span<char> buffer) { return read(buffer); });
}

std::size_t Archive::inflate(std::span<char> buffer) {
  z_stream& stream = *gzip_;
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  const auto capacity = stream.avail_out =
      static_cast<uInt>(std::min<std::size_t>(buffer.size(), 1 << 20));
  while (stream.avail_out == capacity && is_in_member_) {
    const std::string_view piece = packed_.peek();
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    const int result = ::inflate(&stream, Z_NO_FLUSH);
    packed_.advance(piece.size() - stream.avail_in);
    if (result == Z_STREAM_END) {  // cat may have joined several files
      is_in_member_ = packed_.peek(2).starts_with(kGzipMagic) && inflateReset(&stream) == Z_OK;
    } else if (result == Z_BUF_ERROR) {
      throw CutShort(damaged_file(packed_.name(), "its gzip data ends unexpectedly"));
    } else if (result != Z_OK) {
      throw damaged_file(packed_.name(), "its gzip data is corrupt");
    }
  }
  return capacity - stream.avail_out;
}

std::size_t Archive::read(std::span<char> buffer) {
  la_ssize_t got = 0;
  if (gzip_) {
    got = static_cast<la_ssize_t>(inflate(buffer));
  } else if (is_in_member_) {
    got = archive_read_data(reader_.get(), buffer.data(), buffer.size());
    is_in_member_ = got > 0;
  }
  if (got < 0 || pending_) {
    fail();
  }
  limit_.charge(depth_, static_cast<std::uint64_t>(got));
  return static_cast<std::size_t>(got);
}

}  // namespace hllcheck::conformance
