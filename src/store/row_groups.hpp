// Sizing a Parquet output's row groups. DuckDB counts them in rows, and buffers several at once. Its limit in bytes
// cannot be used with the rows kept in order, so their length is guessed from the node's largest input.
#pragma once

#include "store/store.hpp"

namespace quern {

// Empty where DuckDB's default will do.
std::optional<std::int64_t> rows_per_group(Store& store, Connection& connection, NodeId id,
                                           const std::vector<Column>& columns);

}  // namespace quern
