// Finding, exposing and deleting Parquet outputs. parquet_staging.cpp writes them.
#include "store/parquet_store.hpp"

#include <unistd.h>

#include <algorithm>
#include <unordered_map>

#include "base/path.hpp"
#include "engine/duckdb/facts.hpp"
#include "store/litter.hpp"

namespace quern {
namespace {

std::unique_ptr<FileLock> lock_work_dir(const std::string& work_dir, const Patience& patience) {
  auto lock = std::make_unique<FileLock>(
      work_dir + "/lock", patience, fmt("waiting for another command that is writing to {}", parent_path(work_dir)));
  sweep_litter(work_dir);
  return lock;
}

}  // namespace

ParquetStore::ParquetStore(const StoreContext& context)
    : Store(context),
      work_dirs_{config_.work_dir()},
      keeps_tables_(
          !graph().setup.sees_storage &&
          std::ranges::none_of(graph().vertices, [](const Vertex& vertex) { return vertex.needs.sees_storage; })),
      stored_(graph().size()),
      exposed_(graph().size()) {
  if (graph().reads_urls()) context_.embedded.allow_urls();
  if (std::ranges::any_of(graph().project.nodes, &Node::keeps_history)) {
    work_dirs_.push_back(config_.path(join_path(config_.history_dir, ".quern")));
  }
  if (access() == Access::write) {
    for (const auto& work_dir : work_dirs_) locks_.push_back(lock_work_dir(work_dir, context_.patience));
  }
  has_history_ = stamp_of(config_.path(config_.history_dir)).has_value();
  has_rejected_ = stamp_of(work_dirs_[0] + "/rejected").has_value();
}

ParquetStore::~ParquetStore() {
  if (locks_.empty()) return;
  attempt([&] { ParquetStore::release_held(); });
  for (const auto& work_dir : work_dirs_) rmdir((work_dir + "/stage").c_str());
  locks_.clear();
  if (work_dirs_.size() > 1) rmdir(work_dirs_[1].c_str());
}

std::string ParquetStore::engine_version() { return std::string(duckdb_version()); }
std::string ParquetStore::engine_timezone() { return duckdb_timezone(); }
bool ParquetStore::is_pure(const std::string& function) { return config_.dialect->lists_as_pure(function); }

std::string ParquetStore::rejected_path(NodeId id) const {
  return fmt("{}/rejected/{}", work_dirs_[0], Hash::of(node(id).relation.key()).hex());
}

Hash ParquetStore::view_key(NodeId id) const { return Hash::of(node(id).relation.key()).then("view"); }

Problem ParquetStore::refusal(NodeId id, std::string_view why, std::string hint) const {
  return {fmt("refused to replace {}: {}", node(id).output, why), std::move(hint), {node(id).file}};
}

const Stored& ParquetStore::find(NodeId id) {
  if (!stored_[id]) {
    try {
      stored_[id] = examine(id);
    } catch (const Error& error) {
      stored_[id] = Stored{.exists = true, .obstacle = refusal(id, error.what(), error.problem.hint)};
    }
  }
  return *stored_[id];
}

Stored ParquetStore::examine(NodeId id) {
  const Node& model = node(id);
  if (!model.is_view()) {
    Stored stored = examine(id, output_path(id));
    if (stored.obstacle) return stored;
    if (stored.exists && (model.keeps_history() || !has_history_)) return stored;
    if (const auto former = stored.exists ? std::nullopt : former_history(id)) {
      stored = examine(id, *former);
      stored.renamed = true;
      return stored;
    }
  }
  // Until the model is next published, readers have what it was built as before.
  for (const auto& path : shapes_of(id)) {
    const ParquetOutput output(path);
    const bool is_one_output = output.exists() && output_containing(join_path(path, output.files()[0])) == path;
    if (is_one_output && output.record().value_or(Record()).node == model.name) return examine(id, path);
  }
  Stored stored = model.is_view() ? Stored() : examine(id, output_path(id));
  if (auto view = stored.exists ? std::nullopt : context_.cache.get<Record>(view_key(id));
      view && !view->node.empty()) {
    return {.exists = true, .record = std::move(view)};
  }
  return stored;
}

// Where a model of this name is with each materialisation, other than its own. The folder may be only a schema's.
Strings ParquetStore::shapes_of(NodeId id) const {
  const Node& model = node(id);
  const auto folders = parent_path(std::string_view(model.file).substr(model.file.find('/') + 1));
  const std::string stem = join_path(folders, model.relation.name);
  const std::string built = config_.path(join_path(config_.build_dir, stem));
  Strings paths{built + ".parquet", built};
  if (has_history_) paths.insert(paths.begin(), config_.path(join_path(config_.history_dir, stem)));
  if (!model.is_view()) std::erase(paths, output_path(id));
  return paths;
}

Stored ParquetStore::examine(NodeId id, const std::string& path) {
  const ParquetOutput output(path);
  Stored stored{.exists = output.exists(), .is_table = output.exists(), .bytes = output.bytes()};
  if (!stored.exists) return stored;
  stored.path = path;
  stored.record = context_.cache.get<Record>(output.record_key());
  if (!stored.record && (stored.record = output.record())) {
    const bool too_large = output.bytes() > config_.hash_limit && !stored.record->keeps_history();
    const auto content = too_large ? stored.record->version : output.version(stored.record->restored);
    if (content != stored.record->version) {
      stored.record->state = Record::State::stale;
      stored.record->version = stored.record->origin = content.value_or(Hash::random());
    }
    context_.cache.put(output.record_key(), *stored.record);
  }
  const auto is_another_head = [&](const std::string& file) {
    return file_name(file) == ParquetOutput::head_name && output_containing(join_path(path, file)) != path;
  };
  if (const auto other = std::ranges::find_if(output.files(), is_another_head); other != output.files().end()) {
    const std::string history = output_containing(join_path(path, *other));
    return {.obstacle =
                refusal(id, fmt("{} is another model's history", history), "move it, or drop it with `quern prune`")};
  }
  const bool is_foreign = !stored.record || stored.record->project != config_.name;
  stored.adopting = node(id).keeps_history() && stored.record && is_foreign;
  if (node(id).keeps_history() && is_foreign && !context_.adopt) {
    stored.obstacle =
        refusal(id, "it holds files that this project did not build",
                stored.record ? other_project_hint(*stored.record) : "move them, or pass --adopt to take them over");
  } else if (!stored.record && graph()[id].read_by_path && output.footer() && !output.footer()->is_built() &&
             !context_.adopt) {
    stored.obstacle =
        refusal(id, "the project reads it as a source", "rename the model, or choose another \"build_dir\"");
  }
  return stored;
}

bool ParquetStore::was_named(NodeId id, const std::string& name) const {
  const std::string& former = node(id).config->renamed_from;
  return !former.empty() && (same_name(name, former) || same_name(node(id).schema + "." + former, name) ||
                             same_name(config_.schema + "." + name, former));
}

// A name does not say which folders its model was in, so the records are asked.
std::optional<std::string> ParquetStore::former_history(NodeId id) const {
  if (!node(id).keeps_history() || !has_history_) return std::nullopt;
  const std::string dir = config_.path(config_.history_dir);
  for (const auto& head : list_files(dir, ParquetOutput::head_name)) {
    std::string folder = output_containing(join_path(dir, head));
    const std::string name = ParquetOutput(folder).record().value_or(Record()).node;
    const bool in_use = std::ranges::any_of(graph().project.nodes,
                                            [&](const Node& other) { return config_.path(other.output) == folder; });
    if (!in_use && (was_named(id, name) || same_name(name, node(id).name))) return folder;
  }
  return std::nullopt;
}

void ParquetStore::carry_over(Connection& connection, NodeId id) {
  Record record = find(id).record.value();
  ensure_folder(std::string(parent_path(output_path(id))));
  move_into_place(find(id).path, output_path(id));
  record.node = node(id).name;
  amend(connection, id, record);
}

void ParquetStore::ensure_schema(Connection& connection, const std::string& schema) {
  const std::scoped_lock lock(mutex_);
  if (schemas_.contains(lower(schema))) return;
  connection.create_schema(schema);
  schemas_.insert(lower(schema));
}

void ParquetStore::expose(Connection& connection, NodeId id) {
  const std::scoped_lock lock(expose_mutex_);
  if (exposed_[id]) return;
  const Node& model = node(id);
  const Stored& stored = find(id);
  std::optional<std::string> select;
  if (!stored.path.empty()) {
    select = select_from_parquet(ParquetOutput(stored.path).pattern(), stored.record.value_or(Record()).restored);
  } else if (stored.record) {
    select = context_.cache.get<std::string>(view_key(id).then("select"));
  }
  if (!select || select->empty()) {
    if (stored.obstacle) throw Error(*stored.obstacle);
    if (!model.is_view() || graph()[id].problem) {
      throw Error(fmt("{} has not been built", model.name), fmt("run `quern build {}` first", model.name));
    }
    // A view's last good SQL is kept only in the cache, so without that its file speaks for it.
    require_distinct_names(connection.describe(select.emplace(graph().sql(id))));
  }
  ensure_schema(connection, model.relation.schema);
  connection.execute(fmt("create or replace view {} as\n{}", quote(model.relation), *select));
  exposed_[id] = true;
}

void ParquetStore::expose_rejected(Connection& connection, NodeId id) {
  const ParquetOutput rejected(rejected_path(id));
  if (!rejected.exists()) return;
  ensure_schema(connection, rejected_name(id).schema);
  connection.execute(
      fmt("create or replace view {} as {}", quote(rejected_name(id)), select_from_parquet(rejected.pattern(), {})));
}

void ParquetStore::note_published(NodeId id, const Record& record) {
  stored_[id] = Stored{.exists = true, .is_table = !node(id).is_view(), .record = record};
  if (node(id).is_view()) return context_.cache.put(view_key(id), record);
  const ParquetOutput output(output_path(id));
  stored_[id]->bytes = output.bytes();
  stored_[id]->path = output.path();
  context_.cache.put(output.record_key(), record);
}

// What the model left behind when it had another materialisation, or failed its tests.
void ParquetStore::remove_superseded(NodeId id) {
  const Stored& before = find(id);
  if (!before.path.empty() && (node(id).is_view() || before.path != output_path(id))) remove_tree(before.path);
  if (before.record && before.path.empty() && !node(id).is_view()) context_.cache.put(view_key(id), Record());
  if (has_rejected_) remove_tree(rejected_path(id));
}

std::vector<Orphan> ParquetStore::orphans() {
  std::unordered_map<std::string_view, bool> outputs;  // True for history, whose folder may hold a deleted model's.
  outputs.reserve(graph().size());
  for (const Node& next : graph().project.nodes) outputs.emplace(next.output, next.keeps_history());
  std::vector<Orphan> found;
  for (const std::string* dir : {&config_.build_dir, &config_.history_dir}) {
    const auto is_current = [&](const std::string& file) {
      const std::string path = join_path(*dir, file);
      if (const auto output = outputs.find(path); output != outputs.end()) return !output->second;
      const std::string whole = output_containing(config_.path(path)).substr(config_.path(path).size() - path.size());
      return outputs.contains(whole);
    };
    for (const auto& file : built_files(config_.path(*dir), is_current)) {
      const std::string path = output_containing(config_.path(join_path(*dir, file)));
      const auto record = ParquetOutput(config_.path(join_path(*dir, file))).record();
      Orphan orphan{path.substr(config_.base.empty() || dir->starts_with('/') ? 0 : config_.base.size() + 1)};
      if ((record && record->project != config_.name) || (!found.empty() && found.back().name == orphan.name)) continue;
      orphan.is_history = record && record->keeps_history();
      for (NodeId id = 0; record && id < graph().size(); ++id) {
        const bool is_own = node(id).name == record->node && (node(id).problem || orphan.is_history);
        if (is_own || (orphan.is_history && was_named(id, record->node))) orphan.heir = id;
      }
      found.push_back(std::move(orphan));
    }
  }
  return found;
}

void ParquetStore::drop_orphans() {
  for (const Orphan& orphan : orphans()) {
    if (orphan.heir) continue;
    const ParquetOutput output(config_.path(orphan.name));
    const std::string folder(parent_path(output.path()));
    Strings files = output.head() || output.is_one_file() ? output.files() : built_files(output.path());
    for (auto& file : files) file = join_path(file_name(output.path()), file);
    delete_files(folder, files);
  }
}

void ParquetStore::finish() {
  release_held();
  std::set<std::string> changed;
  for (const auto& folder : std::exchange(folders_, {})) changed.insert({folder, join_path(folder, "..")});
  for (const auto& folder : changed) File(folder).flush();
}

Strings clean_build_dir(const Config& config, const Patience& patience) {
  const std::string dir = config.path(config.build_dir);
  if (!config.is_parquet() || !stamp_of(dir)) return {};
  std::set<std::string> outputs;
  {
    const auto lock = lock_work_dir(config.work_dir(), patience);
    const std::string history = real_path(config.path(config.history_dir));
    const std::string real_dir = real_path(dir);
    Strings files = built_files(dir, [&](const std::string& file) {
      return is_inside(join_path(real_dir, file), history) || file_name(file) == ParquetOutput::head_name;
    });
    for (const auto& file : files) outputs.insert(output_containing(join_path(config.build_dir, file)));
    if (stamp_of(dir + "/dag.mmd") && read_file(dir + "/dag.mmd").starts_with("flowchart LR\n"))
      files.emplace_back("dag.mmd");
    for (const auto& name : list_folder(config.work_dir())) {
      if (name != "lock") remove_tree(join_path(config.work_dir(), name));
    }
    delete_files(dir, files);
  }
  rmdir(config.work_dir().c_str());
  rmdir(dir.c_str());
  return {outputs.begin(), outputs.end()};
}

}  // namespace quern
