// The embedded DuckDB: in memory for the Parquet target and for parsing, or on a database file.
#include "engine/engine.hpp"

#include <cstdlib>
#include <set>

#include "base/file.hpp"
#include "base/json.hpp"
#include "base/lock.hpp"
#include "base/path.hpp"
#include "base/secrets.hpp"
#include "base/system.hpp"
#include "engine/dialects.hpp"
#include "engine/duckdb/connection.hpp"
#include "engine/duckdb/facts.hpp"

namespace quern::duckdb {
namespace {

constexpr std::string_view in_memory = ":memory:";

// DuckDB's default is the format of 0.10, in which text is slow to compress and each checkpoint converts statistics.
constexpr std::string_view new_file_options = ", storage_version 'v1.4.0'";

std::string literal(std::string_view text) { return duckdb_dialect().literal(text); }

std::string stem_of(std::string_view path) {
  return std::string(file_name(path).substr(0, file_name(path).rfind('.')));
}

// DuckDB's file lock keeps other processes out, but not a second command in this one.
class Claim {
 public:
  Claim(std::string path, const Patience& patience, const std::string& message) : path_(std::move(path)) {
    patience.wait(message, [&] {
      const std::scoped_lock lock(mutex);
      return claimed.insert(path_).second;
    });
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() {
    const std::scoped_lock lock(mutex);
    claimed.erase(path_);
  }

 private:
  static inline std::mutex mutex;
  static inline std::set<std::string> claimed;
  std::string path_;
};

std::vector<Attached> read_attachments(Settings& connection, const std::string& base) {
  std::vector<Attached> attached;
  const Json* list = connection.find("attach");
  if (list == nullptr) return attached;
  if (!list->is_array()) throw connection.invalid("attach", "must be a list of objects with a path");
  for (const Json& item : *list) {
    Settings entry(item, fmt("connection.attach[{}]", attached.size()));
    Attached next{entry.text("alias").value_or(""), entry.text("path").value_or(""),
                  entry.choice("type", {"duckdb", "sqlite", "postgres", "mysql"}).value_or("duckdb"),
                  entry.flag("read_only").value_or(true)};
    entry.finish();
    if (next.path.empty()) throw entry.invalid("path", "is required");
    if (is_one_of(next.type, {"duckdb", "sqlite"}) && next.path != in_memory) {
      if (next.alias.empty()) next.alias = stem_of(next.path);
      if (!is_url(next.path)) next.path = real_path(join_path(base, next.path));
    }
    if (next.alias.empty()) throw entry.invalid("alias", "is required for a connection string");
    attached.push_back(std::move(next));
  }
  return attached;
}

class DuckEngine final : public Engine {
 public:
  explicit DuckEngine(const EngineSettings& settings) : settings_(settings) {
    if (duckdb_library_version() != duckdb_version()) {
      throw Error(fmt("Quern was built for DuckDB {}, but found {}", duckdb_version(), duckdb_library_version()));
    }
    if (settings.connection) {
      Settings connection(*settings.connection, "connection");
      path_ = connection.text("path").value_or("");
      attached_ = read_attachments(connection, settings.base);
      connection.finish();
      if (path_.empty()) throw connection.invalid("path", "is required: a file, or \":memory:\"");
      if (path_ != in_memory) path_ = real_path(join_path(settings.base, path_));
    }
    open();
    admin_ = std::make_unique<DuckConnection>(database_.get(), getenv_);
    getenv_.install(admin_->handle());
    if (settings.reads_urls) admin_->execute("load " + literal(system::module_dir() + "/httpfs.duckdb_extension"));
    if (path_ != in_memory) attach_own_file();
    for (const Attached& other : attached_) attach(other);
  }

  std::unique_ptr<Connection> connect() override {
    auto connection = std::make_unique<DuckConnection>(database_.get(), getenv_);
    if (!catalog_.empty()) connection->execute(fmt("use {}.main", quote_name(catalog_)));
    if (!settings_.base.empty()) connection->execute("set file_search_path = " + literal(settings_.base));
    return connection;
  }

  // One more than the cores, so that a wait for the disk leaves none idle.
  int parallelism() const override { return system::cores() + 1; }

  // However small a CSV file is, reading it takes several buffers of 32 MB.
  int room_for_readers() override {
    const std::scoped_lock lock(admin_mutex_);
    std::int64_t limit = 0;  // "Unlimited" is no size, and no promise of memory either.
    attempt([&] { limit = parse_size(admin_->fetch_value("select current_setting('memory_limit')").value()); });
    constexpr std::int64_t bytes_each = 256 << 20;
    return static_cast<int>(limit / bytes_each);
  }

  void lock() override {}  // Opening the file was the lock.

  void diagnose(Connection& /*connection*/, Diagnosis& diagnosis) override {
    diagnosis.target = "duckdb " + path_;
    diagnosis.database = catalog_.empty() ? "memory" : catalog_;
    diagnosis.version = duckdb_version();
    diagnosis.attached = attached_;
    for (Attached& other : diagnosis.attached) other.path = without_credentials(other.path);
  }

  std::string version(Connection& /*connection*/) override { return std::string(duckdb_version()); }
  std::string timezone(Connection& /*connection*/) override { return duckdb_timezone(); }

  void set_threads(int threads) override {
    const std::scoped_lock lock(admin_mutex_);
    admin_->execute(threads > 0 ? fmt("set threads = {}", threads) : "reset threads");
  }

  void save_settings(Connection& /*connection*/) override {
    const std::scoped_lock lock(admin_mutex_);
    saved_ = shared_settings();
  }

  void restore_settings(Connection& /*connection*/) override {
    const std::scoped_lock lock(admin_mutex_);
    for (const auto& [name, value] : shared_settings()) {
      const auto before = saved_.find(name);
      if (before == saved_.end() || before->second == value) continue;
      // Some settings are shown in a form that SET does not take, but those start at their defaults.
      admin_->execute("reset global " + quote_name(name));
      if (shared_settings()[name] != before->second) {
        admin_->execute(fmt("set global {} = {}", quote_name(name), literal(before->second)));
      }
    }
  }

 private:
  void open() {
    Handle<duckdb_config, duckdb_destroy_config> config;
    duckdb_create_config(config.address());
    const auto set = [&](const char* name, const std::string& value) {
      if (duckdb_set_config(config.get(), name, value.c_str()) != DuckDBSuccess) {
        throw Error(fmt("DuckDB does not accept {} = {}", name, value));
      }
    };
    set("autoload_known_extensions", "true");
    set("autoinstall_known_extensions", std::getenv("QUERN_OFFLINE") == nullptr ? "true" : "false");
    // A file can be replaced during a run, and the cache would hold on to memory that the next model needs.
    set("enable_external_file_cache", "false");
    // So that what one model frees is not still held during the next. Each CSV file gets a buffer of 32 MB, and that
    // should not set it off.
    set("allocator_flush_threshold", "16MB");
    set("allocator_bulk_deallocation_flush_threshold", "40MB");
    // A checkpoint would rewrite each new table to even out its row groups. Deleting rows turns this back on.
    set("max_vacuum_tasks", "0");
    // The bundled httpfs is unsigned. This lifts the check for every extension, so only projects that need it get it.
    if (settings_.reads_urls) set("allow_unsigned_extensions", "true");
    if (settings_.memory_limit > 0) set("memory_limit", fmt("{}B", settings_.memory_limit));
    if (!settings_.spill_dir.empty()) set("temp_directory", settings_.spill_dir);
    char* failure = nullptr;
    if (duckdb_open_ext(nullptr, database_.address(), config.get(), &failure) != DuckDBSuccess) {
      throw Error("cannot start DuckDB: " + take(failure));
    }
  }

  // The file is attached, not opened, so that it can go by another name: DuckDB finds `an.x` ambiguous in an.duckdb.
  void attach_own_file() {
    catalog_ = stem_of(path_).substr(0, stem_of(path_).find('.', 1));
    const auto taken = [&](const std::string& schema) { return same_name(schema, catalog_); };
    while (is_one_of(catalog_, {"memory", "system", "temp", "main"}) || std::ranges::any_of(settings_.schemas, taken)) {
      catalog_ += "_db";
    }
    const std::string message = fmt("waiting for another command to close {}", path_);
    claim_.emplace(path_, settings_.patience, message);
    if (settings_.read_only && !stamp_of(path_)) {
      admin_->execute(fmt("attach ':memory:' as {}", quote_name(catalog_)));  // Nothing is built yet.
      return;
    }
    if (!stamp_of(path_)) create_file(message);
    settings_.patience.wait(message, [&] {
      try {
        admin_->execute(fmt("attach {} as {} (type duckdb{})", literal(path_), quote_name(catalog_),
                            settings_.read_only ? ", read_only" : ""));
        return true;
      } catch (const Error& error) {
        if (error.problem.message.find("Conflicting lock") == std::string::npos) throw;
        return false;
      }
    });
  }

  // Aside, since a full disk or a kill would leave part of a header, and DuckDB never opens such a file again.
  void create_file(const std::string& waiting_message) {
    make_dirs(std::string(parent_path(path_)));
    const File folder{std::string(parent_path(path_))};
    settings_.patience.wait(waiting_message, [&] { return try_lock(folder); });
    if (stamp_of(path_)) return;
    const std::string draft = path_ + ".quern-new";
    remove_tree(draft);
    admin_->execute(
        fmt("attach {} as _quern_new (type duckdb{}); detach _quern_new", literal(draft), new_file_options));
    move_into_place(draft, path_);
    folder.flush();
  }

  void attach(Attached other) {
    other.read_only = other.read_only || settings_.read_only;
    try {
      admin_->execute(fmt("attach {} as {} (type {}{})", literal(other.path), quote_name(other.alias), other.type,
                          other.read_only && other.path != in_memory ? ", read_only" : ""));
    } catch (Error& error) {
      error.problem.message = fmt("cannot attach '{}': {}", other.alias, error.problem.message);
      if (other.type != "duckdb" && error.problem.message.find("xtension") != std::string::npos) {
        error.problem.hint =
            fmt("install DuckDB's {0} extension: Quern does so when it has network access, or run `INSTALL {0}` in "
                "DuckDB {1}",
                other.type, duckdb_version());
      }
      throw;
    }
  }

  std::map<std::string, std::string> shared_settings() {
    std::map<std::string, std::string> settings;
    for (const auto& row :
         admin_->fetch("select name, value from duckdb_settings() where name not like '%threads'").rows) {
      settings[*row[0]] = row[1].value_or("");
    }
    return settings;
  }

  EngineSettings settings_;
  std::string path_{in_memory};
  std::string catalog_;
  std::vector<Attached> attached_;
  std::map<std::string, std::string> saved_;
  Getenv getenv_;
  std::optional<Claim> claim_;
  Handle<duckdb_database, duckdb_close> database_;
  std::mutex admin_mutex_;
  std::unique_ptr<DuckConnection> admin_;
};

}  // namespace
}  // namespace quern::duckdb

quern::Engine* quern_open_engine(const quern::EngineSettings& settings) {
  return new quern::duckdb::DuckEngine(settings);
}
