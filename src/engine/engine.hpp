// A database, and the module that drives it. Modules load on first use, so a command pays only for its own driver.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>

#include "base/error.hpp"
#include "engine/connection.hpp"
#include "quern/quern.hpp"

namespace quern {

struct EngineSettings {
  // The config's `connection`, without `type` and with ${ENV} filled in. A key that the module does not know is an
  // error.
  std::shared_ptr<const nlohmann::ordered_json> connection;
  std::string base;  // Goes before relative paths: empty if the project is the working directory.
  Strings schemas;   // Those that the project writes, the default first.
  bool read_only = false;
  Patience patience;

  // For DuckDB.
  std::int64_t memory_limit = 0;
  std::string spill_dir;
  bool reads_urls = false;
};

// Safe to share between threads. It outlives its connections.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual std::unique_ptr<Connection> connect() = 0;

  // How many connections can usefully write at once.
  virtual int parallelism() const = 0;

  // How many can read a small file at once and leave room in memory, for an engine that computes in this process.
  virtual int room_for_readers() { return parallelism(); }

  // Waits until no other command is writing to these schemas, and keeps others out until this engine is destroyed.
  // A dead process's lock ends by itself.
  virtual void lock() = 0;

  // Fills in `target` (never with a password), `database`, `version` and `attached`.
  virtual void diagnose(Connection& connection, Diagnosis& diagnosis) = 0;

  // What, about the engine, can change a result: its version, and its time zone.
  virtual std::string version(Connection& connection) = 0;
  virtual std::string timezone(Connection& connection) = 0;

  // Sets how many threads one statement may use, for an engine that computes in this process. 0 means all.
  virtual void set_threads(int /*threads*/) {}

  // Settings that reach every connection: `restore_settings` undoes what changed since `save_settings`. Session state
  // needs no undoing, as a connection that ran a hook is closed.
  virtual void save_settings(Connection& /*connection*/) {}
  virtual void restore_settings(Connection& /*connection*/) {}
};

std::unique_ptr<Engine> open_engine(std::string_view type, const EngineSettings& settings);

}  // namespace quern

// Each module defines this.
extern "C" quern::Engine* quern_open_engine(const quern::EngineSettings& settings);
