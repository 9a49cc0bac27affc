"""Two writers, interruptions, and things that change while a build runs."""

import os
import signal
import time

import pytest

from harness.project import TIMEOUT_SECONDS
from harness.targets import on

PROMPTLY = 15  # seconds: ample on a busy machine, and far less than a slow query takes


def start_slow_rebuild(project):
    """Builds `slow` and its reader, then leaves a rebuild of it running."""
    project.models(slow="select 7 as n", reader="select * from slow")
    project.build()
    project.models(slow=project.target.slow_query)
    running = project.start("quern", "build", "--json")
    running.wait_for(r'"start"')
    time.sleep(0.2)  # for the query to reach the engine
    return running


@on("all")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_an_interrupt_cancels_the_query_and_keeps_the_table(project, stop):
    running = start_slow_rebuild(project)
    running.process.send_signal(stop)
    assert running.finish(130, 128 + stop, timeout=PROMPTLY).result["ok"] is False
    assert project.rows("slow") == [["7"]]

    project.models(slow="select 8 as n")
    assert project.start("quern", "build", "--json").finish(0, timeout=PROMPTLY).built == {"slow", "reader"}


@on("parquet")
def test_an_interrupt_during_start_up_is_not_lost(project):
    project.models(slow="select count(*) from range(100_000_000_000) as t(i) where i % 7 = 1")
    for microseconds in range(0, 3000, 10):
        running = project.start("quern", "build")
        time.sleep(microseconds / 1e6)
        running.process.terminate()
        running.finish(130, -signal.SIGTERM, timeout=PROMPTLY)


@on("all")
def test_the_next_build_recovers_from_a_kill(project):
    running = start_slow_rebuild(project)
    running.process.kill()
    running.finish(-signal.SIGKILL)
    assert project.rows("slow") == [["7"]]

    project.models(slow="select 8 as n")
    assert project.build().built == {"slow", "reader"}
    assert project.rows("reader") == [["8"]]


@on("all")
def test_a_second_writer_waits_and_says_so(project):
    first = start_slow_rebuild(project)
    project.models(other="select 1 as n")
    second = project.start("quern", "build", "--json", "other")
    second.wait_for("waiting")
    assert '"start"' not in second.outcome.stdout

    first.process.send_signal(signal.SIGINT)
    assert second.finish(0).built == {"other"}


@on("all")
def test_a_waiting_writer_can_be_interrupted(project):
    first = start_slow_rebuild(project)
    second = project.start("quern", "build")
    second.wait_for("waiting")
    second.process.send_signal(signal.SIGINT)
    second.finish(130, timeout=PROMPTLY)
    first.process.send_signal(signal.SIGINT)
    first.finish(130)


@on("servers")
def test_the_lock_lives_in_the_database(project):
    first = start_slow_rebuild(project)
    project.clone("another-host")
    project.models(slow="select 8 as n")
    second = project.start("quern", "build", "--json")
    second.wait_for("waiting")
    first.process.send_signal(signal.SIGINT)
    assert second.finish(0).built == {"slow", "reader"}


@on("all")
def test_builds_started_together_do_the_work_once(project):
    chain = {"m0": "select 0 as n"} | {f"m{i}": f"select n + 1 as n from m{i - 1}" for i in range(1, 8)}
    project.models(**chain)
    builds = [project.start("quern", "build", "--json") for _ in range(3)]
    assert sorted(name for build in builds for name in build.finish(0).built) == sorted(chain)
    assert project.rows("m7") == [["7"]]


@on("parquet", "servers")
def test_a_reader_sees_the_old_table_during_a_rebuild(project):
    running = start_slow_rebuild(project)
    reader = project.start("quern", "query", "--format", "csv", "select * from slow")
    assert reader.finish(0, timeout=PROMPTLY).stdout == "n\n7\n"
    running.process.send_signal(signal.SIGINT)
    running.finish(130)


@on("duckdb")
def test_a_reader_of_a_duckdb_file_waits_for_the_writer(project):
    running = start_slow_rebuild(project)
    reader = project.start("quern", "query", "--format", "csv", "select * from slow")
    reader.wait_for("waiting")
    running.process.send_signal(signal.SIGINT)
    assert reader.finish(0).stdout == "n\n7\n"


@on("postgres", "mysql")
def test_a_dropped_connection_is_a_clean_failure(project):
    running = start_slow_rebuild(project)
    if project.target.name == "postgres":
        others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
        project.database.sql(f"select pg_terminate_backend(pid) {others}")
    else:
        others = "from information_schema.processlist where user = 'quern' and id <> connection_id()"
        project.database.sql("".join(f"kill {id};" for (id,) in project.database.sql(f"select id {others}")))
    assert "connection" in running.finish(1, timeout=PROMPTLY).said.lower()
    assert project.rows("slow") == [["7"]]

    project.models(slow="select 8 as n")
    assert project.build().built == {"slow", "reader"}


@on("parquet", "duckdb")
@pytest.mark.parametrize("path", ["data/in.csv", "models/a.sql"])
def test_a_file_rewritten_while_its_model_runs_is_seen_next_time(project, path):
    project.write("data/in.csv", "n\n1\n")
    project.write("remote/gate.csv", "g\n0\n")
    project.models(a=f"select 1 as version, n from 'data/in.csv', '{project.web.url}/gate.csv'")
    with project.web.stalled() as download_began:
        running = project.start("quern", "build")
        assert download_began.wait(TIMEOUT_SECONDS)
        project.write(path, (project.root / path).read_text().replace("1", "2", 1))
    running.finish(0)

    assert project.build().built == {"a"}
    assert project.rows("select version + n from a") == [["3"]]


@on("postgres")
def test_parallel_swaps_under_one_view_do_not_deadlock(project):
    view = '/* config: {"materialized": "view"} */ select a.n + b.n as n from a, b'
    project.models(a="select 1 as n", b="select 2 as n", joined=view)
    project.build()
    for _ in range(100):
        assert project.quern("run", "--json", "-j2", "a", "b").built == {"a", "b"}
    assert project.rows("joined") == [["3"]]


@on("parquet", "duckdb")
@pytest.mark.parametrize(("options", "at_once"), [(["--memory-limit=4GB"], 12), (["-j2"], 2)])
def test_small_remote_sources_do_not_wait_for_a_core(project, options, at_once):
    for n in range(12):
        project.write(f"remote/{n}.csv", f"n\n{n}\n")
        project.models(**{f"m{n}": f"from read_csv('{project.web.url}/{n}.csv')"})
    with project.web.stalled():
        running = project.start("quern", "build", "--json", *options)
        running.wait_for(rf'(?s)("start".*){{{at_once}}}')
        time.sleep(0.2)
        assert running.outcome.stdout.count('"start"') == at_once
    assert len(running.finish(0).built) == 12
    assert project.rows("m7") == [["7"]]


@on("parquet")
def test_remote_sources_leave_each_other_room_in_memory(project):
    for n in range(32):
        project.write(f"remote/{n}.csv", f"n\n{n}\n")
        project.models(**{f"m{n}": f"from read_csv('{project.web.url}/{n}.csv')"})
    limit = 96 * (os.process_cpu_count() + 1)
    with project.web.stalled() as download_began:
        running = project.start("quern", "build", "--json", f"--memory-limit={limit}MB")
        assert download_began.wait(TIMEOUT_SECONDS)
        time.sleep(0.3)  # for the others to take their buffers
    assert len(running.finish(0).built) == 32


@on("parquet")
def test_an_interrupted_seed_has_not_failed(project):
    project.write("seeds/s.csv", "n,text\n" + "1,one\n" * 3_000_000)
    for hundredths in range(8):
        running = project.start("quern", "seed", "--json")
        running.wait_for(r'"start"')
        time.sleep(0.1 + hundredths / 100)
        running.process.send_signal(signal.SIGINT)
        assert '"fail"' not in running.finish(130, timeout=PROMPTLY).stdout
