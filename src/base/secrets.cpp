#include "base/secrets.hpp"

#include <algorithm>

#include "base/system.hpp"

namespace quern {
namespace {

constexpr std::string_view mask = "***";

// A shorter value would blot out ordinary words and numbers, and so give itself away.
constexpr std::size_t shortest_secret = 4;

std::size_t word_end(const std::string& text, std::size_t from) {
  return std::min(text.find_first_of(" \t\r\n'\"", from), text.size());
}

}  // namespace

bool is_secret_name(std::string_view name) {
  const std::string lowered = lower(name);
  const auto mentions = [&](std::string_view part) { return lowered.find(part) != std::string::npos; };
  return std::ranges::any_of(std::initializer_list{"passw", "passphrase", "secret", "token", "credential"}, mentions) ||
         is_one_of(lowered.substr(lowered.rfind('_') + 1),
                   {"key", "apikey", "pass", "pgpass", "pw", "pat", "auth", "dsn"}) ||
         mentions("_pwd");
}

std::string without_credentials(std::string_view text) {
  std::string clean(text);
  for (auto at = clean.find("://"); at != clean.npos; at = clean.find("://", at + 3)) {
    if (const auto query = clean.find('?', at), end = word_end(clean, at); clean.find('=', query) < end) {
      clean.replace(query + 1, end - query - 1, mask);
    }
    const auto user_end = clean.rfind('@', std::min(word_end(clean, at), clean.find('/', at + 3)));
    if (user_end != clean.npos && user_end > at) clean.replace(at + 3, user_end - at - 3, mask);
  }
  for (const std::string_view key : {"password=", "passwd="}) {
    for (auto at = clean.find(key); at != clean.npos; at = clean.find(key, at)) {
      at += key.size();
      clean.replace(at, word_end(clean, at + 1) - at, mask);
    }
  }
  return clean;
}

Secrets::Secrets() {
  for (char** entry = system::environment(); *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const auto equals = pair.find('=');
    if (equals != pair.npos && is_secret_name(pair.substr(0, equals))) add(pair.substr(equals + 1));
  }
}

void Secrets::add(std::string_view value) {
  if (value.size() < shortest_secret || is_one_of(value, {"true", "false", "none", "null"})) return;
  // As it is, and as it would be inside a string of SQL, of JSON, or of a list's text.
  const std::string escaped = replace_all(value, "\\", "\\\\");
  for (const std::string& form : {std::string(value), replace_all(value, "'", "''"), replace_all(escaped, "'", "''"),
                                  replace_all(escaped, "\"", "\\\""), replace_all(escaped, "'", "\\'")}) {
    if (std::ranges::count(values_, form) > 0) continue;
    values_.insert(std::ranges::lower_bound(values_, form.size(), std::greater{}, &std::string::size), form);
  }
}

std::string Secrets::without_values(std::string_view text) const {
  std::string clean(text);
  for (const auto& value : values_) {
    if (clean.find(value) != clean.npos) clean = replace_all(clean, value, mask);
  }
  return clean;
}

std::string Secrets::scrub(std::string_view text) const { return without_credentials(without_values(text)); }

void Secrets::scrub(Table& table) const {
  for (Column& column : table.columns) column.name = scrub(column.name);
  for (auto& row : table.rows) {
    for (auto& cell : row) cell = cell ? std::optional(scrub(*cell)) : std::nullopt;
  }
}

void Secrets::scrub(Problem& problem) const {
  problem.message = scrub(problem.message);
  problem.hint = scrub(problem.hint);
  if (auto text = scrub(problem.where.text); text != problem.where.text) {
    problem.where.text = std::move(text);
    problem.where.column = 0;
  }
}

}  // namespace quern
