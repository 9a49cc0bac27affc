"""The five targets: how each is started, emptied, scripted by its own client, and read back for a checksum."""

import os
import shutil
import sqlite3
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import testbed
from bench.project import Model
from bench.relay import slow_relay
from testbed import HOST, TOOLS
from testbed.mysql import PROGRAMS
from testbed.process import Command

OFFLINE = "set autoinstall_known_extensions = false"
DUCKDB: Command = [TOOLS / "duckdb", "-init", os.devnull, "-bail", "-cmd", OFFLINE]


@dataclass(frozen=True)
class Site:
    """Where one tool works: its project's folder, and the schema that it builds."""

    folder: Path
    schema: str


@dataclass(frozen=True)
class Reading:
    """What to checksum: some columns, by default all, of a table or subquery."""

    relation: str
    columns: Sequence[str] = ("*",)

    @property
    def sql(self) -> str:
        return f"select {', '.join(self.columns)} from {self.relation} as r"


class Engine(ABC):
    name: str
    raw_schema = "raw"
    checksum: str  # an aggregate over whole rows `t`

    @classmethod
    @contextmanager
    def started(cls) -> Iterator[Self]:
        yield cls()

    @abstractmethod
    def database(self, folder: Path) -> testbed.Database: ...

    @abstractmethod
    def client(self, script: str) -> Command | None:
        """The command with which the engine's own client runs a file, if it is installed."""

    def connection(self, folder: Path) -> Mapping[str, object]:
        """For the tools' config."""
        return self.database(folder).connection

    def env(self) -> Mapping[str, str]:
        return {}

    def prefix(self, site: Site) -> str:
        return f"{site.schema}."

    def open_schema(self, site: Site) -> str:
        return f"create schema {site.schema};"

    def create(self, site: Site, model: Model) -> str:
        return f"create table {self.table(site, model)} as {model.plain_sql(self.prefix(site))};"

    def table(self, site: Site, model: Model) -> str:
        return self.prefix(site) + model.name

    def source(self, name: str) -> str:
        return f"{self.raw_schema}.{name}"

    def create_source(self, name: str, select: str, index: str | None = None) -> str:
        indexing = f"create index {name}_{index} on {self.source(name)} ({index});" if index else ""
        return f"create schema if not exists raw; create table {self.source(name)} as {select}; {indexing}"

    def date_after(self, start: str, days: str) -> str:
        return f"date '{start}' + cast({days} as integer)"

    def drop_schema(self, site: Site) -> None:  # noqa: B027
        """Drops what a tool built outside its folder."""

    def interrupt(self) -> None:  # noqa: B027
        """Ends the statements that a stopped tool left running."""

    def rows(self, site: Site, sql: str) -> list[list[str]]:
        return self.database(site.folder).sql(sql)

    def digests(self, site: Site, readings: Sequence[Reading]) -> list[str]:
        """For each reading, its row count and a checksum that ignores the rows' order."""
        script = "".join(f"select count(*), {self.checksum} from ({reading.sql}) as t;\n" for reading in readings)
        return [" ".join(row) for row in self.database(site.folder).sql(script)]


class DuckDb(Engine):
    name = "DuckDB"
    checksum = "sum(hash(t))"
    file = "warehouse.duckdb"

    def database(self, folder: Path) -> testbed.Database:
        return testbed.DuckDb(folder, self.file)

    def client(self, script: str) -> Command:
        return [*DUCKDB, "-csv", self.file, "-f", script]

    def create_source(self, name: str, select: str, index: str | None = None) -> str:
        return super().create_source(name, select)  # ranges are found by zone maps, not indexes


class Parquet(DuckDb):
    name = "Parquet"
    file = ":memory:"

    def prefix(self, site: Site) -> str:
        return ""

    def open_schema(self, site: Site) -> str:
        return ""

    def create(self, site: Site, model: Model) -> str:
        output = f"'build/{model.name}.parquet'"
        if model.partition_by:
            output = (
                f"'build/{model.name}' (format parquet, partition_by {model.partition_by}, write_partition_columns)"
            )
        return f"copy ({model.plain_sql()}) to {output}; create view {model.name} as from {self.table(site, model)};"

    def table(self, site: Site, model: Model) -> str:
        if model.config.get("materialized") == "incremental":
            return f"'history/{model.name}/*.parquet'"
        return f"'build/{model.name}/*/*.parquet'" if model.partition_by else f"'build/{model.name}.parquet'"

    def source(self, name: str) -> str:
        return f"'{name}.parquet'"

    def create_source(self, name: str, select: str, index: str | None = None) -> str:
        return f"copy ({select}) to {self.source(name)};"


class Sqlite(Engine):
    name = "SQLite"
    raw_schema = "main"

    def database(self, folder: Path) -> testbed.Database:
        return testbed.Sqlite(folder)

    def client(self, script: str) -> Command | None:
        program = shutil.which("sqlite3")
        return [program, "-init", os.devnull, "-bail", "warehouse.db", f".read {script}"] if program else None

    def open_schema(self, site: Site) -> str:
        return f"attach '{site.schema}.db' as {site.schema};"

    def create_source(self, name: str, select: str, index: str | None = None) -> str:
        indexing = f"create index {name}_{index} on {name} ({index});" if index else ""
        return f"create table {name} as {select}; {indexing}"

    def date_after(self, start: str, days: str) -> str:
        return f"datetime('{start}', ({days}) || ' days')"

    @contextmanager
    def _opened(self, site: Site) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(site.folder / "warehouse.db")) as database:
            database.execute("attach ? as ?", (f"{site.folder}/{site.schema}.db", site.schema))
            yield database

    def rows(self, site: Site, sql: str) -> list[list[str]]:
        with self._opened(site) as database:
            return [[str(value) for value in row] for row in database.execute(sql)]

    def digests(self, site: Site, readings: Sequence[Reading]) -> list[str]:
        """SQLite has no hash function, so the rows are summed here."""
        with self._opened(site) as database:
            hashes = ([zlib.crc32(repr(row).encode()) for row in database.execute(each.sql)] for each in readings)
            return [f"{len(rows)} {sum(rows)}" for rows in hashes]


class Postgres(Engine):
    name = "Postgres"
    checksum = "sum(hashtextextended(t::text, 0))"
    server: testbed.Postgres

    @classmethod
    @contextmanager
    def started(cls) -> Iterator[Self]:
        engine = cls()
        with testbed.postgres_server(durable=True) as engine.server:
            yield engine

    def database(self, folder: Path) -> testbed.Database:
        return self.server

    def client(self, script: str) -> Command:
        address = f"host={HOST} port={self.server.port} user={self.server.user} dbname={self.server.database}"
        return [TOOLS / "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--file={script}", address]

    def env(self) -> Mapping[str, str]:
        return {"PGPASSWORD": self.server.password}

    def create_source(self, name: str, select: str, index: str | None = None) -> str:
        return super().create_source(name, select, index) + f"vacuum analyze {self.source(name)};"

    def drop_schema(self, site: Site) -> None:
        self.server.sql(f"drop schema if exists {site.schema} cascade; checkpoint")

    def interrupt(self) -> None:
        others = "backend_type = 'client backend' and pid <> pg_backend_pid()"
        self.server.sql(f"select pg_terminate_backend(pid) from pg_stat_activity where {others}")


class MySql(Engine):
    name = "MySQL"
    server: testbed.MySql

    @classmethod
    @contextmanager
    def started(cls) -> Iterator[Self]:
        engine = cls()
        with testbed.mysql_server(durable=True) as engine.server:
            engine.server.sql(f"create database {engine.server.database}")
            yield engine

    def database(self, folder: Path) -> testbed.Database:
        return self.server

    def client(self, script: str) -> Command:
        address = [f"--host={HOST}", f"--port={self.server.port}", f"--user={self.server.user}", self.server.database]
        return [PROGRAMS / "mysql", "--no-defaults", f"--execute=source {script}", *address]

    def env(self) -> Mapping[str, str]:
        return {"MYSQL_PWD": self.server.password}

    def date_after(self, start: str, days: str) -> str:
        return f"date '{start}' + interval ({days}) day"

    def drop_schema(self, site: Site) -> None:
        self.server.sql(f"drop schema if exists {site.schema}")

    def interrupt(self) -> None:
        busy = "command = 'Query' and id <> connection_id()"
        for (session,) in self.server.sql(f"select id from information_schema.processlist where {busy}"):
            self.server.sql(f"kill {session}")

    def digests(self, site: Site, readings: Sequence[Reading]) -> list[str]:
        """MySQL has no value for a whole row, so a view gives the columns' names."""
        script = f"use {self.server.database};\n"
        for reading in readings:
            script += f"""
                create or replace view reading as {reading.sql};
                select concat('select count(*), sum(crc32(concat_ws(0x1f, ',
                              group_concat('quote(`', column_name, '`)' order by ordinal_position), '))) from reading')
                into @digest from information_schema.columns where table_schema = database() and table_name = 'reading';
                prepare digest from @digest;
                execute digest;"""
        return [" ".join(row) for row in self.server.sql(script)]


class _Distant(Engine):
    """The tools reach the server through a relay that makes each round trip take 20 ms."""

    server: testbed.Postgres | testbed.MySql
    relay_port: int

    @classmethod
    @contextmanager
    def started(cls) -> Iterator[Self]:
        with super().started() as engine, slow_relay(engine.server.port, one_way_seconds=0.01) as engine.relay_port:
            yield engine

    def connection(self, folder: Path) -> Mapping[str, object]:
        return {**self.server.connection, "port": self.relay_port}


class DistantPostgres(_Distant, Postgres):
    server: testbed.Postgres


class DistantMySql(_Distant, MySql):
    server: testbed.MySql
