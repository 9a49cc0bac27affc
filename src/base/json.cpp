#include "base/json.hpp"

#include <algorithm>
#include <charconv>
#include <set>

namespace quern {
namespace {

constexpr int max_depth = 100;

// nlohmann's messages end by quoting the input.
std::string cause_of(const Json::exception& error) {
  std::string_view cause = error.what();
  if (const auto dash = cause.find(" - "); dash != cause.npos) cause.remove_prefix(dash + 3);
  return std::string(cause.substr(0, std::min(cause.find("; last read"), cause.find(" parsing '"))));
}

}  // namespace

Json parse_json(std::string_view text, const Location& start) {
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > max_depth) throw Error(fmt("the JSON is nested more than {} deep", max_depth), {}, start);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw Error(fmt("the key {} appears twice", parsed.dump()), "keep one of them", start);
    }
    return true;
  };
  try {
    return Json::parse(text, check, true, true);
  } catch (const Json::parse_error& error) {
    Location where = locate(start.file, text, error.byte - 1);
    where.line += std::max(start.line, 1) - 1;
    where.text.clear();
    const bool after_comma = trim(text.substr(0, error.byte - 1)).ends_with(',');
    throw Error(fmt("invalid JSON: {}", trim(without_bom(text)).empty() ? "it is empty" : cause_of(error)),
                after_comma ? "JSON allows no comma after the last item" : "", where);
  } catch (const Json::exception& error) {
    throw Error(fmt("invalid JSON: {}", cause_of(error)), {}, start);
  }
}

std::string dump_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

Settings::Settings(const Json& object, std::string path, Location where)
    : object_(&object), path_(std::move(path)), where_(std::move(where)) {
  static const Json empty = Json::object();
  if (object.is_null()) object_ = &empty;
  if (!object_->is_object()) {
    throw Error(fmt("{} must be a JSON object", path_.empty() ? "the config" : enclose(path_, '"')), {}, where_);
  }
}

const Json* Settings::find(const std::string& key) {
  known_.push_back(key);
  const auto found = object_->find(key);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> Settings::text(const std::string& key) {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) throw invalid(key, "must be a string");
  return value->get<std::string>();
}

std::optional<bool> Settings::flag(const std::string& key) {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_boolean()) throw invalid(key, "must be true or false");
  return value->get<bool>();
}

std::optional<std::int64_t> Settings::count(const std::string& key) {
  const Json* value = find(key);
  if (value == nullptr) return std::nullopt;
  const std::string digits = value->is_string() ? value->get<std::string>() : value->dump();
  std::int64_t number = -1;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, number).ptr != end || number < 0) {
    throw invalid(key, "must be a whole number, 0 or more");
  }
  return number;
}

std::optional<std::string> Settings::choice(const std::string& key, const Strings& choices) {
  auto chosen = text(key);
  if (chosen && std::ranges::find(choices, *chosen) == choices.end()) {
    throw invalid(key, fmt("cannot be '{}'; use one of: {}", *chosen, join(choices, ", ")),
                  spelling_hint(*chosen, choices));
  }
  return chosen;
}

Strings Settings::texts(const std::string& key) {
  const Json* value = find(key);
  if (value == nullptr) return {};
  Strings texts;
  for (const Json& item : *value) {  // A lone value iterates as itself.
    if (value->is_object() || !item.is_string() || trim(item.get_ref<const std::string&>()).empty()) {
      throw invalid(key, "must be a string that is not blank, or a list of them");
    }
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

std::map<std::string, std::string> Settings::texts_by_name(const std::string& key) {
  const Settings members = object(key);
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : members.all().items()) {
    if (value.is_structured()) throw members.invalid(name, "must be a string, a number or a boolean");
    if (!value.is_null()) texts[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return texts;
}

Settings Settings::object(const std::string& key) {
  static const Json absent;
  const Json* value = find(key);
  return {value != nullptr ? *value : absent, path_.empty() ? key : path_ + "." + key, where_};
}

Error Settings::invalid(const std::string& key, std::string_view complaint, std::string hint) const {
  return Error(fmt("\"{}{}{}\" {}", path_, path_.empty() ? "" : ".", key, complaint), std::move(hint), where_);
}

void Settings::finish(const std::function<void(std::string)>& tolerate) const {
  for (const auto& [key, value] : object_->items()) {
    if (std::ranges::find(known_, key) != known_.end()) continue;
    const std::string hint = spelling_hint(key, known_);
    if (!hint.empty() || !tolerate) {
      throw invalid(key, "is not a known key", hint.empty() ? "the keys are: " + join(known_, ", ") : hint);
    }
    tolerate(fmt("{}: {}", where_.file, invalid(key, "is not a known key, and is ignored").what()));
  }
}

bool is_utf8(std::string_view text) {
  return std::ranges::all_of(text, is_ascii) || attempt([&] { (void)Json(text).dump(); });
}

}  // namespace quern
