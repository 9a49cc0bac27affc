// One session with an engine. It belongs to one thread at a time; only `interrupt` may be called from another.
//
// Every failure is an Error, made by statement_error() where the engine gives a position. After one, no transaction
// is left open.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/text.hpp"
#include "engine/dialect.hpp"
#include "quern/rows.hpp"

namespace quern {

// Empty where the engine gives no count.
using RowCount = std::optional<std::int64_t>;

// Calls the handler once for each row of a table that is to be loaded: in order, but not always on the same thread.
using RowFeed = std::function<void(const RowHandler&)>;

struct Relation {
  enum class Kind { table, view, other };

  Name name;
  Kind kind = Kind::table;
  std::string identity;  // What Dialect::identity gives.
};

struct Reading {
  std::vector<Parameter> parameters;
  bool nested_as_json = true;
  ColumnsHandler on_columns;  // Either handler may be empty, and may throw.
  RowHandler on_row;
};

// What one model's statements run under.
struct Surroundings {
  std::string timezone;                    // Empty for the engine's own.
  std::map<std::string, std::string> env;  // Defaults for getenv().
  bool optimises = true;
  bool operator==(const Surroundings&) const = default;
};

// Putting a new table or view in place of whatever has the name.
struct Install {
  enum class Source {
    view,    // `select` defines it.
    select,  // `select` fills it, by way of `spare` if the engine cannot do so in place.
    staged,  // `spare` is a complete table, to be renamed.
  };

  Name target;
  std::optional<Relation::Kind> replaces;
  Source source = Source::select;
  std::string select;
  Name spare;  // In the target's schema. Any name that starts with this one is free too, and is swept up after a crash.
  Strings partition_by;
  Strings bookkeeping;  // Statements to run afterwards: in the same transaction, if DDL is transactional.

  // For an engine whose views are bound to what they read. A view that does not fit the new relation refuses the
  // install, unless `put_off` gives a statement to run with it. That view then reads the old relation, now a spare.
  std::function<std::optional<std::string>(const Name& view)> put_off;
};

// Deleting some of a table's rows and adding others.
struct Change {
  struct Key {
    std::string column;
    bool nullable = true;  // False if the batch has no NULL here, so that plain equality will do.
  };

  Name target;
  std::string batch;  // From Connection::scratch(), with the target's columns and types.
  Strings columns;
  // A row is deleted if it matches one of the batch's on all of the `keys`, and satisfies the `condition`, which names
  // its columns as `t."x"`. Either can be left out; with neither, nothing is deleted.
  std::vector<Key> keys;
  std::string condition;
  Strings bookkeeping;  // As for Install, if DML is transactional.

  // True for a row of the target, aliased `t`, that is to be deleted. Empty if none is.
  std::string doomed(const Dialect& dialect) const;
  // A SELECT of what `relation`, standing for the target, would hold afterwards.
  std::string outcome(const Dialect& dialect, std::string_view relation) const;
  // True where rows aliased `t` and `b` have the same keys.
  std::string same_keys(const Dialect& dialect) const;
  // `"a", "b"`
  std::string key_list() const;
  // The statement that adds the batch's rows.
  std::string insertion() const;
  // A DELETE if one is needed, the insertion and the bookkeeping.
  Strings statements(const Dialect& dialect) const;
};

struct Scratch {
  std::string relation;  // To put after FROM, any number of times in one query.
  std::int64_t rows = 0;
};

// A URL, or all that a remote glob matches.
struct RemoteContent {
  std::optional<std::string> version;  // Empty if nothing reliably identifies it.
  std::optional<std::int64_t> bytes;
};

class Connection {
 public:
  explicit Connection(const Dialect& dialect) : dialect_(dialect) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  const Dialect& dialect() const { return dialect_; }

  // Runs one statement and streams its rows. Returns the number read, or else changed.
  virtual RowCount read(const std::string& sql, const Reading& reading) = 0;
  virtual RowCount execute(const std::string& sql) { return read(sql, {}); }
  Table fetch(const std::string& sql);
  std::optional<std::string> fetch_value(const std::string& sql);

  // For a statement so plain that planning it well would take longer than running it.
  virtual RowCount execute_plain(const std::string& sql) { return execute(sql); }

  // A statement of the user's, such as a hook. It runs outside any transaction, and may hold several.
  virtual void execute_script(const std::string& sql) { execute(sql); }

  // All of the statements take effect, or none.
  virtual void transact(const Strings& statements);

  // Runs the statements and then `work`, in a transaction that is rolled back.
  void rehearse(const Strings& statements, const std::function<void()>& work);

  // Binds a SELECT without running it.
  virtual std::vector<Column> describe(const std::string& select) = 0;

  virtual void interrupt() = 0;
  virtual void enter(const Surroundings& surroundings) = 0;

  // Every relation in the schemas, in one look. A schema that does not exist has none.
  virtual std::vector<Relation> relations(const Strings& schemas) = 0;

  // Does nothing, and needs no privilege, if the schema is there.
  virtual void create_schema(const std::string& schema);

  // The engine's own functions whose result depends on their arguments alone, in lower case.
  virtual Strings pure_functions();

  // Both refuse columns that share a name. `load` takes "true" and "false" for booleans, and ISO dates.
  virtual std::int64_t create_table(const Name& name, const std::string& select, const Strings& partition_by) = 0;
  virtual void load(const Name& name, const std::vector<Column>& columns, const RowFeed& feed) = 0;

  // Holds a SELECT's rows for this connection's next few statements. `name` is free to use, as Install::spare is.
  virtual Scratch scratch(const Name& name, const std::string& select) = 0;
  virtual void drop_scratch(const Scratch& scratch) { execute("drop table " + scratch.relation); }

  // Readers see the old relation or the new, and on failure the old one stays. Views that read it and grants on it go
  // on working, or this fails and names them. A view is checked before it replaces anything. Nothing cascades.
  virtual RowCount install(const Install& install) = 0;

  // Change::outcome, made ready to be read in linear time.
  virtual std::string outcome(const Change& change, std::string_view relation) {
    return change.outcome(dialect_, relation);
  }

  // Readers see all of the change or none.
  virtual void apply(const Change& change) { transact(change.statements(dialect_)); }

  virtual void drop(const Relation& relation);

  // Where a publish cannot share a transaction with its record: a value that differs once an Install from `spare`, or
  // a Change, has reached `target`. Recovery compares it with the one noted beforehand.
  virtual std::string landing_mark(const Name& /*target*/, const Name& /*spare*/) { return {}; }

  // Makes all that was published durable and visible, for an engine that commits several publishes together.
  virtual void flush() {}

  // True if the engine has a quicker proof than grouping that no value of the column repeats. False proves nothing.
  virtual bool proves_unique(const std::string& /*relation*/, const Column& /*column*/) { return false; }

  // Throws if the server fails to answer.
  virtual RemoteContent examine_remote(const std::string& /*url*/) { return {}; }

 protected:
  // Runs `work` between BEGIN and COMMIT, and rolls back if it throws.
  void in_transaction(const std::function<void()>& work);

 private:
  const Dialect& dialect_;
};

std::string drop_statement(const Relation& relation);

// Throws if two columns have the same name, whatever its case.
void require_distinct_names(const std::vector<Column>& columns);

// `"a" integer, "b" text`
std::string column_definitions(const std::vector<Column>& columns);

}  // namespace quern
