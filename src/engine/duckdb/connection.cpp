#include "engine/duckdb/connection.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

#include "base/module.hpp"
#include "engine/dialects.hpp"
#include "engine/driver.hpp"
#include "engine/http/head.hpp"

namespace quern::duckdb {
namespace {

std::vector<Column> columns_of(const Prepared& statement) {
  std::vector<Column> columns;
  for (idx_t i = 0; i < duckdb_prepared_statement_column_count(statement.get()); ++i) {
    columns.push_back(to_column(take(duckdb_prepared_statement_column_name(statement.get(), i)),
                                Type(duckdb_prepared_statement_column_logical_type(statement.get(), i))));
  }
  return columns;
}

std::vector<Column> columns_of(Result& result) {
  std::vector<Column> columns;
  for (idx_t i = 0; i < duckdb_column_count(result.address()); ++i) {
    columns.push_back(
        to_column(duckdb_column_name(result.address(), i), Type(duckdb_column_logical_type(result.address(), i))));
  }
  return columns;
}

void bind(const Prepared& statement, const std::vector<Parameter>& parameters) {
  if (const auto wanted = duckdb_nparams(statement.get()); wanted != parameters.size()) {
    throw Error(fmt("the statement takes {}, and was given {}", counted(wanted, "parameter"), parameters.size()));
  }
  idx_t index = 0;
  for (const auto& [text, kind] : parameters) {
    ++index;
    if (!text) {
      duckdb_bind_null(statement.get(), index);
    } else if (kind == ValueKind::boolean) {
      duckdb_bind_boolean(statement.get(), index, *text == "true");
    } else if (kind == ValueKind::integer && text->size() <= 18) {
      duckdb_bind_int64(statement.get(), index, std::stoll(*text));
    } else if (kind == ValueKind::binary) {
      const std::string bytes = from_hex(*text);
      duckdb_bind_blob(statement.get(), index, bytes.data(), bytes.size());
    } else if (kind == ValueKind::real) {
      duckdb_bind_double(statement.get(), index, std::strtod(text->c_str(), nullptr));
    } else {
      duckdb_bind_varchar_length(statement.get(), index, text->data(), text->size());
    }
  }
}

RowCount rows_changed(Result& result) {
  const bool counts = duckdb_column_count(result.address()) == 1 && duckdb_row_count(result.address()) == 1 &&
                      std::string_view(duckdb_column_name(result.address(), 0)) == "Count";
  return counts ? RowCount(duckdb_value_int64(result.address(), 0, 0)) : std::nullopt;
}

// The same rows with every value as text, which the C API cannot otherwise give for a stream.
std::string as_text(const std::string& sql, std::vector<Column>& columns, bool nested_as_json) {
  Strings values;
  for (Column& column : columns) {
    if (column.kind == ValueKind::json && column.type != "JSON" && !nested_as_json) column.kind = ValueKind::text;
    const std::string value = fmt("#{}", values.size() + 1);
    values.push_back(is_streamable(column)              ? value
                     : column.kind == ValueKind::json   ? fmt("to_json({})", value)
                     : column.kind == ValueKind::binary ? fmt("lower(hex({}))", value)
                                                        : value + "::varchar");
  }
  return fmt("select {} from (\n{}\n)", join(values, ", "), sql);
}

// DuckDB quietly renames a second `id` to `id_1`.
bool may_be_renamed(const Column& column) {
  const auto stem_end = column.name.find_last_not_of("0123456789");
  return stem_end != std::string::npos && stem_end + 1 < column.name.size() && column.name[stem_end] == '_';
}

}  // namespace

DuckConnection::DuckConnection(duckdb_database database, Getenv& getenv)
    : Connection(duckdb_dialect()), database_(database), getenv_(getenv) {
  if (duckdb_connect(database, connection_.address()) != DuckDBSuccess) throw Error("cannot connect to DuckDB");
  execute("set errors_as_json = true");
}

// A commit that fails, as on a full disk, is undone, but the blocks of a table that it dropped stay marked for reuse.
// A checkpoint would store that, and the table would later be overwritten. Without one, the log has all that was done.
Error DuckConnection::failure(Result& result, std::string_view sql) const {
  Error error = to_error(duckdb_result_error(result.address()), sql);
  if (error.problem.message.starts_with("Failed to commit"))
    duckdb_query(handle(), "set checkpoint_threshold = '1000TB'; pragma disable_checkpoint_on_shutdown", nullptr);
  return error;
}

Result DuckConnection::run(const Prepared& statement, const std::vector<Parameter>& parameters, std::string_view sql,
                           bool streaming) const {
  bind(statement, parameters);
  Result result;
  const auto start = streaming ? duckdb_execute_prepared_streaming : duckdb_execute_prepared;
  if (start(statement.get(), result.address()) != DuckDBSuccess) throw failure(result, sql);
  return result;
}

// A PIVOT with no IN list is several statements to DuckDB, of which the last gives the rows.
Prepared DuckConnection::prepare(const std::string& sql) {
  Handle<duckdb_extracted_statements, duckdb_destroy_extracted> parts;
  const idx_t count = duckdb_extract_statements(handle(), sql.c_str(), parts.address());
  if (count == 0) throw to_error(duckdb_extract_statements_error(parts.get()), sql);
  for (idx_t i = 0;; ++i) {
    Prepared statement;
    if (duckdb_prepare_extracted_statement(handle(), parts.get(), i, statement.address()) != DuckDBSuccess) {
      throw to_error(duckdb_prepare_error(statement.get()), sql);
    }
    if (i + 1 == count) return statement;
    run(statement, {}, sql, false);
  }
}

RowCount DuckConnection::execute(const std::string& sql) {
  just_made_.first.clear();
  Result result;
  if (lower(sql).find("pivot") != std::string::npos) {
    result = run(prepare(sql), {}, sql, false);
  } else if (duckdb_query(handle(), sql.c_str(), result.address()) != DuckDBSuccess) {
    throw failure(result, sql);
  }
  return rows_changed(result);
}

RowCount DuckConnection::execute_plain(const std::string& sql) {
  if (!surroundings_.optimises) return execute(sql);
  if (!unoptimised_) {
    unoptimised_ = std::make_unique<DuckConnection>(database_, getenv_);
    unoptimised_->enter({.optimises = false});
  }
  return unoptimised_->execute(sql);
}

RowCount DuckConnection::read(const std::string& sql, const Reading& reading) {
  just_made_.first.clear();
  const Prepared statement = prepare(sql);
  const bool is_select = duckdb_prepared_statement_type(statement.get()) == DUCKDB_STATEMENT_TYPE_SELECT &&
                         !same_name(trim(sql).substr(0, 6), "pragma");
  // With parameters, the columns' types are known only once the statement has started.
  Result result;
  const bool start_now = !is_select || !reading.parameters.empty();
  if (start_now) result = run(statement, reading.parameters, sql, is_select);
  if (!is_select && duckdb_result_return_type(result.get()) != DUCKDB_RESULT_TYPE_QUERY_RESULT) {
    return rows_changed(result);
  }
  auto columns = start_now ? columns_of(result) : columns_of(statement);
  const bool streamable = std::ranges::all_of(columns, is_streamable);
  if (is_select && !streamable) {
    const std::string wrapped = as_text(sql, columns, reading.nested_as_json);
    result = run(prepare(wrapped), reading.parameters, wrapped, true);
  } else if (!start_now) {
    result = run(statement, {}, sql, true);
  }
  try {
    if (reading.on_columns) reading.on_columns(columns);
    return is_select || streamable ? stream_rows(result, reading.on_row) : convert_rows(result, reading.on_row);
  } catch (...) {
    // Only the next statement ends a stream's tasks. Closing the connection would not, while an exception unwinds.
    attempt([&] { execute("select 1"); });
    throw;
  }
}

std::vector<Column> DuckConnection::describe(const std::string& select) {
  return select == just_made_.first ? just_made_.second : columns_of(prepare(select));
}

void DuckConnection::enter(const Surroundings& surroundings) {
  if (surroundings.env != surroundings_.env) getenv_.set_defaults(handle(), surroundings.env);
  surroundings_.env = surroundings.env;
  if (surroundings.optimises != surroundings_.optimises)
    execute(surroundings.optimises ? "pragma enable_optimizer" : "pragma disable_optimizer");
  surroundings_.optimises = surroundings.optimises;
  if (surroundings.timezone == surroundings_.timezone) return;
  if (surroundings_.timezone.empty()) own_timezone_ = fetch_value("select current_setting('TimeZone')").value();
  execute("set TimeZone = " + dialect().literal(surroundings.timezone.empty() ? own_timezone_ : surroundings.timezone));
  surroundings_.timezone = surroundings.timezone;
}

std::vector<Relation> DuckConnection::relations(const Strings& schemas) {
  const Table found = fetch(
      fmt("select schema_name, table_name, is_view from ("
          "  select database_name, schema_name, table_name, false as is_view from duckdb_tables() union all"
          "  select database_name, schema_name, view_name, true from duckdb_views() where not internal"
          ") where database_name = current_database() and lower(schema_name) in ({})",
          join(schemas, ", ", [&](const std::string& schema) { return fmt("lower({})", dialect().literal(schema)); })));
  std::vector<Relation> relations;
  for (const auto& row : found.rows) {
    relations.push_back({{*row[0], *row[1]}, row[2] == "true" ? Relation::Kind::view : Relation::Kind::table, {}});
  }
  return relations;
}

// Binding the SELECT a second time can mean reading its files again, so that is done only on suspicion.
RowCount DuckConnection::create(std::string_view what, const std::string& relation, const std::string& select) {
  const RowCount rows = execute(fmt("create or replace {} {} as\n{}", what, relation, select));
  auto columns = describe("from " + relation);
  if (std::ranges::any_of(columns, may_be_renamed)) require_distinct_names(describe(select));
  just_made_ = {"from " + relation, std::move(columns)};
  return rows;
}

std::int64_t DuckConnection::create_table(const Name& name, const std::string& select,
                                          const Strings& /*partition_by*/) {
  return create("table", quote(name), select).value_or(0);
}

Scratch DuckConnection::scratch(const Name& name, const std::string& select) {
  const std::string relation = "temp.main." + quote_name(name.name);
  return {relation, create("temp table", relation, select).value_or(0)};
}

void DuckConnection::load(const Name& name, const std::vector<Column>& columns, const RowFeed& feed) {
  execute(fmt("create or replace table {} ({})", quote(name), column_definitions(columns)));
  Handle<duckdb_appender, duckdb_appender_destroy> appender;
  const auto check = [&](duckdb_state state) {
    if (state != DuckDBSuccess) throw to_error(duckdb_appender_error(appender.get()), {});
  };
  check(duckdb_appender_create(handle(), name.schema.c_str(), name.name.c_str(), appender.address()));

  // The appender casts each chunk of text to the columns' types.
  const Type text(duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR));
  std::vector<duckdb_logical_type> types(columns.size(), text.get());
  const Chunk chunk(duckdb_create_data_chunk(types.data(), types.size()));
  const idx_t capacity = duckdb_vector_size();
  idx_t filled = 0;
  const auto append = [&] {
    duckdb_data_chunk_set_size(chunk.get(), std::exchange(filled, 0));
    check(duckdb_append_data_chunk(appender.get(), chunk.get()));
    duckdb_data_chunk_reset(chunk.get());
  };
  feed([&](std::span<const Cell> row) {
    for (idx_t i = 0; i < row.size(); ++i) {
      duckdb_vector vector = duckdb_data_chunk_get_vector(chunk.get(), i);
      if (row[i]) {
        duckdb_vector_assign_string_element_len(vector, filled, row[i]->data(), row[i]->size());
      } else {
        duckdb_vector_ensure_validity_writable(vector);
        duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), filled);
      }
    }
    if (++filled == capacity) append();
  });
  append();
  check(duckdb_appender_close(appender.get()));
}

RowCount DuckConnection::install(const Install& install) {
  const bool is_view = install.source == Install::Source::view;
  const bool staged = install.source == Install::Source::staged;
  RowCount rows;
  in_transaction([&] {
    if (install.replaces && (staged || is_view != (install.replaces == Relation::Kind::view))) {
      drop({install.target, *install.replaces, {}});
    }
    if (staged) {
      execute(fmt("alter table {} rename to {}", quote(install.spare), quote_name(install.target.name)));
    } else {
      rows = create(is_view ? "view" : "table", quote(install.target), install.select);
    }
    for (const auto& statement : install.bookkeeping) execute(statement);
  });
  return rows;
}

void DuckConnection::apply(const Change& change) {
  if (!change.doomed(dialect()).empty()) execute("reset max_vacuum_tasks");
  Connection::apply(change);
}

// Integers that lie close together can be ticked off in a bitmap.
bool DuckConnection::proves_unique(const std::string& relation, const Column& column) {
  if (!is_one_of(column.type, {"INTEGER", "BIGINT"})) return false;
  const std::string value = quote_name(column.name);
  const Table bounds =
      fetch(fmt("select min({0}), max({0}), count({0}) from {1} having max({0})::hugeint - min({0}) < least(64 * "
                "count({0}), 5e8)",
                value, relation));
  if (bounds.rows.empty()) return false;
  const auto& row = bounds.rows[0];
  return row[2] == fetch_value(fmt("select bit_count(bitstring_agg({0}, '{1}'::{3}, '{2}'::{3})) from {4}", value,
                                   *row[0], *row[1], column.type, relation));
}

RemoteContent DuckConnection::examine_remote(const std::string& url) {
  Remote remote = ask_about(url);
  // Dates count whole seconds, so one that names the present second may yet come to cover another write. So may an
  // ETag that is made from the date, as nginx's is.
  if (remote.age == 0 || remote.age == -1) {
    std::this_thread::sleep_for(std::chrono::seconds(1 - remote.age));
    remote = ask_about(url);
  }
  if ((remote.age == 0 || remote.age == -1) && !remote.is_tagged) remote.content.version.reset();
  return remote.content;
}

DuckConnection::Remote DuckConnection::ask_about(const std::string& url) {
  // A server may answer otherwise without DuckDB's secret, even if only with a page to log in on.
  if (url.starts_with("http") && !fetch_value(fmt("from which_secret({}, 'http')", dialect().literal(url)))) {
    http::Head head;
    module_entry<decltype(quern_http_head)>("http", "quern_http_head")(url, head);
    const bool is_tagged = !head.etag.empty() && !head.etag.starts_with("W/");  // A weak tag can outlast a change.
    // A page that is made on demand may claim to have no length.
    const auto bytes = head.size > 0 ? std::optional(head.size) : std::nullopt;
    if (head.status == 200 && (is_tagged || head.modified > 0)) {
      return {{fmt("{} {} {} {}", head.url, head.etag, head.size, is_tagged ? 0 : head.modified), bytes},
              head.modified > 0 ? head.date - head.modified : 1,
              is_tagged};
    }
    if (head.status == 200) return {{.bytes = bytes}};
    if (head.status == 405 || head.status == 501) return {};
    if (head.status != 401 && head.status != 403)
      throw Error(head.status == 0 ? "no answer" : fmt("HTTP {}", head.status));
  }
  const Table files = fetch(fmt("select filename, size, epoch_ms(last_modified) from read_blob({}) order by filename",
                                dialect().literal(url)));
  Remote remote{{"", 0}};
  for (const auto& file : files.rows) {
    const std::int64_t modified = std::stoll(file[2].value_or("0")) / 1000;
    if (modified <= 0) return {};
    *remote.content.bytes += std::stoll(file[1].value_or("0"));
    *remote.content.version += fmt("{} {} {}\n", *file[0], file[1].value_or(""), modified);
    if (const auto age = std::time(nullptr) - modified; age >= -1) remote.age = std::min<std::int64_t>(remote.age, age);
  }
  return remote;
}

}  // namespace quern::duckdb
