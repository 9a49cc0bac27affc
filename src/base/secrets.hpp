// Keeping passwords and keys out of what Quern says.
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "quern/error.hpp"
#include "quern/rows.hpp"

namespace quern {

// Whether a setting or variable with this name is likely to hold a secret.
bool is_secret_name(std::string_view name);

// Hides the password and query of each URL in the text, and the value of each `password=`.
std::string without_credentials(std::string_view text);

class Secrets {
 public:
  // Starts with the values of this process's environment variables that have secret names.
  Secrets();

  void add(std::string_view value);
  bool are_in(std::string_view text) const { return scrub(text) != text; }
  std::string without_values(std::string_view text) const;  // For users' data, whose URLs must show as they are.
  std::string scrub(std::string_view text) const;
  void scrub(Table& table) const;
  void scrub(Problem& problem) const;

 private:
  Strings values_;  // The longest first, in case one holds another.
};

}  // namespace quern
