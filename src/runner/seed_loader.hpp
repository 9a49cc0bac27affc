// Reads a seed in two passes, one to find its types and one to stream its rows, so that memory does not grow with it.
#pragma once

#include <future>

#include "runner/seed_column.hpp"
#include "runner/seed_file.hpp"
#include "store/store.hpp"

namespace quern {

class SeedLoader {
 public:
  // Makes the first pass. `notice` may be empty.
  SeedLoader(Store& store, NodeId id, std::stop_token stop, EventHandler notice);

  const std::vector<Column>& columns() const { return settled_; }
  std::int64_t rows() const { return rows_; }
  void feed(const RowHandler& take);

 private:
  void spell_rows(const RowHandler& take);
  void read_header(std::span<const Cell> row);
  void observe(std::span<const Cell> row);
  void settle();
  void report_ambiguous(std::size_t index, const std::string& example);
  [[noreturn]] void fail(std::int64_t row, std::string message, std::string hint) const;

  const Config& config_;
  const Node& seed_;
  std::stop_token stop_;
  EventHandler notice_;
  std::future<std::unique_ptr<Connection>> connecting_;  // DuckDB starts while the file is decoded.
  SeedFile file_;
  std::unique_ptr<Connection> duckdb_;
  std::vector<SeedColumn> columns_;
  std::vector<Column> settled_;
  std::int64_t rows_ = 0;
};

}  // namespace quern
