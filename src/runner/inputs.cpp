#include "runner/inputs.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/path.hpp"
#include "base/system.hpp"
#include "store/parquet_output.hpp"
#include "store/parquet_writer.hpp"

namespace quern {
void Inputs::ask_servers(const NodeSet& nodes, Store& store, MacroRunner& macros) {
  for (const Input& url : graph_.setup.urls) remote_[url.path];
  for (NodeId id = 0; id < graph_.size(); ++id) {
    for (const Input& url : nodes[id] ? std::span(graph_[id].needs.urls) : std::span<const Input>()) remote_[url.path];
  }
  std::vector<decltype(remote_)::pointer> questions;
  for (auto& entry : remote_) questions.push_back(&entry);
  parallel_for(questions.size(), 1, requests_at_once, [&](std::size_t i) {
    auto& [url, answer] = *questions[i];
    // The macros may hold the credentials. If the server does not answer, the model runs and reports why.
    Session session(store, macros);
    const auto outside = config_.dialect->is_duckdb_sql ? nullptr : store.embedded().connect();
    Connection& connection = outside ? *outside : session.connection();
    try {
      answer.content = connection.examine_remote(url);
    } catch (const Error& error) {
      answer.failure = error.what();
    }
  });
}

Probe Inputs::probe_url(const Input& input) const {
  const auto found = remote_.find(input.path);
  const Answer answer = found == remote_.end() ? Answer() : found->second;
  if (answer.content.version) return {.version = Hash::of(input.path).then(*answer.content.version)};
  if (!answer.failure.empty()) {
    return {.version = Hash::random(),
            .unprovable = fmt("cannot check {}: {}", input.label, answer.failure),
            .unanswered = true};
  }
  return {.version = Hash::random(), .unprovable = fmt("reads {}, whose server gives no version", input.label)};
}

std::optional<std::int64_t> Inputs::remote_bytes(NodeId reader) const {
  std::int64_t bytes = 0;
  for (const Input& url : graph_[reader].needs.urls) {
    const auto found = remote_.find(url.path);
    if (found == remote_.end() || !found->second.content.bytes) return std::nullopt;
    bytes += std::min(*found->second.content.bytes, INT64_MAX - bytes);
  }
  return bytes;
}

// The files that the input names, less those that models write, which count as parents.
Strings Inputs::source_files(NodeId reader, const Input& input, Narrowing& narrowing) const {
  Strings files =
      input.among_outputs ? expand_glob(config_.base, input.path) : expand_glob(config_.base, input.path, listings_);
  if (files.size() == 1 && stamp_of(config_.path(files[0])).value_or(Stamp()).is_directory) {
    files = expand_glob(config_.base, join_path(escape_glob(files[0]), "**"));
  }
  if (!input.among_outputs) return files;
  std::set<std::string> outputs;
  for (const NodeId parent : graph_[reader].needs.parents)
    outputs.insert(normal_path(join_path(config_.root, graph_.node(parent).output)));
  std::erase_if(files, [&](const std::string& file) {
    const std::string path = graph_.project.outputs().locate(file);
    if (path.find("/.quern/") != path.npos) return true;
    const bool is_parent = outputs.contains(path) || outputs.contains(output_containing(path));
    const bool is_stray =
        !is_parent && (file_name(path).starts_with("part-") ? output_containing(path) != path
                                                            : Footer::read(File(path)).value_or(Footer()).is_built());
    if (is_stray) narrowing.stray = file;
    if (!is_stray) narrowing.files.push_back(file);
    return is_parent || is_stray;
  });
  return files;
}

Hash Inputs::content_of(const std::string& path, const Stamp& stamp) const {
  const bool settled = stamp.settled();
  if (stamp.size > config_.hash_limit) return settled ? stamp.hash() : Hash::random();
  const Hash key = stamp.hash().then(path);
  if (const auto known = cache_.get<Hash>(key)) return *known;
  const File file(path);
  const Hash content = file.hash(stamp.size);
  if (settled && file.stamp() == stamp) cache_.put(key, content);
  return content;
}

Probe Inputs::probe_file(NodeId reader, const Input& input) const {
  // DuckDB looks in the working directory before the project's folder.
  const bool engine_opens_it = !input.declared && graph_.node(reader).kind != NodeKind::seed;
  if (engine_opens_it && !config_.base.empty() && !input.path.starts_with('/') &&
      !expand_glob("", input.path).empty()) {
    throw Error(fmt("{} is also in the working directory, where DuckDB would read it first", input.label),
                "use an absolute path, or run from another folder");
  }
  Narrowing narrowing{input.path};
  const Strings files = source_files(reader, input, narrowing);
  Probe probe;
  if (files.empty() && narrowing.files.empty()) {
    if (input.declared && !is_glob(input.path)) throw Error(fmt("the input {} is missing", input.label));
    if (!input.declared) probe = {.version = Hash::random(), .unprovable = fmt("{} is missing", input.label)};
  }
  std::vector<Stamp> stamps(files.size());
  std::vector<Hash> contents(files.size());
  parallel_for(files.size(), 64, system::cores(), [&](std::size_t i) {
    stamps[i] = stamp_of(config_.path(files[i])).value_or(Stamp());
    contents[i] = content_of(config_.path(files[i]), stamps[i]);
  });
  for (std::size_t i = 0; i < files.size(); ++i) {
    // A glob's rows can hold its files' names. A plain path is in the SQL or a variable already.
    probe.version = probe.version.then(files[i] == input.path ? "" : files[i]).then(contents[i]);
    probe.stamps = probe.stamps.then(stamps[i].hash());
    probe.bytes += stamps[i].size;
  }
  // `**` could also wander into what other models are staging.
  if (!narrowing.stray.empty() || (input.among_outputs && input.path.find("**") != std::string::npos)) {
    probe.narrowing = std::move(narrowing);
  }
  return probe;
}

std::vector<Narrowing> Inputs::narrowings(NodeId reader) const {
  std::vector<Narrowing> found;
  for (const Input& file : graph_[reader].needs.files) {
    if (auto narrowing = file.among_outputs ? probe_file(reader, file).narrowing : std::nullopt)
      found.push_back(std::move(*narrowing));
  }
  return found;
}

Hash Inputs::stamps(NodeId reader, const Input& input) const {
  Narrowing unused;
  Hash stamps;
  for (const auto& file : source_files(reader, input, unused))
    stamps = stamps.then(stamp_of(config_.path(file)).value_or(Stamp()).hash());
  return stamps;
}

std::string narrow_globs(const std::string& sql, std::span<const Narrowing> narrowings, bool can_edit) {
  std::string edited = sql;
  for (const Narrowing& narrowing : narrowings) {
    const std::string before = edited;
    const Tokens tokens(before, dialect_of("duckdb").syntax);
    for (std::size_t i = tokens.size(); can_edit && !narrowing.files.empty() && i-- > 0;) {
      if (tokens[i].kind != Token::Kind::string || tokens[i].value() != narrowing.pattern) continue;
      std::size_t start = i;
      while (tokens[start - 1].is(",") && tokens[start - 2].kind == Token::Kind::string) start -= 2;
      const std::string list = file_list("", narrowing.files);
      edited.replace(tokens[i].offset, tokens[i].text.size(),
                     tokens[start - 1].is("[") ? list.substr(1, list.size() - 2)
                     : tokens[i - 1].is("(")   ? list
                                               : fmt("read_parquet({})", list));
    }
    if (edited == before && !narrowing.stray.empty()) {
      throw Error(
          fmt("{} matches {}, which is the output of no model that this one reads", narrowing.pattern, narrowing.stray),
          "delete it with `quern prune`, or narrow the pattern");
    }
  }
  return edited;
}

}  // namespace quern
