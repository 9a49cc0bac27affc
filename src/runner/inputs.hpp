// The present versions of the files and URLs that nodes read.
#pragma once

#include "base/file.hpp"
#include "base/path.hpp"
#include "store/session.hpp"

namespace quern {

// To web servers, whether for versions or for small files.
constexpr int requests_at_once = 16;

// A glob over the outputs, and the files that it should be taken to mean.
struct Narrowing {
  std::string pattern;
  Strings files;
  std::string stray;  // A file that it matches and must not read, if there is one.
};

struct Probe {
  Hash version;
  Hash stamps;  // Changes with any write, even one that is later undone.
  std::int64_t bytes = 0;
  std::string unprovable;
  bool unanswered = false;  // A server that may well have a version failed to give it.
  std::optional<Narrowing> narrowing;
};

class Inputs {
 public:
  Inputs(const Graph& graph, Cache& cache) : graph_(graph), config_(graph.project.config), cache_(cache) {}

  // Asks the servers, many at once, about every URL that the nodes read.
  void ask_servers(const NodeSet& nodes, Store& store, MacroRunner& macros);

  Probe probe_file(NodeId reader, const Input& input) const;
  Probe probe_url(const Input& input) const;

  // Of all the URLs that the node reads. Empty if a server did not say.
  std::optional<std::int64_t> remote_bytes(NodeId reader) const;

  std::vector<Narrowing> narrowings(NodeId reader) const;

  // What Probe::stamps would be now.
  Hash stamps(NodeId reader, const Input& input) const;

 private:
  struct Answer {
    RemoteContent content;
    std::string failure;
  };

  Strings source_files(NodeId reader, const Input& input, Narrowing& narrowing) const;
  Hash content_of(const std::string& path, const Stamp& stamp) const;

  const Graph& graph_;
  const Config& config_;
  Cache& cache_;
  std::map<std::string, Answer> remote_;
  mutable Listings listings_;
};

// The SQL with each glob replaced by its files. Throws if one that would read a stray file is not there to replace.
std::string narrow_globs(const std::string& sql, std::span<const Narrowing> narrowings, bool can_edit);

}  // namespace quern
