#include "harness/system/user_files.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <memory>
#include <mutex>

namespace hllcheck::harness {
namespace {

struct UserFile {
  /// As the user wrote it.
  std::string name;
  fs::path place;
  bool is_output = false;
};

// Writing to a link whose file does not exist yet creates that file, so such links are followed.
fs::path place_of(fs::path path) {
  std::error_code ignored;
  for (int links = 0; links < 40 && !fs::exists(path, ignored) && fs::is_symlink(path, ignored);
       ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

bool overwrites(const fs::path& output, const fs::path& other) {
  std::error_code ignored;
  if (!fs::exists(output, ignored)) {
    return output == other;
  }
  if (!fs::is_regular_file(output, ignored)) {  // nothing is lost to a terminal or a pipe
    return false;
  }
  const auto is_same = [&](const fs::path& file) { return fs::equivalent(output, file, ignored); };
  return is_same(other) ||
         std::any_of(fs::recursive_directory_iterator(
                         other, fs::directory_options::skip_permission_denied, ignored),
                     {}, is_same);
}

void enter_user_file(UserFile file) {
  static std::mutex mutex;
  static std::vector<UserFile> files;
  static std::vector<UserFile> outputs;
  const std::lock_guard lock(mutex);
  for (const UserFile& other : file.is_output ? files : outputs) {
    const UserFile& output = file.is_output ? file : other;
    const UserFile& victim = file.is_output ? other : file;
    if (overwrites(output.place, victim.place)) {
      throw InputError(fmt::format(
          "cannot write {}: it is {} {}, which this run {}. Choose a different path for the output",
          output.name, fs::is_directory(victim.place) ? "a file in" : "the same file as",
          victim.name, victim.is_output ? "also writes" : "reads"));
    }
  }
  if (file.is_output) {
    outputs.push_back(file);
  }
  files.push_back(std::move(file));
}

}  // namespace

void note_input(const fs::path& path) {
  enter_user_file(path == "-" ? UserFile{"standard input", "/dev/stdin"}
                              : UserFile{path, place_of(path)});
}

void claim_output(const fs::path& path) {
  if (path == "-") {
    enter_user_file({"standard output", "/dev/stdout", true});
    return;
  }
  require_writable(path);
  enter_user_file({path, place_of(path), true});
}

std::optional<std::string> transcoded(std::string_view text, const char* from, const char* to) {
  iconv_t opened = iconv_open(to, from);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    return std::nullopt;
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string result(3 * text.size() + 4, '\0');
  char* input = const_cast<char*>(text.data());
  char* output = result.data();
  std::size_t unread = text.size();
  std::size_t unwritten = result.size();
  if (iconv(opened, &input, &unread, &output, &unwritten) != 0) {
    return std::nullopt;
  }
  result.resize(result.size() - unwritten);
  return result;
}

std::string decoded_text(std::string bytes) {
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) {
    return std::move(bytes.erase(0, bytes.starts_with("\xef\xbb\xbf") ? 3 : 0));
  }
  std::optional<std::string> text = transcoded(bytes, "UTF-16", "UTF-8");
  return text ? std::move(*text)
              : throw InputError(
                    "the text starts with a UTF-16 byte order mark, but is truncated or is not "
                    "valid UTF-16. Save the file as UTF-8");
}

std::string read_text_file(const fs::path& path, std::size_t most) {
  note_input(path);
  std::string bytes = read_file(path, most);
  try {
    return decoded_text(std::move(bytes));
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace hllcheck::harness
