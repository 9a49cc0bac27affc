// Writes a SELECT's rows as a Parquet file, or as a folder of them.
#pragma once

#include "engine/connection.hpp"
#include "store/parquet_types.hpp"

namespace quern {

class ParquetWriter {
 public:
  // `source` is a relation, or a SELECT in brackets, with these columns.
  ParquetWriter(Connection& connection, std::string source, const std::vector<Column>& columns, TextMap options);

  const std::vector<RestoredType>& restored() const { return encoding_.restored; }

  // Says that the source is a small table, and no query.
  void expect_plain() { is_plain_ = true; }

  // Unless the user's options say otherwise.
  void prefer_groups_of(std::int64_t rows);

  // These return the number of rows.
  std::int64_t write_file(const std::string& path);
  std::int64_t write_pieces(const std::string& folder);  // Files small enough to rewrite cheaply.
  std::int64_t write_partitions(const std::string& folder, const std::string& column);  // <column>=<value>/data.parquet

  void write_no_rows(const std::string& path);

  // The folder for rows whose partition value is NULL.
  static std::string null_partition(std::string_view column);

 private:
  std::int64_t copy(const std::string& select, const std::string& path, std::string_view more_options);
  std::string encoded() const;

  Connection& connection_;
  std::string source_;
  std::vector<Column> columns_;
  Encoding encoding_;
  TextMap options_;
  bool is_plain_ = false;
};

// SQL for a list of files.
std::string file_list(const std::string& folder, const Strings& files);

}  // namespace quern
