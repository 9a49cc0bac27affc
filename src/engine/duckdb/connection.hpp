// A connection to the embedded DuckDB.
#pragma once

#include "engine/connection.hpp"
#include "engine/duckdb/getenv.hpp"
#include "engine/duckdb/result.hpp"

namespace quern::duckdb {

class DuckConnection final : public Connection {
 public:
  DuckConnection(duckdb_database database, Getenv& getenv);

  duckdb_connection handle() const { return connection_.get(); }

  RowCount read(const std::string& sql, const Reading& reading) override;
  RowCount execute(const std::string& sql) override;
  RowCount execute_plain(const std::string& sql) override;
  std::vector<Column> describe(const std::string& select) override;
  void interrupt() override { duckdb_interrupt(handle()); }
  void enter(const Surroundings& surroundings) override;
  std::vector<Relation> relations(const Strings& schemas) override;
  std::int64_t create_table(const Name& name, const std::string& select, const Strings& partition_by) override;
  void load(const Name& name, const std::vector<Column>& columns, const RowFeed& feed) override;
  Scratch scratch(const Name& name, const std::string& select) override;
  RowCount install(const Install& install) override;
  void apply(const Change& change) override;
  bool proves_unique(const std::string& relation, const Column& column) override;
  RemoteContent examine_remote(const std::string& url) override;

 private:
  struct Remote {
    RemoteContent content;
    std::int64_t age = 1;  // Seconds since the latest date that the version may rely on.
    bool is_tagged = false;
  };

  Remote ask_about(const std::string& url);
  Error failure(Result& result, std::string_view sql) const;
  Result run(const Prepared& statement, const std::vector<Parameter>& parameters, std::string_view sql,
             bool streaming) const;
  Prepared prepare(const std::string& sql);
  RowCount create(std::string_view what, const std::string& relation, const std::string& select);

  Handle<duckdb_connection, duckdb_disconnect> connection_;
  duckdb_database database_;
  std::unique_ptr<DuckConnection> unoptimised_;
  Getenv& getenv_;
  Surroundings surroundings_;
  std::string own_timezone_;
  std::pair<std::string, std::vector<Column>> just_made_;  // A SELECT of the last statement's new table, described.
};

}  // namespace quern::duckdb
