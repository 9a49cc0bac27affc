#include "project/output_map.hpp"

#include <algorithm>

#include "base/path.hpp"

namespace quern {
namespace {

bool is_within(std::string_view path, std::string_view folder) { return path == folder || is_inside(path, folder); }

bool glob_reaches(const std::string& pattern, const std::string& output, const Node& writer) {
  if (output.ends_with(".parquet")) return glob_matches(pattern, output);
  // The names inside a folder are not known yet, so it is enough that the pattern reaches their depth.
  const auto above_files = parent_path(pattern);
  return glob_matches(writer.partition.empty() ? above_files : parent_path(above_files), output) ||
         (pattern.find("**") != pattern.npos && glob_matches(pattern, output + "/data.parquet"));
}

}  // namespace

OutputMap::OutputMap(const Config& config, const std::vector<Node>& nodes) : root_(config.root), nodes_(nodes) {
  for (const std::string* dir : {&config.build_dir, &config.history_dir}) {
    const std::string path = normal_path(join_path(root_, *dir));
    folders_.push_back({path, real_path(path)});
  }
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const std::string& output = nodes[id].output;
    if (output.empty()) continue;
    const std::string path = join_path(root_, output);
    outputs_.emplace_back(output.starts_with("..") ? normal_path(path) : path, id);
  }
  std::ranges::sort(outputs_);
}

bool OutputMap::reaches_outputs(std::string_view located) const {
  return std::ranges::any_of(folders_, [&](const Folder& folder) {
    return is_within(located, folder.path) || is_inside(folder.path, located);
  });
}

std::string OutputMap::locate(std::string_view path) const {
  std::string absolute = normal_path(join_path(root_, path));
  if (reaches_outputs(absolute)) return absolute;
  const std::string real = real_path(absolute);
  for (const Folder& folder : folders_) {
    if (is_within(real, folder.real_path)) return folder.path + real.substr(folder.real_path.size());
  }
  return reaches_outputs(real) ? real : absolute;
}

// The outputs at, above and under the path.
std::vector<const OutputMap::Output*> OutputMap::around(std::string_view located) const {
  const auto from = [&](std::string_view path) { return std::ranges::lower_bound(outputs_, path, {}, &Output::first); };
  std::vector<const Output*> found;
  for (std::string_view above = located; above.size() > 1; above = parent_path(above)) {
    if (const auto at = from(above); at != outputs_.end() && at->first == above) found.push_back(&*at);
  }
  const std::string under = located == "/" ? "/" : std::string(located) + "/";
  for (auto at = from(under); at != outputs_.end() && at->first.starts_with(under); ++at) found.push_back(&*at);
  return found;
}

std::optional<std::vector<NodeId>> OutputMap::writers_of(const std::string& path) const {
  const std::string wanted = normal_path(join_path(root_, path));
  const std::size_t wildcard = wanted.find_first_of("*?[", wanted.starts_with(root_) ? root_.size() : 0);
  const std::string_view fixed = is_glob(path) ? parent_path(std::string_view(wanted).substr(0, wildcard)) : wanted;
  const std::string located = locate(fixed);
  if (!reaches_outputs(located)) return std::nullopt;

  const std::string pattern = escape_glob(located) + wanted.substr(fixed.size());
  std::vector<NodeId> writers;
  for (const Output* candidate : around(located)) {
    const auto& [output, id] = *candidate;
    if (!is_glob(path) || is_inside(located, output) || wanted == output || glob_reaches(pattern, output, nodes_[id]))
      writers.push_back(id);
  }
  std::ranges::sort(writers);
  return writers;
}

}  // namespace quern
