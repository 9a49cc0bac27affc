// Writing Iceberg tables and views. No transaction spans two writes, so each publish is a single statement.
#include <algorithm>
#include <regex>

#include "engine/trino/connection.hpp"
#include "engine/trino/result.hpp"

namespace quern::trino {
namespace {

constexpr std::size_t load_bytes = 800UL * 1000;  // By default a statement may have a million characters.
constexpr int files_worth_compacting = 40;

// What to store a column as, where Iceberg lacks its type.
std::string stored_type(const Column& column) {
  const std::string& type = column.type;
  if (type == "tinyint" || type == "smallint") return "integer";
  if (type == "unknown" || type.starts_with("char(")) return "varchar";
  static const std::regex finer_than_microseconds(R"(\btime(stamp)?\(([7-9]|1\d)\))");
  if (std::regex_search(type, finer_than_microseconds)) {
    throw Error(fmt("column \"{}\" is {}, which Iceberg would round to microseconds", column.name, type),
                "cast it to a precision of 6");
  }
  return type;
}

std::string_view word_for(Relation::Kind kind) { return kind == Relation::Kind::view ? "view" : "table"; }

// Rows travel as one JSON literal, which Trino plans far more quickly than a long VALUES.
std::string selection_from_json(const std::vector<Column>& columns, const std::string& literal) {
  Strings values;
  for (const Column& column : columns) {
    const bool is_time = column.type.starts_with("timestamp");
    const std::string cell = fmt("cells[{}]", values.size() + 1);
    values.push_back(fmt("cast({} as {}) as {}", is_time ? fmt(R"(regexp_replace({}, '(?<=\d)T', ' '))", cell) : cell,
                         column.type, quote_name(column.name)));
  }
  return fmt("select {} from unnest(cast(json_parse({}) as array(array(varchar)))) as t(cells)", join(values, ", "),
             literal);
}

// Beside the batch's rows, the source has a row for each key to delete, or a single one if only a condition decides.
// So no row of the target matches twice, however often a key repeats in the batch.
std::string merge_statement(const Change& change, const Dialect& dialect) {
  const std::string columns = join(change.columns, ", ", quote_name);
  const auto key_or_null = [&](const std::string& column) {
    return std::ranges::count(change.keys, column, &Change::Key::column) > 0 ? quote_name(column) : "null";
  };
  const std::string source =
      fmt("select false as _quern_deletes, {} from {} union all select distinct true, {}{}", columns, change.batch,
          join(change.columns, ", ", key_or_null), change.keys.empty() ? "" : " from " + change.batch);
  // Only an equality with something of the target's enters the join's hash. Without it, each row would be tried against
  // all the new rows that share its key.
  const std::string eligible = change.condition.empty()
                                   ? fmt("cardinality(array[t.{}]) = 1", quote_name(change.keys[0].column))
                                   : change.condition;
  Strings matches{fmt("b._quern_deletes = if({}, true)", eligible)};
  if (!change.keys.empty()) matches.push_back(change.same_keys(dialect));
  if (!change.condition.empty()) matches.push_back(change.condition);  // So that the scan can skip files.
  return fmt(
      "merge into {} as t using ({}) as b on {} when matched then delete "
      "when not matched and not b._quern_deletes then insert ({}) values ({})",
      quote(change.target), source, join(matches, " and "), columns,
      join(change.columns, ", ", [](const std::string& column) { return "b." + quote_name(column); }));
}

}  // namespace

// A statement that was given up may yet commit. Then the record must stay pending until the next writer has made sure
// that it has ended.
RowCount TrinoConnection::publish(const std::string& statement) {
  try {
    return execute(statement);
  } catch (const QueryError&) {
    throw;
  } catch (const Error& error) {
    doubt_ = error;
    if (lease_ != nullptr) lease_->leave_in_doubt();
    throw;
  }
}

// What follows CREATE TABLE.
std::string TrinoConnection::table_definition(const Name& name, const std::string& select,
                                              const Strings& partition_by) {
  const auto columns = describe(select);
  require_distinct_names(columns);
  const std::string names = join(columns, ", ", [](const Column& column) { return quote_name(column.name); });
  const auto converted = [](const Column& column) {
    const std::string type = stored_type(column);
    return type == column.type ? quote_name(column.name) : fmt("cast({} as {})", quote_name(column.name), type);
  };
  const std::string values = join(columns, ", ", converted);
  const std::string layout =
      partition_by.empty() ? "" : fmt(" with (partitioning = array[{}])", join(partition_by, ", ", dialect().literal));
  return fmt("{} ({}){} as\n{}", in_catalog(name), names, layout,
             values == names ? select : fmt("select {} from (\n{}\n) as t({})", values, select, names));
}

std::int64_t TrinoConnection::create_table(const Name& name, const std::string& select, const Strings& partition_by) {
  return execute("create table " + table_definition(name, select, partition_by)).value_or(0);
}

void TrinoConnection::load(const Name& name, const std::vector<Column>& columns, const RowFeed& feed) {
  require_distinct_names(columns);
  const auto definition = [](const Column& column) { return quote_name(column.name) + " " + stored_type(column); };
  execute(fmt("create table {} ({})", in_catalog(name), join(columns, ", ", definition)));
  std::string rows;
  std::size_t quotes = 0;  // Each is doubled in the literal.
  const auto send = [&] {
    if (rows.empty()) return;
    execute(fmt("insert into {} {}", in_catalog(name), selection_from_json(columns, dialect().literal(rows + "]"))));
    rows.clear();
    quotes = 0;
  };
  feed([&](std::span<const Cell> row) {
    const std::string cells = join(row, ",", [](const Cell& cell) { return cell ? dump_json(*cell) : "null"; });
    quotes += std::ranges::count(cells, '\'');
    rows += fmt("{}[{}]", rows.empty() ? "[" : ",", cells);
    if (rows.size() + quotes >= load_bytes) send();
  });
  send();
}

Scratch TrinoConnection::scratch(const Name& name, const std::string& select) {
  return {in_catalog(name), create_table(name, select, {})};
}

// Only a table can replace a table in one step, and only a view a view. Otherwise the name is free for a moment.
// Not every catalog can rename a view to where a table was, so a view is made in place.
void TrinoConnection::swap_in(const Install& install) {
  const auto rename = [&](Relation::Kind what, const Name& from, const Name& to) {
    return fmt("alter {} {} rename to {}", word_for(what), in_catalog(from), in_catalog(to));
  };
  const std::string take_name = install.source == Install::Source::view
                                    ? fmt("create view {} as\n{}", in_catalog(install.target), install.select)
                                    : rename(Relation::Kind::table, install.spare, install.target);
  if (!install.replaces) return void(publish(take_name));
  const Relation old{{install.spare.schema, install.spare.name + "_old"}, *install.replaces};
  try {
    publish(rename(old.kind, install.target, old.name));
    publish(take_name);
  } catch (const Error&) {
    attempt([&] { publish(rename(old.kind, old.name, install.target)); });
    attempt([&] { drop({install.spare}); });
    throw;
  }
  attempt([&] { drop(old); });  // Or the next run sweeps it up.
}

RowCount TrinoConnection::install(const Install& install) {
  // Trino would create it, and then take the name for one of another table's metadata tables.
  if (install.target.name.find('$') != std::string::npos) {
    throw Error(fmt("\"{}\" cannot be an Iceberg table's name, as it has a $", install.target.name), "rename the file");
  }
  // Trino would fold it, and Quern, for which case is ASCII's, would not know the table again.
  if (const std::string name = lower(quote(install.target));
      !std::ranges::all_of(name, is_ascii) && fetch_value(fmt("select lower({})", dialect().literal(name))) != name) {
    throw Error(fmt("Trino cannot keep the capitals in {}", quote(install.target)), "rename it in lower case");
  }
  const auto kind = install.source == Install::Source::view ? Relation::Kind::view : Relation::Kind::table;
  const bool in_place = install.replaces.value_or(kind) == kind;
  RowCount rows;
  if (kind == Relation::Kind::view && !in_place) {
    require_distinct_names(describe(install.select));
    swap_in(install);
  } else if (install.source != Install::Source::staged) {
    const Name& name = in_place ? install.target : install.spare;
    const std::string_view create = in_place && install.replaces ? "create or replace" : "create";
    rows = publish(kind == Relation::Kind::view
                       ? fmt("{} view {} as\n{}", create, in_catalog(name), install.select)
                       : fmt("{} table {}", create, table_definition(name, install.select, install.partition_by)));
    if (!in_place) swap_in(install);
  } else if (install.replaces == kind) {
    // A rename cannot replace, so the price of leaving no gap is a copy.
    const std::string staged = "select * from " + in_catalog(install.spare);
    rows = publish("create or replace table " + table_definition(install.target, staged, install.partition_by));
    attempt([&] { drop({install.spare}); });
  } else {
    swap_in(install);
  }
  transact(install.bookkeeping);
  return rows;
}

void TrinoConnection::apply(const Change& change) {
  const bool only_adds = change.keys.empty() && change.condition.empty();
  publish(only_adds ? change.insertion() : merge_statement(change, dialect()));
  transact(change.bookkeeping);
}

// The current snapshot's id, or nothing if there is no such table.
std::string TrinoConnection::landing_mark(const Name& target, const Name& /*spare*/) {
  try {
    const std::string refs = in_catalog({target.schema, target.name + "$refs"});
    return fetch_value(fmt("select snapshot_id from {} where name = 'main'", refs)).value_or("");
  } catch (const QueryError& error) {
    if (error.name != "TABLE_NOT_FOUND") throw;
    return {};
  }
}

void TrinoConnection::compact(const Name& table) {
  const auto files = fetch_value("select count(*) from " + in_catalog({table.schema, table.name + "$files"}));
  if (std::stoll(files.value()) < files_worth_compacting) return;
  // Unlike OPTIMIZE, this also leaves behind every file of deletions.
  transact({fmt("create or replace table {0} as select * from {0}", in_catalog(table))});
}

}  // namespace quern::trino
