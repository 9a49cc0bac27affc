// Small operations on strings.
#pragma once

#include <algorithm>
#include <cstdint>
#include <format>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace quern {

using Strings = std::vector<std::string>;

std::string format_arguments(std::string_view pattern, std::format_args arguments);

// std::format, with its machinery compiled once instead of in every file.
template <class... Args>
std::string fmt(std::format_string<const Args&...> pattern, const Args&... arguments) {
  return format_arguments(pattern.get(), std::make_format_args(arguments...));
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_ascii(char c) { return (c & 128) == 0; }
constexpr bool is_letter(char c) { return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || !is_ascii(c); }
constexpr char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

// Case is ASCII's, as it is for SQL names.
std::string lower(std::string_view text);
bool same_letters(std::string_view a, std::string_view b);
inline bool same_name(std::string_view a, std::string_view b) { return a.size() == b.size() && same_letters(a, b); }

// Inline, so that most names are ruled out by a constant length.
inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view other) { return same_name(name, other); });
}

std::string_view trim(std::string_view text);
std::string_view without_bom(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Puts `mark` around the text, and doubles it inside.
std::string enclose(std::string_view text, char mark);

template <class Range, class Spell = std::identity>
std::string join(const Range& items, std::string_view separator, Spell spell = {}) {
  std::string joined;
  bool first = true;
  for (const auto& item : items) {
    if (!first) joined += separator;
    first = false;
    joined += std::invoke(spell, item);
  }
  return joined;
}

// The text as one word of a command that a person can paste.
std::string shell_word(std::string_view text);

std::string to_hex(std::string_view bytes);

// "1 row", "18,769 rows".
std::string counted(std::int64_t count, std::string_view noun);

// "2GB" or "512 MiB", in bytes.
std::int64_t parse_size(std::string_view text);

// The candidate that `word` is probably a misspelling of, or nothing.
std::string nearest(std::string_view word, std::span<const std::string> candidates);

// "did you mean 'x'?", or nothing.
std::string spelling_hint(std::string_view word, std::span<const std::string> candidates);

}  // namespace quern
