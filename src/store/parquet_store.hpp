// Outputs as Parquet under the build and history folders, computed by the embedded DuckDB.
//
// Content is written to a staging folder on the same file system, flushed, and renamed into place. Inside DuckDB a
// model is a view of its files, made when something first reads it; a small one stays in memory as a table instead.
// Nothing waits for such a file, or for a small one with no readers, so these are flushed in groups, at a fraction of
// the cost of each alone.
#pragma once

#include <atomic>
#include <set>

#include "base/lock.hpp"
#include "store/parquet_output.hpp"
#include "store/parquet_writer.hpp"
#include "store/store.hpp"

namespace quern {

class ParquetStore final : public Store {
 public:
  explicit ParquetStore(const StoreContext& context);
  ~ParquetStore() override;

  Engine& engine() override { return embedded(); }
  std::string engine_version() override;
  std::string engine_timezone() override;
  bool is_pure(const std::string& function) override;

  const Stored& find(NodeId id) override;
  void expose(Connection& connection, NodeId id) override;
  bool is_exposed(NodeId id) override { return exposed_[id]; }

  std::unique_ptr<Staged> stage_table(Connection& connection, NodeId id, const std::string& select,
                                      bool small) override;
  std::unique_ptr<Staged> stage_view(Connection& connection, NodeId id, const std::string& select) override;
  std::unique_ptr<Staged> stage_change(Connection& connection, NodeId id, const Change& change) override;
  std::unique_ptr<Staged> stage_rows(Connection& connection, NodeId id, const std::vector<Column>& columns,
                                     const RowFeed& feed) override;

  void amend(Connection& connection, NodeId id, const Record& record) override;
  void carry_over(Connection& connection, NodeId id) override;
  void keep_rejected(Connection& connection, NodeId id, const std::string& relation) override;
  void expose_rejected(Connection& connection, NodeId id) override;
  Name spare_name(NodeId id) const override { return {"main", Store::spare_name(id).name}; }

  std::vector<Orphan> orphans() override;
  void drop_orphans() override;
  std::size_t ever_held() override { return ever_held_; }
  std::size_t ever_released() override { return ever_released_; }
  void release_held() override;
  void finish() override;

 private:
  class StagedFiles;
  class StagedView;

  // A file that is complete, and waits in the staging folder to be flushed and renamed.
  struct Held {
    NodeId id;
    std::string path;
    Record record;
  };

  std::string output_path(NodeId id) const { return config_.path(node(id).output); }
  Strings shapes_of(NodeId id) const;
  std::string rejected_path(NodeId id) const;
  std::string staging_path(NodeId id);
  Hash view_key(NodeId id) const;

  Problem refusal(NodeId id, std::string_view why, std::string hint) const;
  Stored examine(NodeId id);
  Stored examine(NodeId id, const std::string& path);
  bool was_named(NodeId id, const std::string& name) const;
  std::optional<std::string> former_history(NodeId id) const;

  void ensure_schema(Connection& connection, const std::string& schema);
  void pose(Connection& connection, NodeId id, const std::string& relation, const std::function<void()>& work);
  void ensure_folder(const std::string& folder);
  ParquetWriter writer(Connection& connection, NodeId id, std::string source, const std::vector<Column>& columns) const;
  std::unique_ptr<StagedFiles> write(Connection& connection, NodeId id, ParquetWriter writer);
  std::unique_ptr<StagedFiles> write_through_memory(Connection& connection, NodeId id, const std::string& select);
  std::unique_ptr<StagedFiles> write_directly(Connection& connection, NodeId id, const std::string& select, bool small);
  Strings files_to_rewrite(Connection& connection, NodeId id, const ParquetOutput& table, const Change& change);
  bool can_hold(NodeId id);
  void hold(Held held, std::int64_t bytes);
  void note_published(NodeId id, const Record& record);
  void remove_superseded(NodeId id);

  std::vector<std::unique_ptr<FileLock>> locks_;
  Strings work_dirs_;
  bool has_history_;
  bool has_rejected_;
  bool keeps_tables_;  // Whether a table in memory can stand in for its file.
  std::vector<std::optional<Stored>> stored_;
  std::vector<std::atomic<bool>> exposed_;
  std::atomic<std::uint64_t> staged_count_ = 0;

  std::mutex mutex_;
  std::set<std::string> schemas_{"main"};
  std::set<std::string> folders_;  // Made, and to be flushed at the end.
  std::vector<Held> held_;
  std::atomic<std::size_t> ever_held_ = 0;
  std::atomic<std::size_t> ever_released_ = 0;
  std::optional<Problem> release_failure_;
  std::mutex release_mutex_;
  std::mutex expose_mutex_;
};

// Deletes what Quern and duckdb.mk built under the build folder, and returns the outputs' paths.
Strings clean_build_dir(const Config& config, const Patience& patience);

}  // namespace quern
