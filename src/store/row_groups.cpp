#include "store/row_groups.hpp"

#include <algorithm>
#include <set>

#include "store/parquet_output.hpp"

namespace quern {
namespace {

constexpr std::int64_t smallest_input = 16 << 20;
constexpr std::int64_t sample_bytes = 1 << 20;
constexpr int sample_rows = 64;

constexpr std::int64_t vector_rows = 2048;
constexpr std::int64_t default_rows = 60 * vector_rows;
constexpr std::int64_t csv_batch_bytes = 8'000'000;
constexpr std::size_t most_narrow_columns = 16;
constexpr std::int64_t long_row_bytes = 512;
constexpr std::int64_t long_group_bytes = 12 << 20;

struct Source {
  std::int64_t bytes = 0;
  std::string path;  // A Parquet output, or the first of a glob's files, which stands for the rest.
};

Source largest_source(Store& store, NodeId id) {
  const Graph& graph = store.graph();
  const Config& config = graph.project.config;
  std::vector<Source> sources(1);
  std::set<NodeId> seen;
  for (std::vector<NodeId> readers{id}; !readers.empty();) {
    const Needs& needs = graph[readers.back()].needs;
    readers.pop_back();
    for (const Input& input : needs.files) {
      const Strings files = expand_glob(config.base, input.path);
      if (files.empty()) continue;
      const std::string first = config.path(files[0]);
      sources.push_back({stamp_of(first).value_or(Stamp()).size * std::ssize(files), first});
    }
    for (const NodeId parent : needs.parents) {
      if (!graph.node(parent).is_view()) {
        sources.push_back({store.find(parent).bytes, store.find(parent).path});
      } else if (seen.insert(parent).second) {
        readers.push_back(parent);
      }
    }
  }
  return std::ranges::max(sources, {}, &Source::bytes);
}

struct Sample {
  std::string file;
  std::int64_t row_bytes = 0;
  std::int64_t batch_rows = 0;  // How many DuckDB reads at a time.
};

Sample sample_of(const std::string& path) {
  const ParquetOutput files(path);
  if (!files.exists()) return {};
  const std::string name = join_path(path, files.files().back());
  const File file(name);
  const std::int64_t bytes = file.stamp().size;
  if (bytes < sample_bytes) return {};  // Its footer or its header would count for too much.
  if (const auto footer = Footer::read(file)) {
    if (footer->rows <= 0 || footer->row_groups <= 0) return {};
    return {name, bytes / footer->rows, footer->rows / footer->row_groups};
  }
  const std::int64_t lines = std::ranges::count(file.read(0, sample_bytes), '\n');
  if (lines < 2) return {};  // JSON can have all of its rows on one line.
  return {name, sample_bytes / lines, csv_batch_bytes * lines / sample_bytes};
}

// How much of one of the file's rows is in columns that have a namesake among these.
std::int64_t bytes_kept(Connection& connection, const std::string& file, const std::vector<Column>& columns) {
  const Table head = connection.fetch(fmt("from {} limit {}", enclose(escape_glob(file), '\''), sample_rows));
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < head.columns.size(); ++i) {
    const auto is_namesake = [&](const Column& column) { return same_name(column.name, head.columns[i].name); };
    if (std::ranges::none_of(columns, is_namesake)) continue;
    for (const auto& row : head.rows) bytes += row[i] ? std::ssize(*row[i]) : 0;
  }
  return bytes / std::max<std::int64_t>(std::ssize(head.rows), 1);
}

bool can_be_long(const Column& column) {
  return column.kind == ValueKind::text || column.kind == ValueKind::json || column.kind == ValueKind::binary;
}

}  // namespace

std::optional<std::int64_t> rows_per_group(Store& store, Connection& connection, NodeId id,
                                           const std::vector<Column>& columns) {
  const Source source = largest_source(store, id);
  if (source.bytes < smallest_input) return std::nullopt;
  Sample sample;
  std::int64_t row_bytes = 0;
  attempt([&] {
    sample = sample_of(source.path);
    if (sample.row_bytes >= long_row_bytes && std::ranges::any_of(columns, can_be_long))
      row_bytes = bytes_kept(connection, sample.file, columns);
  });
  if (row_bytes >= long_row_bytes)
    return std::max<std::int64_t>(long_group_bytes / row_bytes / vector_rows, 1) * vector_rows;
  // DuckDB encodes one group for each batch that it reads, so larger batches pile up in memory.
  if (sample.batch_rows > default_rows + vector_rows && columns.size() <= most_narrow_columns) return 2 * default_rows;
  return std::nullopt;
}

}  // namespace quern
