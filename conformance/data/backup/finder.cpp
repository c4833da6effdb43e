// Finds the backups in a file, an archive, a folder or standard input.
#include <fmt/format.h>

#include <map>

#include "conformance/data/backup/aof_commands.hpp"
#include "conformance/data/backup/archive.hpp"
#include "conformance/data/backup/backup.hpp"
#include "conformance/data/backup/manifest.hpp"
#include "conformance/data/backup/rdb.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

bool is_desktop_metadata(const std::string& name, std::string_view start) {
  using namespace std::string_view_literals;
  return (name.starts_with("._") && start.starts_with("\0\5\x16\7"sv)) || name == ".DS_Store" ||
         name == "Thumbs.db";
}

bool is_named_as_text(const fs::path& name) {
  static const std::set<std::string> kEndings{
      ".acl",    ".asc",    ".cfg",  ".conf",      ".config", ".crt",  ".csv", ".env",  ".ini",
      ".json",   ".key",    ".lock", ".log",       ".lua",    ".md",   ".md5", ".pem",  ".pid",
      ".py",     ".redis",  ".rst",  ".service",   ".sh",     ".sha1", ".sum", ".toml", ".tsv",
      ".sha256", ".sha512", ".txt",  ".sha256sum", ".md5sum", ".yaml", ".yml"};
  static const std::set<std::string> kNames{
      ".gitattributes", ".gitignore", ".gitkeep", ".keep",      "_success",   "changelog",
      "checksums",      "dockerfile", "license",  "makefile",   "manifest",   "md5sums",
      "notes",          "readme",     "sha1sums", "sha256sums", "sha512sums", "version"};
  // A log that was rotated has a number or a date added.
  const std::string whole = lower_case(name.string());
  const fs::path unrotated = whole.substr(0, whole.find_last_not_of("0123456789.-") + 1);
  return kNames.contains(whole) || kEndings.contains(fs::path(whole).extension()) ||
         unrotated.extension() == ".log";
}

// Judges by the name and the first bytes. A failed download is text too, so being text is not
// enough: the name must also say what the file is.
bool is_clearly_not_a_backup(const fs::path& name, std::string_view start) {
  const bool is_text = start.starts_with("\xff\xfe") || std::ranges::none_of(start, [](char c) {
                         return static_cast<std::uint8_t>(c) < '\t';
                       });
  return is_desktop_metadata(name, start) ||
         (is_text && (is_named_as_text(name) || start.starts_with("#!/")));
}

struct ClearlyNotABackup : BadBackup {
  using BadBackup::BadBackup;
};

bool is_log_name(const fs::path& path) { return path.extension() == ".aof"; }

// Valkey's rdbcompression lz4: a magic, a version, a codec, flags and a kind, and then one frame.
bool take_valkey_envelope(Input& input) {
  constexpr std::size_t kEnvelopeSize = 7;
  const std::string_view start = input.peek(kEnvelopeSize);
  const bool has_one = start.size() >= kEnvelopeSize && start.starts_with("VCS\1");
  input.advance(has_one ? kEnvelopeSize : 0);
  return has_one;
}

fs::path unpacked_name(const fs::path& path) {
  static const std::set<fs::path> kSuffixes{".gz", ".zst", ".zstd", ".xz", ".bz2", ".lz4"};
  return kSuffixes.contains(path.extension()) ? fs::path(path).replace_extension() : path;
}

class BackupFinder {
 public:
  BackupFinder(const BackupHandler& handle, Reading& reading, FileInput::Observer observer = {},
               OtherReader read_other = {})
      : handle_(handle),
        reading_(reading),
        observer_(std::move(observer)),
        read_other_(std::move(read_other)) {}

  void search(const fs::path& path) {
    std::error_code ignored;
    if (path != "-" && !is_new(path)) {
      return;
    }
    if (path != "-" && fs::is_directory(path, ignored)) {
      search_folder(path, path);
    } else {
      search_file(path, path == "-" ? "standard input" : path.string());
    }
  }

  void search_stream(Input& input, const fs::path& path, bool may_be_log) {
    ExpansionLimit limit(input);
    std::error_code ignored;
    const bool is_plain = path != "-" && fs::is_regular_file(path, ignored);
    search_content(input, path.filename(), {limit, 0, may_be_log, is_plain ? path : ""});
  }

  void finish(const std::string& name) {
    for (const auto& [shown, folder] : std::exchange(unpacked_folders_, {})) {
      search_folder(folder, shown);
    }
    if (found_ == 0 && !has_duplicate_ && !read_other_ && reading_.gaps.size() == gaps_before_) {
      throw BadBackup(name + " contains no RDB file and no append-only file");
    }
    if (found_ > 1) {
      reading_.notes.push_back(
          fmt::format("{} contains {}. hllcheck treated their keys as one data set.", name,
                      counted(found_, "backup")));
    }
    if (left_out_ > 0) {
      reading_.notes.push_back(fmt::format("hllcheck skipped {} in {}, such as {}.",
                                           counted(left_out_, "non-backup file"), name,
                                           first_left_out_));
    }
  }

 private:
  struct Layer {
    ExpansionLimit& limit;
    std::size_t depth;
    bool may_be_log = false;
    /// Empty inside an archive.
    fs::path file;
    bool has_envelope = false;
  };

  void leave_out(const std::string& name) {
    ++reading_.files_left_out;
    if (left_out_++ == 0) {
      first_left_out_ = name;
    }
  }

  void give_up(std::string what, std::string why) {
    ++reading_.files_unread;
    reading_.gaps.push_back({std::move(what), std::move(why)});
  }

  void pass_to_handler(const Backup& backup) {
    ++found_;
    handle_(backup);
    reading_.files_read += 1 + backup.increments.size();
  }

  // Searches one file among several, so that a bad file is only a gap.
  void try_to(const std::string& name, const std::function<void()>& search_it) {
    try {
      search_it();
    } catch (const ClearlyNotABackup&) {
      leave_out(name);
    } catch (const BadBackup& error) {
      give_up("All or part of " + name, reason_for_gap(error, name));
    }
  }

  void search_folder(const fs::path& folder, const fs::path& shown) {
    std::error_code error;
    std::vector<fs::path> entries;
    for (fs::directory_iterator entry(folder, error); !error && entry != end(entry);
         entry.increment(error)) {
      entries.push_back(entry->path());
    }
    if (error) {
      throw BadBackup(fmt::format("cannot read {}: {}", shown.string(), error.message()));
    }
    is_new(folder);
    // Manifests come first, and claim their parts.
    std::sort(entries.begin(), entries.end(), [](const fs::path& a, const fs::path& b) {
      return is_manifest_name(a) != is_manifest_name(b) ? is_manifest_name(a) : a < b;
    });
    for (const fs::path& entry : entries) {
      const std::string name = printable((shown / entry.filename()).string());
      if (fs::is_socket(entry, error)) {
        leave_out(name);
      } else if (fs::is_other(entry, error)) {
        give_up(name,
                "this is a pipe or a device, so hllcheck does not read it as part of a folder. To "
                "read it, give its path as a separate argument");
      } else if (is_new(entry)) {
        try_to(name, [&] {
          fs::is_directory(entry, error) ? search_folder(entry, name) : search_file(entry, name);
        });
      }
    }
  }

  // Links may form a cycle or lead to one file twice, and an earlier source may have read the file.
  bool is_new(const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    const bool is_first = error || reading_.paths.insert(real).second;
    has_duplicate_ = has_duplicate_ || (!is_first && !own_paths_.contains(real));
    own_paths_.insert(real);
    return is_first;
  }

  void search_file(const fs::path& path, const std::string& name) {
    if (is_manifest_name(path) && !path.filename().string().starts_with("._")) {
      read_parts(path, name);
      return;
    }
    FileInput file(path, name, observer_);
    if (is_part_name(path) &&
        !is_clearly_not_a_backup(path.filename(), file.peek(16).substr(0, 16))) {
      reading_.gaps.push_back(
          {"The other parts of the append-only file that " + name + " belongs to",
           "no manifest in the same folder lists this part. Copy the complete AOF folder, "
           "including the .manifest file"});
    }
    search_stream(file, path, file.ends_with("\r\n"));
  }

  void read_parts(const fs::path& path, const std::string& name) {
    const Manifest manifest = read_manifest(path, name);
    std::vector<Backup::Increment> parts;
    for (const fs::path& part : manifest.parts) {
      const std::string shown =
          printable((fs::path(name).parent_path() / part.filename()).string());
      if (std::error_code ignored; fs::is_regular_file(part, ignored)) {
        is_new(part);
        parts.push_back({part, shown});
      } else {
        give_up(shown, "the file is missing, although " + name +
                           " lists it. Copy the complete AOF folder");
      }
    }
    std::ranges::for_each(manifest.history, [&](const fs::path& part) { is_new(part); });
    if (parts.empty()) {
      return;
    }
    const std::vector<Backup::Increment> increments(parts.begin() + 1, parts.end());
    FileInput base(parts[0].path, parts[0].name, observer_);
    if (base.peek().empty() && parts[0].path.extension() == ".rdb") {
      throw BadBackup(base.name() + " is truncated: it is empty. Use an intact copy of the file");
    }
    ExpansionLimit limit(base);
    if (const auto packed = take_valkey_envelope(base) ? Archive::open(base, limit, 0) : nullptr) {
      pass_to_handler({name, *packed->content(base.name()), increments, false, {}, true});
    } else {
      pass_to_handler({name, base, increments, base.ends_with("\r\n"), parts[0].path});
    }
  }

  void search_content(Input& input, const fs::path& own_name, const Layer& layer) {
    if (read_other_ && read_other_(input, own_name)) {
      ++reading_.files_read;
      return;
    }
    const std::string start(input.peek(512).substr(0, 512));
    const bool is_backup = rdb_dialect_of(start) || starts_as_commands(start);
    const bool has_envelope = take_valkey_envelope(input);
    // The parts of an append-only file may come in any order, with the manifest last.
    const bool may_be_part = (is_backup || start.empty()) &&
                             (is_part_name(own_name) || (is_log_name(own_name) && is_in_archive_));
    if (layer.depth > 0 && (is_manifest_name(own_name) || may_be_part)) {
      unpack_to_scratch(input, own_name);
    } else if (is_backup) {
      pass_to_handler({input.name(),
                       input,
                       {},
                       layer.may_be_log || is_log_name(own_name),
                       layer.file,
                       layer.has_envelope});
    } else if (start.empty() && is_log_name(own_name)) {
      give_up(
          input.name(),
          "the file is empty. Either the server has logged no writes, or copying the file failed");
    } else if (const auto archive =
                   start.empty() ? nullptr : Archive::open(input, layer.limit, layer.depth)) {
      search_archive(*archive, input.name(), own_name,
                     {layer.limit, archive->depth(), false, {}, has_envelope});
    } else if (has_envelope) {
      throw BadBackup(input.name() +
                      " has the header of a compressed Valkey RDB file, but hllcheck does not "
                      "recognise the compression format");
    } else {
      const std::string message = fmt::format(
          "{} is not {}, an append-only file or an archive of such files: {}", input.name(),
          read_other_ ? "the output of MONITOR" : "an RDB file",
          start.empty() ? "it is empty" : "its first bytes do not match any of these formats");
      if (read_other_ ? is_desktop_metadata(own_name, start)
                      : is_clearly_not_a_backup(own_name, start)) {
        throw ClearlyNotABackup(message);
      }
      throw BadBackup(message);
    }
  }

  void search_archive(Archive& archive, const std::string& name, const fs::path& own_name,
                      const Layer& layer) {
    if (!archive.has_many_members()) {
      search_content(*archive.content(name), unpacked_name(own_name), layer);
      return;
    }
    const bool was_in_archive = std::exchange(is_in_archive_, true);
    try_to(name, [&] {
      std::optional<Archive::Member> member = archive.next();
      if (!member) {
        throw BadBackup(name + " is an archive that contains no files");
      }
      for (; member; member = archive.next()) {
        const fs::path path = fs::path(member->path).lexically_normal();
        const std::string shown = name + ":" + printable(abridged(path.string(), 1000));
        if (member->leads_outside) {
          give_up(shown,
                  "this is a symbolic link to a file outside the archive. Put the file itself in "
                  "the archive");
        } else {
          try_to(shown, [&] { search_content(*archive.content(shown), path.filename(), layer); });
        }
      }
    });
    is_in_archive_ = was_in_archive;
  }

  // No path from an archive is used on disk, only a file's own name.
  void unpack_to_scratch(Input& input, const fs::path& own_name) {
    if (!scratch_) {
      scratch_.emplace();
    }
    const std::string shown = input.name().substr(0, input.name().rfind(own_name.string()));
    fs::path& folder = unpacked_folders_[shown];
    if (folder.empty()) {
      folder = scratch_->path() / std::to_string(unpacked_folders_.size());
      make_folder(folder);
    }
    std::error_code ignored;
    fs::remove(folder / own_name, ignored);  // as with tar, a later member replaces an earlier one
    input.append_to(folder / own_name);
  }

  const BackupHandler& handle_;
  Reading& reading_;
  FileInput::Observer observer_;
  OtherReader read_other_;
  std::size_t gaps_before_ = reading_.gaps.size();
  std::set<fs::path> own_paths_;
  /// This source includes a file that an earlier source has read.
  bool has_duplicate_ = false;
  std::uint64_t found_ = 0;
  std::uint64_t left_out_ = 0;
  std::string first_left_out_;
  bool is_in_archive_ = false;
  std::optional<ScratchFolder> scratch_;
  /// The temporary folders, by the name that the user sees.
  std::map<std::string, fs::path> unpacked_folders_;
};

}  // namespace

void find_backups(const std::string& path, const BackupHandler& handle, Reading& reading,
                  const FileInput::Observer& observer, const OtherReader& read_other) {
  BackupFinder finder(handle, reading, observer, read_other);
  finder.search(path);
  finder.finish(path == "-" ? "standard input" : path);
}

void find_backups(Input& input, const BackupHandler& handle, Reading& reading) {
  BackupFinder finder(handle, reading);
  finder.search_stream(input, "", false);
  finder.finish(input.name());
}

}  // namespace hllcheck::conformance
