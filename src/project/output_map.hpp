// Which models' files a path or a glob names, however it is spelled.
#pragma once

#include "project/config.hpp"
#include "project/node.hpp"

namespace quern {

class OutputMap {
 public:
  OutputMap(const Config& config, const std::vector<Node>& nodes);

  // The path made absolute. If links lead it to where outputs go, it is spelled as they are.
  std::string locate(std::string_view path) const;

  // In order. No list at all if the path does not reach where outputs go.
  std::optional<std::vector<NodeId>> writers_of(const std::string& path) const;

 private:
  struct Folder {
    std::string path;
    std::string real_path;
  };
  using Output = std::pair<std::string, NodeId>;

  bool reaches_outputs(std::string_view located) const;
  std::vector<const Output*> around(std::string_view located) const;

  const std::string& root_;
  const std::vector<Node>& nodes_;
  std::vector<Folder> folders_;
  std::vector<Output> outputs_;  // Sorted.
};

}  // namespace quern
