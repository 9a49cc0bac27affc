// How long a model's rows are likely to be, which DuckDB cannot say until it has written them.
#pragma once

#include "store/store.hpp"

namespace quern {

// The bytes in a row of the largest table or files that the node reads. 0 if those are small, or do not show it.
std::int64_t input_row_bytes(Store& store, NodeId id);

}  // namespace quern
