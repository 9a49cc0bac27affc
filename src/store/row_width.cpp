#include "store/row_width.hpp"

#include <algorithm>
#include <set>

#include "base/path.hpp"
#include "store/footer.hpp"

namespace quern {
namespace {

constexpr std::int64_t smallest_input = 16 << 20;
constexpr std::int64_t sample_bytes = 1 << 20;

struct Extent {
  std::int64_t bytes = 0;
  std::int64_t row_bytes = 0;
};

std::int64_t row_bytes_in(const File& file) {
  if (const auto footer = Footer::read(file)) return footer->rows > 0 ? file.stamp().size / footer->rows : 0;
  const std::string head = file.read(0, sample_bytes);
  const auto lines = std::ranges::count(head, '\n');
  return lines > 1 ? std::ssize(head) / lines : 0;  // JSON can have all of its rows on one line.
}

// The first of a glob's files stands for the rest.
Extent extent_of(const Config& config, const Input& input) {
  const Strings files = expand_glob(config.base, input.path);
  const Stamp first = files.empty() ? Stamp() : stamp_of(config.path(files[0])).value_or(Stamp());
  Extent extent{first.size * std::ssize(files)};
  if (extent.bytes >= smallest_input) attempt([&] { extent.row_bytes = row_bytes_in(File(config.path(files[0]))); });
  return extent;
}

// History's record counts only the rows that were last written.
Extent extent_of(const Stored& table) {
  const bool is_counted = table.record && table.record->rows > 0 && !table.record->keeps_history();
  return {table.bytes, is_counted ? table.bytes / table.record->rows : 0};
}

}  // namespace

std::int64_t input_row_bytes(Store& store, NodeId id) {
  const Graph& graph = store.graph();
  std::vector<Extent> extents{{smallest_input, 0}};
  std::set<NodeId> seen;
  for (std::vector<NodeId> readers{id}; !readers.empty();) {
    const Needs& needs = graph[readers.back()].needs;
    readers.pop_back();
    for (const Input& input : needs.files) extents.push_back(extent_of(graph.project.config, input));
    for (const NodeId parent : needs.parents) {
      if (!seen.insert(parent).second) continue;
      graph.node(parent).is_view() ? readers.push_back(parent) : extents.push_back(extent_of(store.find(parent)));
    }
  }
  return std::ranges::max(extents, {}, &Extent::bytes).row_bytes;
}

}  // namespace quern
