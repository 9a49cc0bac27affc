// Finds what a statement reads from its tokens, by following FROM clauses and CTEs bracket by bracket.
#include <algorithm>
#include <utility>

#include "sql/reads.hpp"

namespace quern {
namespace {

constexpr int max_expression_depth = 32;

// Keywords that can name a table, and some of those that can name no function.
bool can_be_name(const Token& word) {
  return word.is_any(
      {"columns", "cube", "exclude", "filter", "materialized", "over", "rename", "replace", "rollup", "sets"});
}

bool is_reserved(const Token& word) {
  return word.is_any(
      {"and", "between", "by", "case", "cast", "distinct", "else", "in", "not", "on", "or", "then", "using", "when"});
}

// DuckDB takes some characters outside ASCII for spaces, ends `1.join` after the point, and has escapes in E'...'.
bool may_be_lexed_otherwise(const Token& token) {
  switch (token.kind) {
    case Token::Kind::word: return !std::ranges::all_of(token.text, is_ascii);
    case Token::Kind::number: return std::ranges::any_of(token.text, is_letter);
    case Token::Kind::string: return is_letter(token.text[0]);
    default: return false;
  }
}

class Scanner {
 public:
  explicit Scanner(const Tokens& tokens) : tokens_(tokens) {}

  Reads scan() {
    for (std::size_t i = 0; i < tokens_.size();) i = step(i);
    reads_.guessed = true;
    return std::move(reads_);
  }

  // Whether it passed over a word that might be a table, a function or an argument.
  bool is_doubtful() const { return doubtful_; }

 private:
  // The inside of one pair of brackets.
  struct Level {
    std::size_t end;
    bool is_query = false;  // Otherwise FROM is part of a call, such as extract(year from d).
    bool in_from = false;
    bool in_with = false;
    bool recursive = false;
  };

  struct Cte {
    std::string name;
    std::size_t from;
    std::size_t to;
  };

  // Deals with the token at `i`, and returns the index of the next to look at.
  std::size_t step(std::size_t i) {
    while (levels_.size() > 1 && i > levels_.back().end) levels_.pop_back();
    Level& level = levels_.back();
    const Token& token = tokens_[i];
    const bool table_expected = std::exchange(table_next_, false);
    if (token.is_any({"(", "[", "{"})) {
      const bool after_function = tokens_[i - 1].is_name() && !is_keyword(tokens_[i - 1]);
      table_next_ = table_expected && token.is("(");
      levels_.push_back({tokens_.closing(i), !after_function, table_next_});
    } else if (token.is(",")) {
      table_next_ = level.in_from;
    } else if (table_expected && token.is_any({"lateral", "only"})) {
      table_next_ = true;
    } else if ((token.kind == Token::Kind::word || token.is(";")) && !tokens_[i - 1].is(".") &&
               follow_clause(i, level)) {
      return i + 1;
    } else if (level.in_with && token.is_name() && tokens_[i - 1].is_any({"with", "recursive", ","})) {
      add_cte(i, level);
    } else if (token.is_name() || (table_expected && token.kind == Token::Kind::string)) {
      return add_name(i, table_expected, level);
    }
    return i + 1;
  }

  bool follow_clause(std::size_t i, Level& level) {
    const Token& token = tokens_[i];
    const bool starts_query = i == 0 || tokens_[i - 1].is_any({"(", ")", "all", "union", "as"});
    if (token.is("from")) {
      const bool compares = tokens_[i - 1].is("distinct") && tokens_[i - 2].is_any({"is", "not"});
      if (compares || !(level.is_query || tokens_[i - 1].is("("))) return true;
      level.in_with = false;
      level.in_from = table_next_ = true;
    } else if (token.is_any({"join", "straight_join"})) {
      table_next_ = true;
    } else if (token.is_any({"pivot", "unpivot", "table", "summarize", "describe"}) && starts_query) {
      level.in_with = level.in_from = false;
      table_next_ = true;
    } else if (token.is("with") && (tokens_[i + 1].is("recursive") || cte_body(i + 1) != 0)) {
      level.in_from = false;
      level.is_query = level.in_with = true;
    } else if (token.is("recursive") && level.in_with) {
      level.recursive = true;
    } else if (token.is_any({"select", "values", "where", "group", "having", "order", "limit", "qualify", "window",
                             "union", "except", "intersect", "set", ";"})) {
      level.is_query = level.is_query || token.is("select");
      level.in_from = level.in_with = false;
    } else {
      return false;
    }
    return true;
  }

  // The bracket that opens the body of `name [(columns)] as [not] [materialized] (`, or 0.
  std::size_t cte_body(std::size_t name) const {
    std::size_t i = tokens_[name + 1].is("(") ? tokens_.closing(name + 1) + 1 : name + 1;
    if (!tokens_[i++].is("as")) return 0;
    while (tokens_[i].is_any({"not", "materialized"})) ++i;
    return tokens_[i].is("(") ? i : 0;
  }

  void add_cte(std::size_t i, const Level& level) {
    if (const auto body = cte_body(i)) {
      ctes_.push_back({tokens_[i].value(), level.recursive ? body : tokens_.closing(body), level.end});
    }
  }

  std::size_t add_name(std::size_t start, bool is_table, const Level& level) {
    std::size_t end = start;
    Strings parts = tokens_.dotted_name(end);
    if (parts.size() == 1 && is_keyword(tokens_[start]) && !(is_table && can_be_name(tokens_[start]))) {
      doubtful_ = doubtful_ || is_table || (tokens_[end].is("(") && !is_reserved(tokens_[start]));
      return end;
    }
    parts.insert(parts.begin(), 2, "");
    const std::string& name = parts.back();
    const std::string& schema = parts[parts.size() - 2];
    if (tokens_[end].is("(")) {
      const Token& before = tokens_[start - 1];
      doubtful_ = doubtful_ || before.is(".") || !schema.empty();  // A method, whose first argument comes before it.
      const bool is_type = before.is("::") || (before.is("as") && !tokens_[start - 2].is(")")) ||
                           (before.is("as") && tokens_[end + 1].kind == Token::Kind::number);
      const bool is_alias =
          level.in_from && !is_table && (before.is_any({")", "as"}) || (before.is_name() && !is_keyword(before)));
      if (is_table || !(is_type || is_alias)) {
        reads_.calls.push_back({lower(schema), call_at(end, 0), is_table});
      } else {
        doubtful_ = doubtful_ || !before.is("::");
      }
    } else if (is_table && !(schema.empty() && is_cte(name, start))) {
      reads_.tables.push_back({parts[parts.size() - 3], schema, name, tokens_[start].offset});
    }
    return end;
  }

  bool is_cte(std::string_view name, std::size_t at) const {
    return std::ranges::any_of(
        ctes_, [&](const Cte& cte) { return cte.from < at && at < cte.to && same_name(cte.name, name); });
  }

  // A call, or a list, from its opening bracket.
  Expression call_at(std::size_t open, int depth) const {
    Expression call{Expression::Kind::call, tokens_[open].is("[") ? "list_value" : lower(tokens_[open - 1].value())};
    if (depth < max_expression_depth) call.arguments = separated(open + 1, tokens_.closing(open), ",", depth + 1);
    return call;
  }

  std::vector<Expression> separated(std::size_t from, std::size_t to, std::string_view separator, int depth) const {
    std::vector<Expression> items;
    for (std::size_t i = from; from < to; ++i) {
      if (i < to && tokens_[i].is_any({"(", "[", "{"})) i = tokens_.closing(i);
      if (i < to && !tokens_[i].is(separator)) continue;
      items.push_back(separator == "," ? argument(from, std::min(i, to), depth)
                                       : operand(from, std::min(i, to), depth));
      from = i + 1;
    }
    return items;
  }

  Expression argument(std::size_t from, std::size_t to, int depth) const {
    const bool named = tokens_[from].is_name() && tokens_[from + 1].is_any({":=", "=>", "="});
    auto operands = separated(named ? from + 2 : from, to, "||", depth);
    Expression value = operands.size() == 1 ? operands[0] : Expression{Expression::Kind::call, "||", operands};
    if (named) value.label = tokens_[from].value();
    return value;
  }

  Expression operand(std::size_t from, std::size_t to, int depth) const {
    const Token& first = tokens_[from];
    const std::size_t open = first.is("[") ? from : from + 1;
    if (tokens_[open].is_any({"(", "["}) && tokens_.closing(open) + 1 == to) return call_at(open, depth);
    if (to != from + 1 || first.kind == Token::Kind::symbol) return {};
    return {first.is_name() ? Expression::Kind::name : Expression::Kind::text, first.value()};
  }

  const Tokens& tokens_;
  Reads reads_;
  std::vector<Level> levels_{{tokens_.size(), true}};
  std::vector<Cte> ctes_;
  bool table_next_ = false;
  bool doubtful_ = false;
};

}  // namespace

Reads scan_reads(const Tokens& tokens) { return Scanner(tokens).scan(); }

std::optional<Reads> flat_reads(const Tokens& tokens) {
  const auto is_structural = [](const Token& token) {
    return token.is_any({"select", "from", "with", "values", "table", "pivot", "unpivot", "pivot_wider", "pivot_longer",
                         "describe", "show", "summarize", "for", "set", ":"});
  };
  if (!tokens[0].is("select") || std::ranges::count_if(tokens, is_structural) != 2 ||
      std::ranges::any_of(tokens, may_be_lexed_otherwise)) {
    return std::nullopt;
  }
  Scanner scanner(tokens);
  Reads reads = scanner.scan();
  reads.guessed = false;
  const bool is_sure =
      !scanner.is_doubtful() && !reads.tables.empty() && std::ranges::none_of(reads.calls, &Call::in_from);
  return is_sure ? std::optional(std::move(reads)) : std::nullopt;
}

}  // namespace quern
