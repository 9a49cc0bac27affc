// Lets the making of rows and the use of them overlap.
#pragma once

#include "engine/connection.hpp"

namespace quern {

// The same as `feed(take)`, but `take` gets its rows in batches, on another thread, while `feed` makes the next.
// It is never called twice at once. Of two failures, that of the earlier row is thrown.
void relay_rows(const RowFeed& feed, const RowHandler& take);

}  // namespace quern
