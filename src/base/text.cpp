#include "base/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "quern/error.hpp"

namespace quern {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t j = 0; j <= b.size(); ++j) row[j] = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row[b.size()];
}

}  // namespace

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = lower(c);
  return lowered;
}

bool same_letters(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return lower(x) == lower(y); });
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view without_bom(std::string_view text) { return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const auto end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (auto at = text.find(from); at != text.npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

std::string enclose(std::string_view text, char mark) {
  std::string enclosed(1, mark);
  enclosed.reserve(text.size() + 2);
  for (const char c : text) {
    enclosed += c;
    if (c == mark) enclosed += c;
  }
  return enclosed += mark;
}

std::string shell_word(std::string_view text) {
  const bool is_plain =
      std::ranges::all_of(text, [](char c) { return is_letter(c) || is_digit(c) || c == '.' || c == '-'; });
  return is_plain ? std::string(text) : "'" + replace_all(text, "'", R"('\'')") + "'";
}

std::string to_hex(std::string_view bytes) {
  std::string hex(bytes.size() * 2, '0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    hex[2 * i] = "0123456789abcdef"[(bytes[i] >> 4) & 15];
    hex[(2 * i) + 1] = "0123456789abcdef"[bytes[i] & 15];
  }
  return hex;
}

std::string counted(std::int64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return fmt("{} {}{}", digits, noun, count == 1 ? "" : noun.ends_with("ch") ? "es" : "s");
}

std::int64_t parse_size(std::string_view text) {
  const std::string spelled = lower(text);
  char* rest = nullptr;
  const double number = std::strtod(spelled.c_str(), &rest);
  const std::string_view unit = trim(rest);
  const auto power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const bool known = power <= 4 && (unit.size() <= 1 || is_one_of(unit.substr(1), {"b", "ib"}));
  const double bytes = known ? number * std::pow(unit.ends_with("ib") ? 1024 : 1000, power) : -1;
  if (rest == spelled.c_str() || !(bytes >= 0 && bytes < 1e18)) {
    throw Error(fmt("'{}' is not a size", text), "write it like 500MB or 2GB");
  }
  return static_cast<std::int64_t>(bytes);
}

std::string nearest(std::string_view word, std::span<const std::string> candidates) {
  const std::string wanted = lower(word);
  std::size_t allowed = wanted.size() < 6 ? 1 : 2;
  std::string best;
  for (const auto& candidate : candidates) {
    if (candidate.size() > wanted.size() + allowed || wanted.size() > candidate.size() + allowed) continue;
    const auto distance = edit_distance(wanted, lower(candidate));
    if (distance < allowed || (distance == allowed && best.empty())) {
      best = candidate;
      allowed = distance;
    }
  }
  return best;
}

std::string spelling_hint(std::string_view word, std::span<const std::string> candidates) {
  const std::string best = nearest(word, candidates);
  return best.empty() ? best : fmt("did you mean '{}'?", best);
}

}  // namespace quern
