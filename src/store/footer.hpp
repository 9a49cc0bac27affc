// A Parquet file's footer, read and rewritten without an engine.
//
// The footer is a Thrift struct in the compact encoding. Only its top level is understood; the rest is carried as
// bytes.
#pragma once

#include <map>

#include "base/file.hpp"
#include "base/text.hpp"

namespace quern {

class Footer {
 public:
  // Empty if the file is not Parquet.
  static std::optional<Footer> read(const File& file);

  std::map<std::string, std::string> metadata;
  std::int64_t rows = 0;
  std::int64_t row_groups = 0;

  // Of the data pages and the schema, and so unchanged by `write`.
  Hash content_hash(const File& file) const;

  // Replaces the footer with one that has the present `metadata`.
  void write(const File& file) const;

  // Whether Quern or duckdb.mk wrote the file.
  bool is_built() const { return metadata.contains(record_key) || metadata.contains("duckdb.mk"); }

  static constexpr const char* record_key = "quern";

 private:
  struct Member {
    int type;
    std::string bytes;
  };

  std::int64_t start_ = 0;
  std::map<int, Member> members_;
};

}  // namespace quern
