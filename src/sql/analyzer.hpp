// Analyses SELECTs, and remembers the answers so that unchanged SQL needs neither a lexer nor DuckDB.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "base/cache.hpp"
#include "base/secrets.hpp"
#include "engine/engine.hpp"
#include "sql/reads.hpp"

namespace quern {

struct Analysis {
  Hash hash;
  std::size_t length = 0;  // Up to the SELECT's last token.
  Reads reads;
  std::string unrepeatable;  // The clock or sampling that it uses, if any, other than by a function call.
  bool reads_date = false;
  bool is_report = false;     // SUMMARIZE or DESCRIBE, which DuckDB takes for a SELECT only as a subquery.
  bool sees_storage = false;  // Collations and rowid, which a table in memory has and a Parquet file has not.
  bool is_plain = false;      // Flat, as in flat_reads(), and any plan for it gives the same rows.

  // Set if the text is not one SELECT.
  std::string complaint;
  std::string hint;
  std::size_t complaint_offset = 0;

  template <class Archive>
  void archive(Archive& a) {
    a(hash, length, reads, unrepeatable, reads_date, is_report, sees_storage, is_plain, complaint, hint,
      complaint_offset);
  }
};

// All but `reads`, which is left to the parser or the scan.
Analysis analyse_tokens(std::string_view text, const Tokens& tokens, const Dialect& dialect);

class Analyzer {
 public:
  // `duckdb` is called only if some text is new, and not flat.
  Analyzer(const Dialect& dialect, Cache& cache, const Secrets& secrets, std::function<Engine&()> duckdb)
      : dialect_(dialect), cache_(cache), secrets_(secrets), duckdb_(std::move(duckdb)) {}

  // One trip to the parser costs as much as many statements, so pass all that are known. Safe on any thread.
  std::vector<Analysis> analyse(std::span<const std::string_view> texts);

 private:
  Hash key_of(std::string_view text) const;
  void parse(std::span<const std::string_view> texts, std::span<const std::size_t> which, std::span<Analysis> results);

  const Dialect& dialect_;
  Cache& cache_;
  const Secrets& secrets_;
  std::function<Engine&()> duckdb_;
};

}  // namespace quern
