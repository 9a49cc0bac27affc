#include "store/parquet_writer.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/path.hpp"
#include "quern/error.hpp"

namespace quern {
namespace {

constexpr std::string_view null_value = "__HIVE_DEFAULT_PARTITION__";

// Each open partition buffers rows, and each one closed early leaves a piece to merge.
std::uint64_t open_partitions() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::clamp<std::uint64_t>(files.rlim_cur / 4, 16, 8192);
}

}  // namespace

ParquetWriter::ParquetWriter(Connection& connection, std::string source, const std::vector<Column>& columns,
                             TextMap options)
    : connection_(connection),
      source_(std::move(source)),
      columns_(columns),
      encoding_(encode_for_parquet(columns)),
      options_(std::move(options)) {
  // Delta encodings, and giving up early on a dictionary, write faster and smaller than DuckDB's defaults.
  options_.try_emplace("parquet_version", "'v2'");
  options_.try_emplace("dictionary_size_limit", "2048");
}

void ParquetWriter::prefer_groups_of(std::int64_t rows) {
  options_.try_emplace("row_group_size", std::to_string(rows));
}

std::string ParquetWriter::encoded() const {
  return encoding_.select_list.empty() ? source_ : fmt("(select {} from {})", encoding_.select_list, source_);
}

std::int64_t ParquetWriter::copy(const std::string& select, const std::string& path, std::string_view more_options) {
  const std::string options =
      join(options_, ", ", [](const auto& option) { return option.first + " " + option.second; });
  // "./" keeps DuckDB from taking a leading ~ for the home folder.
  const std::string sql = fmt("copy {} to {} (format parquet, {}{})", select,
                              enclose(path.starts_with('~') ? "./" + path : path, '\''), options, more_options);
  return (is_plain_ ? connection_.execute_plain(sql) : connection_.execute(sql)).value_or(0);
}

std::int64_t ParquetWriter::write_file(const std::string& path) {
  return copy(encoded(), path, ", use_tmp_file false");
}

std::int64_t ParquetWriter::write_pieces(const std::string& folder) {
  return copy(encoded(), folder, ", file_size_bytes '16MB'");
}

void ParquetWriter::write_no_rows(const std::string& path) {
  make_dirs(std::string(parent_path(path)));
  copy(fmt("(from {} limit 0)", encoded()), path, ", use_tmp_file false");
}

std::int64_t ParquetWriter::write_partitions(const std::string& folder, const std::string& column) {
  Strings names;
  for (const Column& next : columns_) names.push_back(next.name);
  if (std::ranges::none_of(names, [&](const std::string& name) { return same_name(name, column); })) {
    throw Error(fmt("the file's name partitions by \"{}\", but there is no such column", column),
                spelling_hint(column, names));
  }
  // DuckDB would write the rows with this value and those with NULL over each other.
  const std::string checked = fmt(
      "(from {} where case when {}::varchar = '{}' then error({}) else true end)", encoded(), quote_name(column),
      null_value,
      enclose(fmt("column \"{}\" has the value {}, which stands for NULL in a partition's name", column, null_value),
              '\''));
  connection_.execute(fmt("set partitioned_write_max_open_files = {}", open_partitions()));
  const auto rows = copy(checked, folder, fmt(", partition_by ({}), write_partition_columns true", quote_name(column)));
  for (const auto& name : list_folder(folder)) {
    const std::string partition = join_path(folder, name);
    const Strings pieces = list_folder(partition);
    if (pieces.size() == 1) {
      move_into_place(join_path(partition, pieces[0]), partition + "/data.parquet");
      continue;
    }
    copy(fmt("({})", select_from_parquet(file_list(partition, pieces), {})), partition + "/data.parquet", "");
    for (const auto& piece : pieces) remove_tree(join_path(partition, piece));
  }
  return rows;
}

std::string ParquetWriter::null_partition(std::string_view column) { return fmt("{}={}", column, null_value); }

std::string file_list(const std::string& folder, const Strings& files) {
  return fmt("[{}]", join(files, ", ", [&](const std::string& file) {
               return enclose(escape_glob(join_path(folder, file)), '\'');
             }));
}

}  // namespace quern
