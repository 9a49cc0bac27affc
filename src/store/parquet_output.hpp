// One output on disk, published or staged, in any of its three shapes:
//
//   a file                 with the record in its footer
//   a partitioned folder   <column>=<value>/data.parquet, each with the record
//   a history folder       data files that never change, named by their content, so that the next version of the
//                          folder can link to them; and a head, with the columns and the record but no rows
#pragma once

#include "base/path.hpp"
#include "store/footer.hpp"
#include "store/record.hpp"

namespace quern {

class ParquetOutput {
 public:
  static constexpr std::string_view head_name = "part-0.parquet";

  // Lists it. `path` need not exist.
  explicit ParquetOutput(std::string path);

  const std::string& path() const { return path_; }
  bool exists() const { return !files_.empty(); }
  bool is_one_file() const { return exists() && files_[0].empty(); }
  const Strings& files() const { return files_; }  // Relative to the path; one empty name for a plain file.
  std::int64_t bytes() const { return bytes_; }
  Hash record_key() const { return stamp_.then("record"); }  // For the cache. It changes when any file does.
  std::optional<std::string> head() const;

  // Of the file that speaks for the output. Empty if that is not Parquet.
  std::optional<Footer> footer() const;
  std::optional<Record> record() const;

  // A hash of the rows as readers get them. Empty if a file is not Parquet. For history it needs only the names.
  std::optional<Hash> version(const std::vector<RestoredType>& restored) const;

  // SQL for the files, to give to read_parquet.
  std::string pattern() const;

  // Renames the data files of a new history folder by their content.
  void name_by_content();

  // Writes the record, and `sql` if any, to each file that holds them.
  void write_record(const Record& record, std::string_view sql) const;
  void start_flush() const;
  void flush() const;

 private:
  std::string path_of(const std::string& file) const;

  std::string path_;
  Strings files_;
  std::int64_t bytes_ = 0;
  Hash stamp_;
};

// The output that a built file is part of: the file itself, or the folder above its partition or history files.
std::string output_containing(const std::string& file);

// The files under `folder` that Quern or duckdb.mk wrote, relative to it.
Strings built_files(const std::string& folder, const PathTest& skip = {});

// Deletes the files, and then the folders that they leave empty, up to and including `folder`.
void delete_files(const std::string& folder, const Strings& files);

}  // namespace quern
