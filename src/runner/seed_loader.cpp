#include "runner/seed_loader.hpp"

#include <algorithm>

#include "runner/relay.hpp"

namespace quern {

SeedLoader::SeedLoader(Store& store, NodeId id, std::stop_token stop, EventHandler notice)
    : config_(store.graph().project.config),
      seed_(store.graph().node(id)),
      stop_(std::move(stop)),
      notice_(std::move(notice)),
      connecting_(std::async(std::launch::async, [&store] { return store.embedded().connect(); })),
      file_(seed_, config_.path(seed_.file), store.scratch_path()),
      duckdb_(connecting_.get()) {
  relay_rows([&](const RowHandler& take) { file_.read(*duckdb_, take); },
             [&](std::span<const Cell> row) { columns_.empty() ? read_header(row) : observe(row); });
  if (columns_.empty()) throw Error("the file is empty: it has no header row");
  settle();
}

void SeedLoader::read_header(std::span<const Cell> row) {
  const SeedFormat& format = seed_.config->seed;
  std::vector<Column> named;
  Strings names;
  for (const Cell& cell : row) {
    const std::string& name = names.emplace_back(trim(cell.value_or("")));
    const auto declared = format.column_types.find(name);
    columns_.emplace_back(name, declared == format.column_types.end() ? "" : declared->second, format.decimal[0]);
    if (!name.empty()) named.push_back({name});
    if (name.size() > config_.dialect->max_name_bytes)
      fail(0, fmt("the column name \"{}\" is too long for {}", name, config_.dialect->name), {});
  }
  try {
    require_distinct_names(named);
  } catch (const Error& error) {
    fail(0, error.what(), "give each column its own name");
  }
  for (const auto& [name, type] : format.column_types) {
    if (std::ranges::count(names, name) == 0)
      fail(0, fmt("columnTypes names \"{}\", which is not a column", name), spelling_hint(name, names));
  }
}

void SeedLoader::observe(std::span<const Cell> row) {
  ++rows_;
  if (stop_.stop_requested()) throw cancellation();
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!row[i] || columns_[i].observe(*row[i])) continue;
    fail(rows_,
         fmt("'{}' does not fit column \"{}\", whose type in columnTypes is {}", *row[i], columns_[i].name(),
             columns_[i].declared()),
         "correct the value or the type; dates are written like 2026-12-31");
  }
}

void SeedLoader::settle() {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    SeedColumn& column = columns_[i];
    if (column.name().empty()) {
      if (column.is_empty()) continue;  // Spreadsheets save empty columns too.
      fail(0, fmt("column {} has no name", i + 1),
           "name it, or if this line is a title, set " + file_.setting("skip", "1"));
    }
    if (const auto example = column.ambiguous_number(file_.delimiter())) report_ambiguous(i, *example);
    settled_.push_back(column.settle(*config_.dialect, config_.conventions));
  }
}

void SeedLoader::report_ambiguous(std::size_t index, const std::string& example) {
  const std::string message = fmt("column \"{}\" has numbers such as {}, with a decimal comma or a thousands separator",
                                  columns_[index].name(), example);
  const std::string hint =
      fmt(R"(name the decimal mark with {} or ".", or give the column a text type in "columnTypes")",
          file_.setting("decimal", R"(",")"));
  if (config_.conventions.seeds_keep_doubtful_numbers) {
    if (notice_) notice_(Notice{fmt("{}: {}, and is loaded as written; {}", seed_.file, message, hint)});
    return;
  }
  std::int64_t row = 0;
  file_.read(*duckdb_, [&](std::span<const Cell> cells) {
    if (row++ > 0 && cells[index] == example) fail(row - 1, message, hint);
  });
}

void SeedLoader::feed(const RowHandler& take) {
  relay_rows([&](const RowHandler& pass_on) { spell_rows(pass_on); }, take);
}

void SeedLoader::spell_rows(const RowHandler& take) {
  bool past_header = false;
  std::vector<Cell> cells;
  file_.read(*duckdb_, [&](std::span<const Cell> row) {
    if (!std::exchange(past_header, true)) return;
    if (stop_.stop_requested()) throw cancellation();
    cells.clear();
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!columns_[i].name().empty()) cells.push_back(row[i] ? Cell(columns_[i].spell(*row[i])) : Cell());
    }
    take(cells);
  });
}

void SeedLoader::fail(std::int64_t row, std::string message, std::string hint) const {
  throw Error(std::move(message), std::move(hint), file_.locate_row(row));
}

}  // namespace quern
