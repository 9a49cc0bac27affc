#include "runner/relay.hpp"

#include <future>

namespace quern {
namespace {

class RowBatch {
 public:
  bool is_full() const { return text_.size() + (sizes_.size() * sizeof(std::size_t)) >= full_bytes; }

  void add(std::span<const Cell> row) {
    width_ = row.size();
    for (const Cell& cell : row) {
      sizes_.push_back(cell ? cell->size() : null_size);
      if (cell) text_ += *cell;
    }
  }

  void drain(const RowHandler& take) {
    std::vector<Cell> row(width_);
    const char* text = text_.data();
    for (auto size = sizes_.begin(); size != sizes_.end(); take(row)) {
      for (Cell& cell : row) {
        cell.reset();
        if (*size != null_size) text += cell.emplace(text, *size).size();
        ++size;
      }
    }
    text_.clear();
    sizes_.clear();
  }

 private:
  static constexpr std::size_t full_bytes = 1 << 20;
  static constexpr std::size_t null_size = SIZE_MAX;

  std::size_t width_ = 0;
  std::string text_;
  std::vector<std::size_t> sizes_;
};

}  // namespace

void relay_rows(const RowFeed& feed, const RowHandler& take) {
  RowBatch filling;
  RowBatch draining;
  std::shared_future<void> drained;  // Shared, so that it throws each time that it is asked.
  const auto catch_up = [&] {
    if (drained.valid()) drained.get();
  };
  std::exception_ptr failure;
  try {
    feed([&](std::span<const Cell> row) {
      filling.add(row);
      if (!filling.is_full()) return;
      catch_up();
      std::swap(filling, draining);
      drained = std::async(std::launch::async, [&] { draining.drain(take); });
    });
  } catch (...) {
    failure = std::current_exception();
  }
  catch_up();
  filling.drain(take);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace quern
