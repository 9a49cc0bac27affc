"""The programs that are timed: how each wants a project laid out, and its commands for one of Quern's verbs."""

import json
import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.engines import DUCKDB, OFFLINE, Engine, Parquet, Site
from bench.project import Model, Project
from testbed import TOOLS
from testbed.process import Command

CORES = os.process_cpu_count() or 1
MAKE: Command = [TOOLS / "make", f"-j{CORES}"]
EMBED = Path(__file__).with_name("embed.mjs")

type Files = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Job:
    project: Project
    engine: Engine
    site: Site


@dataclass(frozen=True)
class Tool(ABC):
    name: str

    @abstractmethod
    def files(self, job: Job) -> Files:
        """The path and text of each file of the project."""

    @abstractmethod
    def commands(self, job: Job, verb: str, args: Sequence[str]) -> Sequence[Command]:
        """What does the work of `quern VERB ARGS`."""

    def env(self) -> Mapping[str, str]:
        return {}


@dataclass(frozen=True)
class Quern(Tool):
    """Gets each peer's own project, except that on Parquet its column tests stay column tests."""

    binary: Path

    def files(self, job: Job) -> Files:
        return _quern_files(job)

    def commands(self, job: Job, verb: str, args: Sequence[str]) -> Sequence[Command]:
        return [[self.binary, verb, *args]]


@dataclass(frozen=True)
class Make(Tool):
    """duckdb.mk, or Quern's stand-in for it."""

    include: str

    def files(self, job: Job) -> Files:
        duckdb = shlex.join([str(TOOLS / "duckdb"), "-cmd", OFFLINE, *_httpfs(job)])
        yield "Makefile", f"DUCKDB = {duckdb}\ninclude {self.include}\n{job.project.make_rules}"
        yield from _plain_files(job, with_config=False)
        for model in job.project.models:
            yield from ((f"tests/{name}.sql", sql) for name, sql in model.test_queries())

    def commands(self, job: Job, verb: str, args: Sequence[str]) -> Sequence[Command]:
        if verb == "query":
            return [[*MAKE, "query", f"Q={args[0]}"]]
        goals = {"build": ["all", "test"] if _has_tests(job) else [], "test": ["test"], "plan": ["-n"]}
        return [[*MAKE, *goals[verb]]]


@dataclass(frozen=True)
class QuernMake(Make):
    binary: Path

    def env(self) -> Mapping[str, str]:
        return {"PATH": os.pathsep.join([str(self.binary.parent), os.defpath])}


@dataclass(frozen=True)
class DbtJs(Tool):
    node: Path
    package: Path

    def files(self, job: Job) -> Files:
        return _dbt_js_files(job)

    def commands(self, job: Job, verb: str, args: Sequence[str]) -> Sequence[Command]:
        verbs = [verb] if verb != "build" else ["run", "test"] if _has_tests(job) else ["run"]
        return [[self.node, self.package / "bin/dbt-js.js", each, *args] for each in verbs]


@dataclass(frozen=True)
class NodeApp(DbtJs):
    """An app that imports dbt-js, or Quern's package with its binary."""

    binary: Path | None = None

    def files(self, job: Job) -> Files:
        return _quern_files(job)

    def commands(self, job: Job, verb: str, args: Sequence[str]) -> Sequence[Command]:
        return [[self.node, EMBED, self.package, verb, *args]]

    def env(self) -> Mapping[str, str]:
        return {"QUERN_BIN": str(self.binary)} if self.binary else {}


@dataclass(frozen=True)
class Bare(Tool):
    """One process of the engine's own client, which runs the same SQL in order and keeps no state."""

    def files(self, job: Job) -> Files:
        engine, site, models = job.engine, job.site, job.project.models
        tables = [engine.create(site, model) for model in models]
        tests = [f"{sql};" for model in models for _, sql in model.test_queries(engine.prefix(site))]
        yield "build.sql", "\n".join([engine.open_schema(site), *job.project.macros, *tables, *tests, ""])

    def commands(self, job: Job, verb: str, args: Sequence[str]) -> Sequence[Command]:
        if verb == "query":
            return [[*DUCKDB, "-csv", "-c", args[0]]]
        (job.site.folder / "build").mkdir(exist_ok=True)
        client = job.engine.client("build.sql")
        assert client is not None
        return [[client[0], *_httpfs(job), *client[1:]]]


def _httpfs(job: Job) -> list[str]:
    """Options for DuckDB's client to load the httpfs that Quern bundles, which is unsigned."""
    if not any("http://" in model.sql for model in job.project.models):
        return []
    [extension] = TOOLS.parent.glob("duckdb/extensions/*/*/httpfs.duckdb_extension")
    return ["-unsigned", "-cmd", f"load '{extension}'"]


def _has_tests(job: Job) -> bool:
    return any(model.tests for model in job.project.models)


def _config_comment(model: Model, **defaults: object) -> str:
    config = defaults | dict(model.config) | ({"tests": model.tests} if model.tests else {})
    return f"/* config: {json.dumps(config)} */\n" if config else ""


def _plain_files(job: Job, with_config: bool) -> Files:
    for model in job.project.models:
        suffix = f"@{model.partition_by}" if model.partition_by else ""
        yield f"models/{model.name}{suffix}.sql", (_config_comment(model) if with_config else "") + model.plain_sql()
    if job.project.macros:
        yield "macros/macros.sql", "\n".join(job.project.macros)


def _quern_files(job: Job) -> Files:
    return _plain_files(job, with_config=True) if isinstance(job.engine, Parquet) else _dbt_js_files(job)


def _dbt_js_files(job: Job) -> Files:
    connection = dict(job.engine.connection(job.site.folder))
    yield "dbtjs.config.json", json.dumps({"connection": connection, "schema": job.site.schema})
    for model in job.project.models:
        yield f"models/{model.name}.sql", _config_comment(model, materialized="table") + model.sql
