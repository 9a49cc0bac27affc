#include <cerrno>
#include <fstream>
#include <system_error>

#include "commands.hpp"
#include "output.hpp"

namespace quern::cli {

void write_trace(const std::string& path, const Report& report) {
  Json events = Json::array();
  for (const Outcome& node : report.nodes) {
    if (node.worker == 0 || node.status == Status::fresh) continue;
    Json details{{"status", name_of(node.status)}, {"reason", node.reason}};
    if (node.rows) details["rows"] = *node.rows;
    events.push_back({{"name", node.name},
                      {"cat", node.materialized},
                      {"ph", "X"},
                      {"ts", node.started_ms * 1000},
                      {"dur", node.duration_ms * 1000},
                      {"pid", 1},
                      {"tid", node.worker},
                      {"args", details}});
  }
  std::ofstream file(path);
  file << Json{{"traceEvents", events}}.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n' << std::flush;
  if (!file) throw Error("cannot write the trace to " + path + ": " + std::generic_category().message(errno));
}

}  // namespace quern::cli
