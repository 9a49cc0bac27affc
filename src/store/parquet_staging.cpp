// Writing and publishing Parquet outputs.
#include <algorithm>

#include "base/path.hpp"
#include "base/system.hpp"
#include "store/parquet_store.hpp"
#include "store/row_groups.hpp"

namespace quern {
namespace {

// A table in memory saves its readers a fixed cost, which is not worth much memory.
constexpr std::int64_t most_rows_kept = 10'000;

// Below this, a file's cost is mostly fixed.
constexpr std::int64_t small_file_bytes = 4 << 20;

constexpr std::size_t files_per_flush = 48;

// Merging a folder's small files once there are this many bounds both their number and the work per increment.
constexpr std::size_t most_small_files = 8;

constexpr std::int64_t frugal_group_rows = 8192;

// DuckDB ends each such message with the same advice.
bool is_out_of_memory(const Error& error) {
  return error.problem.message.find("Increasing the memory limit") != std::string::npos;
}

}  // namespace

class ParquetStore::StagedFiles final : public Staged {
 public:
  StagedFiles(ParquetStore& store, Connection& connection, NodeId id)
      : store_(store), connection_(connection), id_(id), path_(store.staging_path(id)) {}

  ~StagedFiles() override {
    if (published_) return;
    attempt([&] { remove_tree(path_); });
    if (in_memory) attempt([&] { connection_.execute("drop table " + quote(store_.node(id_).relation)); });
  }

  const std::string& path() const { return path_; }

  // Once the files are all there.
  void seal() {
    output_.emplace(path_);
    if (output_->bytes() > small_file_bytes) output_->start_flush();  // The disk can work while the tests run.
    if (store_.node(id_).keeps_history()) output_->name_by_content();
    version_ = output_->version(restored).value();
  }

  std::string relation() override {
    return in_memory ? quote(store_.node(id_).relation)
                     : fmt("({})", select_from_parquet(output_->pattern(), restored));
  }

  void pose(const std::function<void()>& work) override {
    in_memory ? work() : store_.pose(connection_, id_, relation(), work);
  }

  Hash version() const override { return version_; }

  RowCount publish(Record record) override {
    const Node& node = store_.node(id_);
    const std::string place = store_.output_path(id_);
    record.restored = restored;
    record.rows = rows;
    output_->write_record(record, store_.context_.secrets.scrub(trim(node.sql())));
    store_.ensure_folder(std::string(parent_path(place)));
    if (can_wait() && store_.can_hold(id_)) {
      store_.exposed_[id_] = in_memory;
      store_.hold({id_, path_, std::move(record)}, output_->bytes());
      published_ = true;
      return rows;
    }
    output_->flush();
    move_into_place(path_, place);
    published_ = true;
    if (node.keeps_history()) File(std::string(parent_path(place))).flush();
    store_.remove_superseded(id_);
    store_.note_published(id_, record);
    store_.exposed_[id_] = in_memory;
    return rows;
  }

  std::int64_t rows = 0;
  std::vector<RestoredType> restored;
  bool in_memory = false;  // Also as a table under the node's name, which nothing reads until it is published.

 private:
  // Whether the run can go on before the file is in place: its readers have the table, or it has none.
  bool can_wait() const {
    const Node& node = store_.node(id_);
    const bool is_unread = store_.graph()[id_].children.empty() && !node.has_hooks();
    return in_memory || (is_unread && output_->is_one_file() && output_->bytes() <= small_file_bytes);
  }

  ParquetStore& store_;
  Connection& connection_;
  NodeId id_;
  std::string path_;
  std::optional<ParquetOutput> output_;
  Hash version_;
  bool published_ = false;
};

class ParquetStore::StagedView final : public Staged {
 public:
  StagedView(ParquetStore& store, Connection& connection, NodeId id, std::string select)
      : store_(store), connection_(connection), id_(id), select_(std::move(select)) {}

  std::string relation() override { return fmt("(\n{}\n)", select_); }
  void pose(const std::function<void()>& work) override { store_.pose(connection_, id_, relation(), work); }
  Hash version() const override { return {}; }

  RowCount publish(Record record) override {
    store_.remove_superseded(id_);
    store_.context_.cache.put(store_.view_key(id_).then("select"),
                              store_.context_.secrets.are_in(select_) ? "" : select_);
    store_.note_published(id_, record);
    store_.exposed_[id_] = false;
    return std::nullopt;
  }

 private:
  ParquetStore& store_;
  Connection& connection_;
  NodeId id_;
  std::string select_;
};

// Names live only in this process, where the node's readers are waiting for it.
void ParquetStore::pose(Connection& connection, NodeId id, const std::string& relation,
                        const std::function<void()>& work) {
  const Name& name = node(id).relation;
  ensure_schema(connection, name.schema);
  exposed_[id] = false;
  connection.execute(fmt("create or replace view {} as from {}", quote(name), relation));
  work();
  connection.drop({name, Relation::Kind::view});
}

void ParquetStore::ensure_folder(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  if (folders_.contains(folder)) return;
  make_dirs(folder);
  folders_.insert(folder);
}

bool ParquetStore::can_hold(NodeId id) {
  const Stored& before = find(id);
  return !graph()[id].read_by_path && !has_rejected_ && (!before.exists || before.path == output_path(id));
}

void ParquetStore::hold(Held held, std::int64_t bytes) {
  stored_[held.id] =
      Stored{.exists = true, .is_table = true, .record = held.record, .bytes = bytes, .path = output_path(held.id)};
  std::unique_lock lock(mutex_);
  held_.push_back(std::move(held));
  ++ever_held_;
  if (held_.size() != files_per_flush) return;
  lock.unlock();
  attempt([&] { release_held(); });  // A failure is the run's, not this model's, and the next call reports it.
}

void ParquetStore::release_held() {
  const std::scoped_lock releasing(release_mutex_);
  std::vector<Held> group;
  {
    const std::scoped_lock lock(mutex_);
    group.swap(held_);
  }
  try {
    if (release_failure_) throw Error(*release_failure_);
    for (const Held& held : group) system::start_flush(File(held.path).descriptor());
    for (const Held& held : group) File(held.path).flush();
    for (const Held& held : group) {
      move_into_place(held.path, output_path(held.id));
      context_.cache.put(ParquetOutput(output_path(held.id)).record_key(), held.record);
    }
  } catch (const Error& error) {
    release_failure_ = error.problem;
    for (const Held& held : group) attempt([&] { remove_tree(held.path); });
    throw;
  }
  ever_released_ += group.size();
}

std::string ParquetStore::staging_path(NodeId id) {
  const std::string folder = work_dirs_[node(id).keeps_history() ? 1 : 0] + "/stage";
  ensure_folder(folder);
  return fmt("{}/{}", folder, ++staged_count_);
}

ParquetWriter ParquetStore::writer(Connection& connection, NodeId id, std::string source,
                                   const std::vector<Column>& columns) const {
  return {connection, std::move(source), columns, graph().project.writer_options(node(id))};
}

std::unique_ptr<ParquetStore::StagedFiles> ParquetStore::write(Connection& connection, NodeId id,
                                                               ParquetWriter writer) {
  const Node& model = node(id);
  auto staged = std::make_unique<StagedFiles>(*this, connection, id);
  const std::string& path = staged->path();
  staged->restored = writer.restored();
  staged->rows = !model.partition.empty() ? writer.write_partitions(path, model.partition)
                 : model.keeps_history()  ? writer.write_pieces(path)
                                          : writer.write_file(path);
  const std::string spare_folder =
      model.partition.empty() ? path : join_path(path, ParquetWriter::null_partition(model.partition));
  if (model.keeps_history()) {
    writer.write_no_rows(join_path(spare_folder, ParquetOutput::head_name));
  } else if (!model.partition.empty() && staged->rows == 0) {
    writer.write_no_rows(spare_folder + "/data.parquet");
  }
  return staged;
}

std::unique_ptr<ParquetStore::StagedFiles> ParquetStore::write_through_memory(Connection& connection, NodeId id,
                                                                              const std::string& select) {
  const Node& model = node(id);
  const std::string table = quote(model.relation);
  ensure_schema(connection, model.relation.schema);
  const auto rows = connection.create_table(model.relation, select, {});
  const bool stays = rows <= most_rows_kept && model.partition.empty();
  std::unique_ptr<StagedFiles> staged;
  try {
    ParquetWriter from_table = writer(connection, id, table, connection.describe("from " + table));
    if (stays) from_table.expect_plain();
    staged = write(connection, id, std::move(from_table));
  } catch (const Error&) {
    attempt([&] { connection.execute("drop table " + table); });
    throw;
  }
  staged->in_memory = stays;
  if (!stays) connection.execute("drop table " + table);
  return staged;
}

std::unique_ptr<ParquetStore::StagedFiles> ParquetStore::write_directly(Connection& connection, NodeId id,
                                                                        const std::string& select, bool small) {
  const auto columns = connection.describe(select);
  require_distinct_names(columns);
  const auto write_in_groups = [&](std::optional<std::int64_t> rows) {
    ParquetWriter direct = writer(connection, id, fmt("(\n{}\n)", select), columns);
    if (rows) direct.prefer_groups_of(*rows);
    return write(connection, id, std::move(direct));
  };
  try {
    return write_in_groups(small ? std::nullopt : rows_per_group(*this, connection, id, columns));
  } catch (const Error& error) {
    if (!is_out_of_memory(error) || graph().project.writer_options(node(id)).contains("row_group_size")) throw;
  }
  // Groups cannot spill, and a model's rows can be far longer than its inputs'.
  return write_in_groups(frugal_group_rows);
}

std::unique_ptr<Staged> ParquetStore::stage_table(Connection& connection, NodeId id, const std::string& select,
                                                  bool small) {
  const Node& model = node(id);
  const Vertex& vertex = graph()[id];
  // A table in memory serves its readers, and spares the SELECT's own files from being sniffed twice.
  const bool is_of_use = !vertex.children.empty() || !vertex.needs.files.empty() || !vertex.needs.urls.empty();
  // A pre-hook may have made a view of the old file under the name, and a post-hook could change the table.
  const bool is_safe = keeps_tables_ && !model.keeps_history() && !model.has_hooks() && !exposed_[id];
  auto staged = small && is_of_use && is_safe ? write_through_memory(connection, id, select)
                                              : write_directly(connection, id, select, small);
  staged->seal();
  return staged;
}

std::unique_ptr<Staged> ParquetStore::stage_view(Connection& connection, NodeId id, const std::string& select) {
  require_distinct_names(connection.describe(select));
  // Some SELECTs cannot be views, such as a PIVOT whose columns come from the data.
  connection.execute("create or replace temp view _quern_trial as\n" + select);
  connection.execute("drop view temp._quern_trial");
  return std::make_unique<StagedView>(*this, connection, id, select);
}

std::unique_ptr<Staged> ParquetStore::stage_rows(Connection& connection, NodeId id, const std::vector<Column>& columns,
                                                 const RowFeed& feed) {
  const Name spare = spare_name(id);
  connection.load(spare, columns, feed);
  auto staged = stage_table(connection, id, "from " + quote(spare), false);
  connection.execute("drop table " + quote(spare));
  return staged;
}

Strings ParquetStore::files_to_rewrite(Connection& connection, NodeId id, const ParquetOutput& table,
                                       const Change& change) {
  std::set<std::string> chosen;
  if (const std::string doomed = change.doomed(*config_.dialect); !doomed.empty()) {
    const std::string rows =
        select_from_parquet(table.pattern(), find(id).record.value_or(Record()).restored, ", filename = '_quern_file'");
    for (const auto& row :
         connection.fetch(fmt("select distinct _quern_file from ({}) as t where {}", rows, doomed)).rows) {
      const auto file =
          std::ranges::find_if(table.files(), [&](const std::string& name) { return row[0]->ends_with("/" + name); });
      if (file == table.files().end()) throw Error(fmt("{} changed during the build", table.path()));
      chosen.insert(*file);
    }
  }
  const std::string& column = node(id).partition;
  std::map<std::string_view, Strings> small_by_folder;
  for (const auto& file : table.files()) {
    const auto folder = parent_path(file);
    if (column.empty() ? !folder.empty() : !same_name(folder.substr(0, folder.find('=')), column)) chosen.insert(file);
    if (stamp_of(join_path(table.path(), file)).value().size < small_file_bytes)
      small_by_folder[folder].push_back(file);
  }
  for (const auto& [folder, files] : small_by_folder) {
    if (files.size() > most_small_files) chosen.insert(files.begin(), files.end());
  }
  if (const auto head = table.head()) chosen.insert(*head);
  return {chosen.begin(), chosen.end()};
}

std::unique_ptr<Staged> ParquetStore::stage_change(Connection& connection, NodeId id, const Change& change) {
  const ParquetOutput table(output_path(id));
  const Strings rewritten = table.head() ? files_to_rewrite(connection, id, table, change) : table.files();
  const std::string old_rows =
      select_from_parquet(file_list(table.path(), rewritten), find(id).record.value_or(Record()).restored);
  const std::string select = change.outcome(*config_.dialect, fmt("({})", old_rows));
  auto staged = write(connection, id, writer(connection, id, fmt("({})", select), connection.describe(select)));
  for (const auto& file : table.files()) {
    if (std::ranges::binary_search(rewritten, file)) continue;
    const std::string link = join_path(staged->path(), file);
    if (!node(id).partition.empty()) make_dirs(std::string(parent_path(link)));
    link_or_copy(join_path(table.path(), file), link);
  }
  staged->seal();
  return staged;
}

void ParquetStore::amend(Connection& /*connection*/, NodeId id, const Record& record) {
  release_held();
  const ParquetOutput output(node(id).is_view() ? "" : output_path(id));
  if (const auto head = output.head()) {
    const std::string draft = staging_path(id);
    File(draft, File::Mode::create).write(0, read_file(join_path(output.path(), *head)));
    const ParquetOutput copy(draft);
    copy.write_record(record, {});
    copy.flush();
    move_into_place(draft, join_path(output.path(), *head));
  } else {
    // Only the state changes for a table, and that is one byte, so no reader can see a torn footer.
    output.write_record(record, {});
  }
  output.flush();
  note_published(id, record);
}

void ParquetStore::keep_rejected(Connection& connection, NodeId id, const std::string& relation) {
  const std::string draft = staging_path(id);
  writer(connection, id, fmt("(from {})", relation), connection.describe("from " + relation)).write_file(draft);
  make_dirs(work_dirs_[0] + "/rejected");
  move_into_place(draft, rejected_path(id));
}

}  // namespace quern
