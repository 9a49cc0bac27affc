#include "store/parquet_output.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/system.hpp"

namespace quern {
namespace {

// "part-<hash>-<anything>.parquet". The same rows can be appended twice, so the hash alone would not be unique.
constexpr std::size_t hashed_name_size = 5 + 32;

bool is_named_by_content(std::string_view file) { return file_name(file).starts_with("part-"); }

}  // namespace

ParquetOutput::ParquetOutput(std::string path) : path_(std::move(path)) {
  const auto whole = stamp_of(path_);
  if (!whole) return;
  files_ = whole->is_directory ? list_files(path_, ".parquet") : Strings{""};
  std::vector<Stamp> stamps(files_.size(), *whole);
  if (whole->is_directory) {
    parallel_for(files_.size(), 256, system::cores(),
                 [&](std::size_t i) { stamps[i] = stamp_of(path_of(files_[i])).value_or(Stamp{}); });
  }
  for (std::size_t i = 0; i < files_.size(); ++i) {
    bytes_ += stamps[i].size;
    stamp_ = stamp_.then(files_[i]).then(stamps[i].hash());
  }
}

std::string ParquetOutput::path_of(const std::string& file) const { return join_path(path_, file); }

std::optional<std::string> ParquetOutput::head() const {
  const auto found = std::ranges::find(files_, head_name, file_name);
  return found == files_.end() ? std::nullopt : std::optional(*found);
}

std::optional<Footer> ParquetOutput::footer() const {
  return exists() ? Footer::read(File(path_of(head().value_or(files_[0])))) : std::nullopt;
}

std::optional<Record> ParquetOutput::record() const {
  auto found = footer();
  return found ? Record::decode(found->metadata[Footer::record_key]) : std::nullopt;
}

std::optional<Hash> ParquetOutput::version(const std::vector<RestoredType>& restored) const {
  Hash hash;
  for (const auto& [column, type] : restored) hash = hash.then(column).then(type);
  for (const auto& name : files_) {
    if (is_named_by_content(name) && file_name(name) != head_name) {
      hash = hash.then(file_name(name).substr(0, hashed_name_size));
      continue;
    }
    const File file(path_of(name));
    const auto found = Footer::read(file);
    if (!found) return std::nullopt;
    hash = hash.then(name).then(found->content_hash(file));
  }
  return hash;
}

std::string ParquetOutput::pattern() const {
  return enclose(escape_glob(path_) + (is_one_file() ? "" : "/**/*.parquet"), '\'');
}

void ParquetOutput::name_by_content() {
  for (const auto& name : files_) {
    if (is_named_by_content(name)) continue;
    const File file(path_of(name));
    const Footer written = Footer::read(file).value();
    const std::string lasting =
        fmt("part-{}-{}.parquet", written.content_hash(file).hex(), Hash::random().hex().substr(0, 8));
    if (written.rows == 0) {
      remove_tree(path_of(name));
    } else {
      move_into_place(path_of(name), path_of(join_path(parent_path(name), lasting)));
    }
  }
  *this = ParquetOutput(path_);
}

void ParquetOutput::write_record(const Record& record, std::string_view sql) const {
  const std::string encoded = record.encode();
  for (const auto& name : head() ? Strings{*head()} : files_) {
    const File file(path_of(name), File::Mode::update);
    Footer next = Footer::read(file).value();
    next.metadata[Footer::record_key] = encoded;
    if (!sql.empty()) next.metadata["sql"] = sql;
    next.write(file);
    if (files_.size() > 1) system::start_flush(file.descriptor());
  }
}

void ParquetOutput::start_flush() const {
  for (const auto& name : files_) system::start_flush(File(path_of(name)).descriptor());
}

void ParquetOutput::flush() const {
  std::set<std::string> folders;
  for (const auto& name : files_) {
    File(path_of(name)).flush();
    if (!name.empty()) folders.insert({path_, path_of(std::string(parent_path(name)))});
  }
  for (const auto& folder : folders) File(folder).flush();
}

std::string output_containing(const std::string& file) {
  if (file_name(file) != "data.parquet" && !is_named_by_content(file)) return file;
  const auto folder = parent_path(file);
  if (file_name(folder).find('=') != std::string_view::npos) return std::string(parent_path(folder));
  return is_named_by_content(file) && stamp_of(join_path(folder, ParquetOutput::head_name)) ? std::string(folder)
                                                                                            : file;
}

Strings built_files(const std::string& folder, const PathTest& skip) {
  Strings files = list_files(folder, ".parquet", skip);
  std::erase_if(files, [&](const std::string& file) {
    bool built = false;
    attempt([&] {
      const Footer footer = Footer::read(File(join_path(folder, file))).value_or(Footer());
      const auto record = footer.metadata.find(Footer::record_key);
      if (record != footer.metadata.end()) Record::decode(record->second);  // Throws for a newer Quern's.
      built = footer.is_built();
    });
    return !built;
  });
  return files;
}

void delete_files(const std::string& folder, const Strings& files) {
  for (const auto& file : files) {
    remove_tree(join_path(folder, file));
    std::string_view above = file;
    do {
      above = parent_path(above);
    } while (rmdir(join_path(folder, above).c_str()) == 0 && !above.empty());
  }
}

}  // namespace quern
