#include "base/path.hpp"

#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/parallel.hpp"
#include "base/system.hpp"

namespace quern {
namespace {

using Parts = std::span<const std::string_view>;

std::vector<FolderEntry> entries_of(const std::string& folder) {
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> dir(opendir(folder.empty() ? "." : folder.c_str()));
  std::vector<FolderEntry> entries;
  if (!dir) {
    if (errno == ENOENT || errno == ENOTDIR) return entries;
    throw os_error("list", folder);
  }
  while (const dirent* entry = readdir(dir.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    bool is_directory = entry->d_type == DT_DIR;
    if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN) {
      const auto target = stamp_of(join_path(folder, name));
      is_directory = target && target->is_directory;
    }
    entries.push_back({std::string(name), is_directory, entry->d_type == DT_LNK});
  }
  return entries;
}

Strings collect(const std::string& root, const std::string& folder, std::string_view suffix, const PathTest& skip) {
  const std::string here = join_path(root, folder);
  Strings found;
  Strings folders;
  for (const auto& entry : entries_of(here)) {
    if (entry.name.starts_with('.') || (skip && skip(join_path(folder, entry.name)))) continue;
    if (entry.is_directory) {
      if (entry.is_link && is_inside(real_path(here) + "/.", real_path(join_path(here, entry.name)))) continue;
      folders.push_back(join_path(folder, entry.name));
    } else if (entry.name.size() >= suffix.size() &&
               same_name(std::string_view(entry.name).substr(entry.name.size() - suffix.size()), suffix)) {
      found.push_back(join_path(folder, entry.name));
    }
  }
  std::vector<Strings> below(folders.size());
  parallel_for(folders.size(), 128, system::cores(),
               [&](std::size_t i) { below[i] = collect(root, folders[i], suffix, skip); });
  for (Strings& files : below) std::ranges::move(files, std::back_inserter(found));
  return found;
}

bool name_matches(std::string_view pattern, std::string_view name) {
  return pattern == name || fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

// Only the latest `**` need ever take more folders. Retrying the earlier ones too would take exponential time.
bool parts_match(Parts pattern, Parts path) {
  Parts retry_pattern;
  Parts retry_path;
  while (!path.empty()) {
    if (!pattern.empty() && pattern[0] == "**") {
      if (pattern.size() == 1) return true;
      pattern = retry_pattern = pattern.subspan(1);
      retry_path = path;
    } else if (!pattern.empty() && name_matches(pattern[0], path[0])) {
      pattern = pattern.subspan(1);
      path = path.subspan(1);
    } else {
      if (retry_pattern.empty()) return false;
      pattern = retry_pattern;
      path = retry_path = retry_path.subspan(1);
    }
  }
  return pattern.empty();
}

void expand(const std::string& base, const std::string& folder, Parts pattern, Listings& listings, Strings& found) {
  const bool last = pattern.size() == 1;
  if (!last && !is_glob(pattern[0]))
    return expand(base, join_path(folder, pattern[0]), pattern.subspan(1), listings, found);
  const bool deep = pattern[0] == "**";
  if (deep && !last) expand(base, folder, pattern.subspan(1), listings, found);
  const std::string_view start = pattern[0].substr(0, pattern[0].find_first_of("*?[\\"));
  const Listings::Entries entries = listings.of(join_path(base, folder));
  for (const auto& entry : *entries) {
    if (!entry.name.starts_with(start) || !name_matches(pattern[0], entry.name)) continue;
    const std::string path = join_path(folder, entry.name);
    if (!entry.is_directory) {
      if (last) found.push_back(path);
    } else if (deep) {
      if (!entry.is_link) expand(base, path, pattern, listings, found);
    } else if (!last) {
      expand(base, path, pattern.subspan(1), listings, found);
    }
  }
}

}  // namespace

std::string join_path(std::string_view base, std::string_view path) {
  if (base.empty() || (base == "." && !path.empty()) || path.starts_with('/')) return std::string(path);
  std::string joined;
  joined.reserve(base.size() + path.size() + 1);
  joined += base;
  if (!path.empty() && !base.ends_with('/')) joined += '/';
  return joined += path;
}

std::string_view parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  return slash == path.npos ? "" : path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string normal_path(std::string_view path) {
  std::string normal = std::filesystem::path(path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

std::string real_path(const std::string& path) {
  std::error_code code;
  const auto absolute = std::filesystem::absolute(path.empty() ? "." : path, code);
  const auto real = std::filesystem::weakly_canonical(absolute, code);
  return normal_path((code ? absolute : real).string());
}

bool is_inside(std::string_view path, std::string_view folder) {
  if (folder == ".") return !path.starts_with('/') && !path.starts_with("..");
  return path.size() > folder.size() && path.starts_with(folder) && (folder == "/" || path[folder.size()] == '/');
}

bool is_url(std::string_view path) {
  const auto scheme = path.find("://");
  return scheme != path.npos && scheme > 0 && path.find('/') > scheme;
}

bool is_glob(std::string_view path) { return path.find_first_of("*?[") != path.npos; }

bool glob_matches(std::string_view pattern, std::string_view path) {
  return parts_match(split(pattern, '/'), split(path, '/'));
}

std::string escape_glob(std::string_view path) {
  std::string escaped;
  for (const char c : path) {
    if (c == '*' || c == '?' || c == '[') {
      escaped += {'[', c, ']'};
    } else {
      escaped += c;
    }
  }
  return escaped;
}

Strings list_folder(const std::string& folder) {
  Strings names;
  for (auto& entry : entries_of(folder)) names.push_back(std::move(entry.name));
  std::ranges::sort(names);
  return names;
}

Strings list_files(const std::string& folder, std::string_view suffix, const PathTest& skip) {
  Strings found = collect(folder, "", suffix, skip);
  std::ranges::sort(found);
  return found;
}

Listings::Entries Listings::of(const std::string& folder) {
  const Stamp stamp = stamp_of(folder.empty() ? "." : folder).value_or(Stamp());
  const bool settled = stamp.settled();
  const std::scoped_lock lock(mutex_);
  auto& [listed_at, entries] = known_[folder];
  if (!entries || listed_at != stamp.hash()) {
    entries = std::make_shared<const std::vector<FolderEntry>>(entries_of(folder));
    listed_at = settled ? stamp.hash() : Hash();
  }
  return entries;
}

Strings expand_glob(const std::string& base, std::string_view pattern) {
  Listings listings;
  return expand_glob(base, pattern, listings);
}

Strings expand_glob(const std::string& base, std::string_view pattern, Listings& listings) {
  Strings found;
  if (is_glob(pattern)) expand(base, pattern.starts_with('/') ? "/" : "", split(pattern, '/'), listings, found);
  // DuckDB reads a pattern that matches nothing as a plain name.
  if (found.empty() && stamp_of(join_path(base, pattern))) found.emplace_back(pattern);
  std::ranges::sort(found);
  return found;
}

}  // namespace quern
