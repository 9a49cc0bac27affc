// Knowing what is in the database, and whose it is. database_staging.cpp writes to it.
#include "store/database_store.hpp"

#include <algorithm>
#include <ranges>

#include "base/json.hpp"
#include "store/litter.hpp"

namespace quern {
namespace {

// A row's key is its relation's quoted name, which can be read back. Other rows start with a word.
std::optional<Name> name_in(const std::string& key) {
  const Tokens tokens(key, {});
  return key.starts_with('"') ? std::optional(Name{tokens[0].value(), tokens[2].value()}) : std::nullopt;
}

bool is_spare(std::string_view name) {
  return name.starts_with("_quern_") && name.size() >= 23 &&
         name.substr(7, 16).find_first_not_of("0123456789abcdef") == name.npos;
}

std::optional<Record> readable(const std::optional<std::string>& text) {
  std::optional<Record> record;
  if (text) attempt([&] { record = Record::decode(*text); });
  return record;
}

// Only the version that began a publish knows how to settle it.
bool is_newer_publish(const StateTable::Row& row) {
  return row.pending && !attempt([&] { Record::decode(*row.pending); });
}

// One may be a view of another, so each pass drops those that nothing holds any longer. The rest stay in the list.
void drop_in_any_order(std::vector<Relation>& left, const std::function<void(const Relation&)>& drop) {
  while (std::erase_if(left, [&](const Relation& relation) { return attempt([&] { drop(relation); }); }) > 0) {
  }
}

}  // namespace

std::unique_ptr<Engine> open_target(const Config& config, EngineSettings settings, Secrets& secrets) {
  settings.connection = config.resolved_connection(secrets);
  return open_engine(config.engine, settings);
}

DatabaseStore::DatabaseStore(const StoreContext& context)
    : Store(context),
      dialect_(*config_.dialect),
      state_(dialect_, graph().project.schemas()[0]),
      stored_(graph().size()) {
  EngineSettings settings = context_.embedded.settings();
  settings.schemas = graph().project.schemas();
  settings.read_only = access() == Access::read;
  settings.reads_urls = settings.reads_urls || (dialect_.is_duckdb_sql && graph().reads_urls());
  engine_ = open_target(config_, settings, context_.secrets);
  if (access() != Access::read) engine_->lock();
  idle_ = engine_->connect();
  version_ = engine_->version(*idle_);
  timezone_ = engine_->timezone(*idle_);
  read_catalogue(*idle_);
  if (access() == Access::write) prepare_to_write(*idle_);
}

void DatabaseStore::read_catalogue(Connection& connection) {
  Strings schemas = graph().project.schemas();
  const auto list = [&](const Strings& some) {
    for (Relation& relation : connection.relations(some)) {
      schemas_.insert(relation.name.schema);
      relations_[dialect_.key_of(relation.name)] = std::move(relation);
    }
  };
  list(schemas);
  if (relation_at(state_.name())) state_.load(connection);
  // Deleted models may have been in schemas that no model is in now.
  Strings former;
  for (const auto& [key, row] : state_.rows()) {
    const auto name = name_in(key);
    if (name && std::ranges::count(schemas, name->schema) + std::ranges::count(former, name->schema) == 0)
      former.push_back(name->schema);
  }
  if (!former.empty()) list(former);

  bool calls_functions = !graph().setup.functions.empty();
  std::optional<std::string> current_schema;
  for (NodeId id = 0; id < graph().size(); ++id) {
    const Vertex& vertex = graph()[id];
    calls_functions = calls_functions || !vertex.needs.functions.empty();
    for (const Name& source : vertex.full.rendered.sources) sources_.insert(dialect_.key_of(source));
    for (const Name& table : vertex.needs.outside) {
      if (!table.schema.empty() || !same_name(table.name, node(id).relation.name)) continue;
      if (!current_schema) current_schema = connection.fetch_value(std::string(dialect_.current_schema)).value_or("");
      sources_.insert(dialect_.key_of({*current_schema, node(id).relation.name}));
    }
  }
  if (calls_functions)
    std::ranges::move(connection.pure_functions(), std::inserter(pure_functions_, pure_functions_.end()));
}

void DatabaseStore::prepare_to_write(Connection& connection) {
  if (!relation_at(state_.name())) {
    ensure_schema(connection, state_.name().schema);
    state_.create(connection);
  }
  std::map<std::string, StateTable::Row> recovered;
  Strings gone;
  bool all_settled = true;
  for (const auto& [key, row] : state_.rows()) {
    const auto name = name_in(key);
    if (!name) continue;
    if (is_newer_publish(row) && relation_at(*name)) {
      all_settled = false;
      continue;
    }
    const StateTable::Row now = row.pending ? settled(connection, key, row) : row;
    if (!now.record || !relation_at(*name)) {
      gone.push_back(key);
    } else if (row.pending) {
      recovered[key] = now;
    }
  }
  state_.write(connection, recovered);
  state_.erase(connection, gone);
  // Only now, as a spare table can be a landing mark.
  if (all_settled) {
    const auto listed = std::views::values(relations_);
    has_spares_in_use_ = !sweep_spares(connection, {listed.begin(), listed.end()}) && dialect_.transactional_ddl;
  }
  attempt([&] { sweep_litter(config_.work_dir()); });
  if (config_.conventions.adopts_at_first) adopt_at_first(connection);
}

// True if none is left.
bool DatabaseStore::sweep_spares(Connection& connection, std::vector<Relation> relations) const {
  std::erase_if(relations, [own = spare_prefix()](const Relation& relation) {
    return !is_spare(relation.name.name) || !relation.name.name.starts_with(own);
  });
  drop_in_any_order(relations, [&](const Relation& spare) { connection.drop(spare); });
  return relations.empty();
}

// The row as it should be, now that its publish has either happened or never will.
StateTable::Row DatabaseStore::settled(Connection& connection, const std::string& key, const StateTable::Row& row) {
  const Name name = name_in(key).value();
  if (const auto space = row.identity.find(' '); space != std::string::npos) {
    const bool landed =
        connection.landing_mark(name, {name.schema, row.identity.substr(0, space)}) != row.identity.substr(space + 1);
    return {{}, landed ? row.pending : row.record};
  }
  // With no mark, either content may be there. It can be built again, unless it is history and so still a table.
  const auto before = readable(row.record);
  const auto relation = relation_at(name);
  if (before && before->keeps_history() && relation && relation->kind == Relation::Kind::table) return {{}, row.record};
  return {{}, Record{.project = config_.name, .state = Record::State::stale, .version = Hash::random()}.encode()};
}

void DatabaseStore::adopt_at_first(Connection& connection) {
  std::set<std::string> written_to;
  for (const auto& [key, row] : state_.rows()) {
    if (const auto name = name_in(key); name && readable(row.record).value_or(Record()).project == config_.name)
      written_to.insert(name->schema);
  }
  std::map<std::string, StateTable::Row> adopted;
  for (const Node& model : graph().project.nodes) {
    const std::string key = dialect_.key_of(model.relation);
    const auto relation = model.kind == NodeKind::test ? std::nullopt : relation_at(model.relation);
    if (!relation || written_to.contains(name_in(key)->schema) || sources_.contains(key) || state_.find(key)) continue;
    const Record record{
        .project = config_.name, .node = model.name, .state = Record::State::stale, .version = Hash::random()};
    adopted[key] = {relation->identity, record.encode()};
  }
  state_.write(connection, adopted);
}

std::optional<Relation> DatabaseStore::relation_at(const Name& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = relations_.find(dialect_.key_of(name));
  return found == relations_.end() ? std::nullopt : std::optional(found->second);
}

// Empty unless this project built what is there now.
std::optional<Record> DatabaseStore::own_record(const Name& name) const {
  const auto relation = relation_at(name);
  const auto row = state_.find(dialect_.key_of(name));
  if (!relation || !row) return std::nullopt;
  const auto pending = row->pending ? Record::decode(*row->pending) : std::nullopt;
  auto record = row->record ? Record::decode(*row->record) : pending;
  if (!record || record->project != config_.name) return std::nullopt;
  const bool is_view = relation->kind == Relation::Kind::view;
  const bool same_kind = record->materialized.empty() || is_view == (record->materialized == "view");
  if (!row->pending && same_kind && row->identity == relation->identity) return record;
  // Replacing a view's parent can make the view anew, and dbt-js may still be run beside Quern.
  if (!row->pending && !(same_kind && (is_view || config_.conventions.adopts_at_first))) return std::nullopt;
  record->state = Record::State::stale;
  return record;
}

Stored DatabaseStore::examine(NodeId id, const Name& name) const {
  const auto relation = relation_at(name);
  Stored stored{.exists = relation.has_value(), .is_table = relation && relation->kind == Relation::Kind::table};
  const auto refuse = [&](std::string_view why, std::string hint) {
    stored.obstacle = {
        fmt("refused to replace {}.{}: {}", name.schema, name.name, why), std::move(hint), {node(id).file}};
  };
  try {
    stored.record = own_record(name);
  } catch (const Error& error) {
    refuse(error.what(), error.problem.hint);
  }
  if (!relation || stored.record || stored.obstacle) return stored;
  const bool first_write = config_.conventions.adopts_at_first && access() != Access::write && state_.rows().empty();
  if (sources_.contains(dialect_.key_of(name))) {
    refuse("the project reads it as a source", "rename the model, or give the project another \"schema\"");
  } else if (relation->kind == Relation::Kind::other) {
    refuse("it is neither a plain table nor a view", "drop it, or rename the model");
  } else if (!context_.adopt && !first_write) {
    const auto other = readable(state_.find(dialect_.key_of(name)).value_or(StateTable::Row()).record);
    refuse("this project did not build it", other && other->project != config_.name
                                                ? other_project_hint(*other)
                                                : "rename the model, or pass --adopt to take it over");
  } else if (auto last = readable(state_.find(dialect_.key_of(name)).value_or(StateTable::Row()).record);
             last && last->keeps_history() && stored.is_table) {
    // After a dump and restore, or a new "name", the record still says what the history holds.
    stored.record = std::move(last);
    stored.record->state = Record::State::stale;
    stored.adopting = true;
  }
  return stored;
}

Name DatabaseStore::former_name(NodeId id) const {
  const std::string& former = node(id).config->renamed_from;
  const auto dot = former.find('.');
  if (dot != former.npos) return {graph().project.engine_schema(former.substr(0, dot)), former.substr(dot + 1)};
  const Name beside{node(id).relation.schema, former};
  return relation_at(beside) ? beside : Name{state_.name().schema, former};
}

const Stored& DatabaseStore::find(NodeId id) {
  if (stored_[id]) return *stored_[id];
  Stored stored = examine(id, node(id).relation);
  if (!stored.exists && node(id).keeps_history() && !node(id).config->renamed_from.empty() &&
      !graph().project.find(former_name(id))) {
    stored = examine(id, former_name(id));
    stored.renamed = stored.exists;
  }
  return stored_[id].emplace(std::move(stored));
}

bool DatabaseStore::is_pure(const std::string& function) {
  return pure_functions_.contains(function) || dialect_.lists_as_pure(function);
}

std::unique_ptr<Connection> DatabaseStore::connect() {
  if (const std::scoped_lock lock(mutex_); idle_) return std::move(idle_);
  return engine_->connect();
}

std::vector<std::pair<Orphan, Relation>> DatabaseStore::orphan_relations() const {
  std::set<std::string> wanted;
  std::map<std::string, NodeId> heirs;
  for (NodeId id = 0; id < graph().size(); ++id) {
    wanted.insert(dialect_.key_of(node(id).relation));
    if (!node(id).config->renamed_from.empty()) heirs[dialect_.key_of(former_name(id))] = id;
  }
  std::vector<std::pair<Orphan, Relation>> found;
  for (const auto& [key, row] : state_.rows()) {
    const auto name = name_in(key);
    std::optional<Record> record;
    if (name && !wanted.contains(key) && !sources_.contains(key)) attempt([&] { record = own_record(*name); });
    if (!record) continue;
    const Relation relation = relation_at(*name).value();
    Orphan orphan{relation.name.schema + "." + relation.name.name, record->keeps_history()};
    if (heirs.contains(key)) orphan.heir = heirs[key];
    found.emplace_back(orphan, relation);
  }
  return found;
}

std::vector<Orphan> DatabaseStore::orphans() {
  std::vector<Orphan> found;
  for (const auto& [orphan, relation] : orphan_relations()) found.push_back(orphan);
  return found;
}

void DatabaseStore::drop_orphans() {
  const auto connection = connect();
  std::vector<Relation> left;
  for (const auto& [orphan, relation] : orphan_relations()) {
    if (!orphan.heir) left.push_back(relation);
  }
  drop_in_any_order(left, [&](const Relation& orphan) {
    if (const auto rejected = relation_at(rejected_name(orphan.name))) connection->drop(*rejected);
    connection->drop(orphan);
    state_.erase(*connection, {dialect_.key_of(orphan.name)});
  });
  connection->flush();
  if (!left.empty()) connection->drop(left[0]);  // For its error.
}

void DatabaseStore::remember_object(Connection& connection, const std::string& key, const Hash& statement) {
  state_.write(connection, {{key, {statement.hex(), Record{.project = config_.name}.encode()}}});
}

Strings DatabaseStore::remembered_objects() {
  Strings keys;
  for (const auto& [key, row] : state_.rows()) {
    if (!name_in(key) && readable(row.record).value_or(Record()).project == config_.name) keys.push_back(key);
  }
  return keys;
}

std::optional<Hash> DatabaseStore::recall_object(const std::string& key) {
  const auto row = state_.find(key);
  return row ? std::optional(Hash::from_hex(row->identity)) : std::nullopt;
}

void DatabaseStore::mark_all_stale(Connection& connection) {
  std::map<std::string, StateTable::Row> marked;
  for (auto [key, row] : state_.rows()) {
    auto record = readable(row.record);
    if (!record || !name_in(key)) continue;
    if (record->state == Record::State::complete) record->state = Record::State::stale;
    record->version = Hash::random();  // Or its tests would be taken as passed.
    row.record = record->encode();
    marked[key] = row;
  }
  state_.write(connection, marked);
  connection.flush();
}

void DatabaseStore::finish() {
  if (idle_) idle_->flush();
  if (!has_spares_in_use_) return;
  attempt([&] {
    const auto connection = connect();
    sweep_spares(*connection, connection->relations(graph().project.schemas()));
  });
}

}  // namespace quern
