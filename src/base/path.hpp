// Paths as plain strings with forward slashes, and finding the files that they stand for.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include <string>
#include <string_view>
#include "base/hash.hpp"

#include "base/text.hpp"

namespace quern {

// `path` itself if it is absolute or `base` is empty or ".".
std::string join_path(std::string_view base, std::string_view path);
std::string_view parent_path(std::string_view path);
std::string_view file_name(std::string_view path);

// Without `.`, `..` and repeated or trailing slashes.
std::string normal_path(std::string_view path);

// Absolute, with links resolved as far as the path exists.
std::string real_path(const std::string& path);

bool is_inside(std::string_view path, std::string_view folder);
bool is_url(std::string_view path);
bool is_glob(std::string_view path);

// `*`, `?` and `[a-z]` match within a name, and `**` any number of folders, as in DuckDB.
bool glob_matches(std::string_view pattern, std::string_view path);
std::string escape_glob(std::string_view path);

// The names in a folder, sorted. Empty if there is no such folder.
Strings list_folder(const std::string& folder);

using PathTest = std::function<bool(const std::string& path)>;

// The files under `folder` whose names end in `suffix`, relative to it and sorted. Follows links; skips hidden names,
// and the files and folders that `skip` picks, which may be asked on several threads at once.
Strings list_files(const std::string& folder, std::string_view suffix, const PathTest& skip = {});

struct FolderEntry {
  std::string name;
  bool is_directory;
  bool is_link;
};

// Folders' entries, each kept for as long as its folder is unchanged, so that many globs need list it only once.
class Listings {
 public:
  using Entries = std::shared_ptr<const std::vector<FolderEntry>>;

  Entries of(const std::string& folder);

 private:
  std::mutex mutex_;
  std::map<std::string, std::pair<Hash, Entries>> known_;
};

// The files that a path or glob names, as seen from `base` and spelled like the pattern. Sorted.
Strings expand_glob(const std::string& base, std::string_view pattern, Listings& listings);
Strings expand_glob(const std::string& base, std::string_view pattern);

}  // namespace quern
