// A connection to Postgres.
#pragma once

#include <mutex>

#include "engine/engine.hpp"
#include "engine/postgres/address.hpp"
#include "engine/postgres/result.hpp"

namespace quern::postgres {

// What an engine's connections have in common.
struct Shared {
  Address address;
  bool read_only = false;
  Patience patience;

  std::mutex mutex;
  std::string lock_check;  // A statement that divides by zero once the writer's lock is lost.
};

class PostgresConnection final : public Connection {
 public:
  explicit PostgresConnection(Shared& shared);
  ~PostgresConnection() override;

  // In connection.cpp.
  RowCount read(const std::string& sql, const Reading& reading) override;
  void execute_script(const std::string& sql) override;
  std::vector<Column> describe(const std::string& select) override;
  void interrupt() override;
  void enter(const Surroundings& surroundings) override;
  std::vector<Relation> relations(const Strings& schemas) override;
  void create_schema(const std::string& schema) override;
  Strings pure_functions() override;

  // Sends the statements together, and throws the first failure. The transaction that it was in is left aborted.
  std::vector<Result> pipeline(const Strings& statements);
  void roll_back() noexcept;
  std::string whereabouts() const;

  // In publish.cpp.
  void transact(const Strings& statements) override;
  std::int64_t create_table(const Name& name, const std::string& select, const Strings& partition_by) override;
  void load(const Name& name, const std::vector<Column>& columns, const RowFeed& feed) override;
  Scratch scratch(const Name& name, const std::string& select) override;
  void apply(const Change& change) override;
  RowCount install(const Install& install) override;
  void drop(const Relation& relation) override;
  void flush() override;

 private:
  PGconn* link() const { return link_.get(); }
  Result next_result();
  RowCount stream(const std::string& sql, const Reading& reading);
  std::vector<Result> run(const Strings& statements);
  std::string lock_check();

  std::int64_t create(std::string_view what, const std::string& relation, const std::string& select);
  Strings committing(const Strings& statements);
  Change quickest_form(const Change& change);
  RowCount install_new(const Install& install);
  bool redefine_view(const Install& install);
  void swap_in(const Install& install);
  void when_readers_allow(const Name& name, const std::function<void(const Strings& opening)>& work);

  Shared& shared_;
  Link link_;
  std::mutex cancel_mutex_;
  Owned<PGcancelConn, PQcancelFinish> cancel_;
  std::string timezone_;
  std::string own_timezone_;
  std::map<std::string, std::string> type_names_;  // By the call to format_type.
  std::optional<Name> free_name_;                  // Known once something was installed.
  bool unsynced_ = false;
};

}  // namespace quern::postgres
