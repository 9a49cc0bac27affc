// Writing tables and views in Postgres. A commit here does not wait for the disk; `flush` waits once for them all.
#include "engine/postgres/connection.hpp"
#include "engine/postgres/swap.hpp"

namespace quern::postgres {
namespace {

constexpr std::size_t copy_buffer_bytes = 64UL * 1024;
constexpr std::int64_t fewest_rows_to_analyze = 1000;
constexpr int first_lock_wait_ms = 100;
constexpr int longest_lock_wait_ms = 10'000;

constexpr std::string_view lock_not_available = "55P03";
constexpr std::string_view deadlock_detected = "40P01";
constexpr std::string_view invalid_table_definition = "42P16";

const std::string unhurried_commit = "set local synchronous_commit = off";

// Two swaps under one view would each hold what the other needs.
const std::string one_swap_at_a_time = "select pg_advisory_xact_lock(hashtextextended('quern swap', 0))";

// With the default 4 MB, a large batch's keys would not fit one hash table, and the whole table would spill to disk.
const std::string room_to_hash =
    "select set_config('work_mem', '64MB', true) where pg_size_bytes(current_setting('work_mem')) < 64 * 1024 * 1024";

int count_steps(const Result& plan, std::string_view step) {
  int count = 0;
  for (int line = 0; line < PQntuples(plan.get()); ++line)
    count += std::string_view(PQgetvalue(plan.get(), line, 0)).find(step) != std::string_view::npos ? 1 : 0;
  return count;
}

void append_copy_row(std::string& buffer, std::span<const Cell> row) {
  for (const Cell& cell : row) {
    if (!cell) buffer += "\\N";
    for (const char c : cell.value_or("")) {
      switch (c) {
        case '\\': buffer += "\\\\"; break;
        case '\t': buffer += "\\t"; break;
        case '\n': buffer += "\\n"; break;
        case '\r': buffer += "\\r"; break;
        default: buffer += c;
      }
    }
    buffer += '\t';
  }
  buffer.back() = '\n';
}

}  // namespace

// The end of a transaction that publishes.
Strings PostgresConnection::committing(const Strings& statements) {
  Strings ending = statements;
  if (const std::string check = lock_check(); !check.empty()) ending.push_back(check);
  if (free_name_) ending.push_back(unhurried_commit);
  unsynced_ = free_name_.has_value();
  ending.emplace_back("commit");
  return ending;
}

// A commit waits for all that came before it, but only if its own transaction wrote something.
void PostgresConnection::flush() {
  if (!std::exchange(unsynced_, false)) return;
  run({fmt("create view {} as select", quote(*free_name_)), "drop view " + quote(*free_name_)});
}

void PostgresConnection::transact(const Strings& statements) { run(Strings{"begin"} + committing(statements)); }

void PostgresConnection::drop(const Relation& relation) {
  when_readers_allow(relation.name,
                     [&](const Strings& opening) { pipeline(opening + committing({drop_statement(relation)})); });
}

std::int64_t PostgresConnection::create(std::string_view what, const std::string& relation, const std::string& select) {
  const auto results = run({"begin", fmt("create {} {} as\n{}", what, relation, select), unhurried_commit, "commit"});
  return rows_affected(results[1]).value_or(0);
}

std::int64_t PostgresConnection::create_table(const Name& name, const std::string& select,
                                              const Strings& /*partition_by*/) {
  return create("table", quote(name), select);
}

Scratch PostgresConnection::scratch(const Name& name, const std::string& select) {
  const std::string relation = "pg_temp." + quote_name(name.name);
  const std::int64_t rows = create("temp table", relation, select);
  // The planner needs only its size and a rough count of its keys.
  if (rows >= fewest_rows_to_analyze)
    run({"begin", "set local default_statistics_target = 5", "analyze " + relation, "commit"});
  return {relation, rows};
}

// The join that deletes by keys probes a chained hash table, at two cache misses a row. A hashed subplan takes one, but
// it uses no index, and is quadratic if the planner declines to hash it. So both plans are looked at first.
Change PostgresConnection::quickest_form(const Change& change) {
  Change probing = change;
  probing.condition = change.doomed(dialect()) + " is true";
  probing.keys.clear();
  const auto explain = [&](const Change& form) { return "explain " + form.statements(dialect()).front(); };
  const auto plans = run({"begin", room_to_hash, explain(change), explain(probing), "rollback"});
  // A subplan that the join has too is a row policy's, and would hide whether this one is hashed. Each of a table's
  // partitions would hash the batch anew.
  const bool is_plain_hash_join = count_steps(plans[2], "Hash Cond") > 0 && count_steps(plans[2], "SubPlan") == 0;
  return is_plain_hash_join && count_steps(plans[3], "hashed SubPlan") == 1 ? probing : change;
}

void PostgresConnection::apply(const Change& change) {
  if (change.keys.empty()) return Connection::apply(change);
  // A subplan is costed as if it were not hashed, which would set off the JIT compiler.
  transact(Strings{room_to_hash, "set local jit = off"} + quickest_form(change).statements(dialect()));
}

void PostgresConnection::load(const Name& name, const std::vector<Column>& columns, const RowFeed& feed) {
  require_distinct_names(columns);
  run({"begin", unhurried_commit, fmt("create table {} ({})", quote(name), column_definitions(columns))});
  try {
    const Result started(PQexec(link(), fmt("copy {} from stdin (freeze)", quote(name)).c_str()));
    if (failed(started)) throw to_error(link(), started, {});
    std::string buffer;
    const auto send = [&] {
      if (PQputCopyData(link(), buffer.data(), std::ssize(buffer)) != 1) throw to_error(link(), {}, {});
      buffer.clear();
    };
    feed([&](std::span<const Cell> row) {
      append_copy_row(buffer, row);
      if (buffer.size() >= copy_buffer_bytes) send();
    });
    send();
    PQputCopyEnd(link(), nullptr);
    while (const Result result = next_result()) {
      if (failed(result)) throw to_error(link(), result, {});
    }
  } catch (...) {
    roll_back();  // PQexec first abandons a COPY that is under way.
    throw;
  }
  run({"commit"});
}

// A wait for a lock holds up every reader that comes after it, and can deadlock with one that came before. So this
// side gives way, and tries again for longer. `work` starts with `opening` and commits.
void PostgresConnection::when_readers_allow(const Name& name, const std::function<void(const Strings&)>& work) {
  int wait_ms = first_lock_wait_ms;
  shared_.patience.wait(fmt("waiting for other sessions to finish with {}.{}", name.schema, name.name), [&] {
    try {
      work({"begin isolation level read committed", one_swap_at_a_time, fmt("set local lock_timeout = {}", wait_ms)});
      return true;
    } catch (const ServerError& error) {
      roll_back();
      if (error.state != lock_not_available && error.state != deadlock_detected) throw;
    } catch (...) {
      roll_back();
      throw;
    }
    wait_ms = std::min(wait_ms * 2, longest_lock_wait_ms);
    return false;
  });
}

RowCount PostgresConnection::install_new(const Install& install) {
  const std::string target = quote(install.target);
  Strings statements{"begin"};
  if (install.source == Install::Source::staged) {
    statements.push_back(rename_statement(install.spare, install.target.name));
  } else {
    const bool is_view = install.source == Install::Source::view;
    statements.push_back(fmt("create {} {} as\n{}", is_view ? "view" : "table", target, install.select));
  }
  return rows_affected(run(statements + committing(install.bookkeeping))[1]);
}

// False if the view would lose, rename or retype a column.
bool PostgresConnection::redefine_view(const Install& install) {
  const std::string target = quote(install.target);
  try {
    when_readers_allow(install.target, [&](const Strings& opening) {
      // Only reading a view shows whether it now reads itself.
      pipeline(opening +
               Strings{fmt("create or replace view {} as\n{}", target, install.select),
                       fmt("select from {} where false", target)} +
               committing(install.bookkeeping));
    });
    return true;
  } catch (const ServerError& error) {
    if (error.state != invalid_table_definition) throw;
    return false;
  }
}

void PostgresConnection::swap_in(const Install& install) {
  when_readers_allow(install.target, [&](const Strings& opening) {
    Swap(*this, install).run(opening, committing(install.bookkeeping));
  });
}

RowCount PostgresConnection::install(const Install& install) {
  free_name_ = {install.spare.schema, install.spare.name + "_sync"};
  if (!install.replaces) return install_new(install);
  if (install.source == Install::Source::staged) {
    swap_in(install);
    return std::nullopt;
  }
  const bool is_view = install.source == Install::Source::view;
  if (is_view && install.replaces == Relation::Kind::view && redefine_view(install)) return std::nullopt;

  // The spare is committed first, so that the swap holds no lock on what the SELECT read.
  const std::int64_t rows = create(is_view ? "view" : "table", quote(install.spare), install.select);
  try {
    swap_in(install);
  } catch (const Error&) {
    attempt([&] { drop({install.spare, is_view ? Relation::Kind::view : Relation::Kind::table, {}}); });
    throw;
  }
  return is_view ? std::nullopt : RowCount(rows);
}

}  // namespace quern::postgres
