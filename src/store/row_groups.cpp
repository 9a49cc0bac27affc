#include "store/row_groups.hpp"

#include <algorithm>
#include <set>

#include "store/parquet_output.hpp"

namespace quern {
namespace {

constexpr std::int64_t smallest_input = 16 << 20;
constexpr std::int64_t sample_bytes = 1 << 20;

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
  std::int64_t row_bytes = 0;
  std::int64_t batch_rows = 0;  // How many DuckDB reads at a time.
};

Sample sample_of(const std::string& path) {
  const ParquetOutput files(path);
  if (!files.exists()) return {};
  const File file(join_path(path, files.files().back()));
  if (const auto footer = Footer::read(file)) {
    if (footer->rows <= 0 || footer->row_groups <= 0) return {};
    return {file.stamp().size / footer->rows, footer->rows / footer->row_groups};
  }
  const std::string head = file.read(0, sample_bytes);
  const std::int64_t lines = std::ranges::count(head, '\n');
  if (lines < 2) return {};  // JSON can have all of its rows on one line.
  return {std::ssize(head) / lines, csv_batch_bytes * lines / std::ssize(head)};
}

bool can_be_long(const Column& column) {
  return column.kind == ValueKind::text || column.kind == ValueKind::json || column.kind == ValueKind::binary;
}

}  // namespace

std::optional<std::int64_t> rows_per_group(Store& store, NodeId id, const std::vector<Column>& columns) {
  const Source source = largest_source(store, id);
  Sample sample;
  if (source.bytes >= smallest_input) attempt([&] { sample = sample_of(source.path); });
  if (sample.row_bytes >= long_row_bytes && std::ranges::any_of(columns, can_be_long))
    return std::max<std::int64_t>(long_group_bytes / sample.row_bytes / vector_rows, 1) * vector_rows;
  // DuckDB encodes one group for each batch that it reads, so larger batches pile up in memory.
  if (sample.batch_rows > default_rows + vector_rows && columns.size() <= most_narrow_columns) return 2 * default_rows;
  return std::nullopt;
}

}  // namespace quern
