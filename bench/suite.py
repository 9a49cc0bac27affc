"""Every row of the benchmark, with its target."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Literal

from bench.engines import DistantMySql, DistantPostgres, DuckDb, Engine, MySql, Parquet, Postgres, Sqlite
from bench.project import Project
from bench.scenarios import (
    AppQuery,
    Cold,
    CommentEdited,
    Compile,
    Increment,
    Lineage,
    Listing,
    Lookup,
    Prune,
    Query,
    Tests,
    Unchanged,
    Warm,
    Watch,
)
from bench.workloads import usual, wide
from bench.workloads.supplies import Supplies

MILLION = 1_000_000
DATABASES: tuple[type[Engine], ...] = (DuckDb, Sqlite, Postgres, MySql)
TARGETS: tuple[type[Engine], ...] = (Parquet, *DATABASES)

type Face = Literal["cli", "make", "node"]
type Workload = Callable[[Supplies, int], Project]


@dataclass(frozen=True)
class Target:
    speedup: float | None = None  # the peer's time over Quern's, at least
    _: KW_ONLY
    seconds: float | None = None  # Quern's own time, at most
    megabytes: float | None = None
    no_more_memory: bool = False
    nothing_rebuilt: bool = False
    tenth: str | None = None  # the row with a tenth of the work, which must take at least a twelfth of the time


@dataclass(frozen=True)
class Work:
    name: str
    engine: type[Engine]
    workload: Workload
    size: int
    target: Target = field(default_factory=Target)
    scenario: Cold = field(default_factory=Cold)
    _: KW_ONLY
    face: Face = "cli"
    has_peer: bool = True  # duckdb.mk on Parquet, dbt-js on a database
    has_floor: bool = True


def _parquet() -> Iterator[Work]:
    small = usual.small_models
    for count in (300, 3_000):
        yield Work(f"Parquet: {count:,} small models", Parquet, small, count, Target(20))
    for count, speedup in ((9, 2), (300, 5), (3_000, 10)):
        yield Work(f"Parquet: nothing to do, {count:,} models", Parquet, small, count, Target(speedup), Unchanged())
    edited = "Parquet: comment edited in a root of 300"
    yield Work(edited, Parquet, small, 300, Target(nothing_rebuilt=True), CommentEdited())
    yield Work("Parquet: large pipeline", Parquet, usual.pipeline, 10 * MILLION, Target(2, no_more_memory=True))
    yield Work("Parquet: lineage of 1,000 models", Parquet, small, 1_000, Target(seconds=1), Lineage(), has_peer=False)
    yield Work(
        "Parquet: a save under watch, 1,000 models", Parquet, small, 1_000, Target(seconds=0.1), Watch(), has_peer=False
    )


def _databases() -> Iterator[Work]:
    small = usual.small_models
    for engine, speedup in zip(DATABASES, (3, 3, 2, 2), strict=True):
        yield Work(f"{engine.name}: 300 small tables", engine, small, 300, Target(speedup))
    yield Work("DuckDB: 3,000 small tables", DuckDb, small, 3_000, Target(5))
    yield Work("DuckDB: large pipeline", DuckDb, usual.pipeline, 10 * MILLION, Target(1.5, no_more_memory=True))
    for engine, speedup in zip(DATABASES, (30, 4, 5, 3), strict=True):
        yield Work(f"{engine.name}: seed of 200,000 rows", engine, usual.seed, 200_000, Target(speedup), Cold("seed"))
    yield Work("Compile 10,000 models", DuckDb, small, 10_000, Target(5, megabytes=100), Compile("compile"))


def _increments() -> Iterator[Work]:
    backfill = Cold("run", "--event-time-start", usual.YEAR[0], "--event-time-end", usual.YEAR[1])
    for name, workload, size, speedup, scenario in (
        ("365 daily microbatches", usual.microbatch, MILLION, 2, backfill),
        ("delete+insert of 1M rows into 10M", usual.delete_insert, 10 * MILLION, 1, Increment()),
    ):
        for engine in DATABASES:
            yield Work(f"{engine.name}: {name}", engine, workload, size, Target(speedup), scenario)
        yield Work(f"Parquet: {name}", Parquet, workload, size, scenario=scenario, has_peer=False)


def _faces() -> Iterator[Work]:
    small = usual.small_models
    yield Work("Make: 300 small models", Parquet, small, 300, Target(10), face="make")
    yield Work("Make: nothing to do, 300 models", Parquet, small, 300, Target(1), Unchanged(), face="make")
    ruled = partial(Work, engine=Parquet, workload=usual.with_a_rule, size=300, face="make")
    yield ruled("Make: 300 small models and a rule", target=Target(10))
    yield ruled("Make: nothing to do, 300 models and a rule", target=Target(1), scenario=Unchanged())
    for name, sql in (("one row", "select * from {schema}facts where id = 3"), ("1M rows", "from {schema}facts")):
        yield Work(f"Node: query of {name}", DuckDb, usual.one_table, MILLION, Target(1), AppQuery(sql), face="node")


def _commands() -> Iterator[Work]:
    """Each command, through each face that has it, on each target. The peer is there if it has the command too."""
    small, tested = usual.small_models, usual.tested_models
    for engine in TARGETS:
        is_parquet = engine is Parquet
        commands: list[tuple[str, Workload, int, Cold, dict[Face, bool]]] = [
            ("build", tested, 100, Cold(), {"cli": True, "node": not is_parquet, "make": True}),
            ("build with no change", tested, 100, Warm(), {"cli": True, "node": not is_parquet, "make": True}),
            ("run", small, 100, Warm("run"), {"cli": not is_parquet, "node": not is_parquet}),
            ("test", tested, 100, Tests(), {"cli": True, "node": not is_parquet, "make": True}),
            ("seed", usual.seed, 1_000, Cold("seed"), {"cli": not is_parquet, "node": not is_parquet}),
            ("plan", small, 100, Listing("plan"), {"cli": False, "node": False, "make": False}),
            ("ls", small, 100, Listing("ls"), {"cli": not is_parquet, "node": not is_parquet}),
            ("compile", small, 100, Compile("compile"), {"cli": not is_parquet, "node": not is_parquet}),
            ("query", small, 100, Lookup(), {"cli": False, "node": not is_parquet, "make": False}),
            ("prune", small, 100, Prune(), {"cli": False}),
        ]
        for verb, workload, size, scenario, faces in commands:
            for face, has_peer in faces.items():
                if face != "make" or is_parquet:
                    name, target = f"{engine.name}: {verb}, by {face}", Target(1 if has_peer else None)
                    yield Work(
                        name, engine, workload, size, target, scenario, face=face, has_peer=has_peer, has_floor=False
                    )


def _wide() -> Iterator[Work]:
    level = Target(1)
    shapes: list[tuple[str, Workload, int, tuple[type[Engine], ...]]] = [
        ("500 columns", wide.many_columns, 500, (Parquet, DuckDb)),
        ("2,000-line models", wide.long_models, 2_000, (Parquet, DuckDb)),
        ("chain of 500", wide.chain, 500, TARGETS),
        ("fan-out of 1,000", wide.fan_out, 1_000, TARGETS),
        ("10,000 files under a glob", wide.globbed_files, 10_000, (Parquet, DuckDb)),
        ("5,000 partitions", wide.partitions, 5_000, (Parquet,)),
        ("200 macros", wide.macros, 200, (Parquet,)),
        ("long text", wide.long_text, 200_000, (Parquet, DuckDb)),
        ("text keys", wide.text_keys, 5 * MILLION, (Parquet, DuckDb)),
    ]
    for name, workload, size, engines in shapes:
        yield from (Work(f"{engine.name}: {name}", engine, workload, size, level) for engine in engines)
        if workload in (wide.long_models, wide.globbed_files, wide.partitions, wide.macros):
            yield Work(f"Parquet: nothing to do, {name}", Parquet, workload, size, level, Unchanged())

    text_keyed = partial(usual.delete_insert, key="md5(concat(i, ''))")
    for engine in (DuckDb, Postgres):
        yield Work(f"{engine.name}: delete+insert by text keys", engine, text_keyed, MILLION, level, Increment())
    for embedded in (Parquet, DuckDb):
        name = f"{embedded.name}: test of the large pipeline"
        yield Work(name, embedded, usual.pipeline, 10 * MILLION, level, Warm("test"))
    yield Work("List 10,000 models", DuckDb, usual.small_models, 10_000, level, Listing("ls"))
    alone = partial(Work, engine=Parquet, has_peer=False)
    yield alone("Parquet: plan of 3,000 models", workload=usual.small_models, size=3_000, scenario=Listing("plan"))
    for server in (DistantPostgres, DistantMySql):
        distant = partial(Work, engine=server, target=level, has_floor=False)
        yield distant(f"{server.name}: 100 small tables, 20 ms away", workload=usual.small_models, size=100)
        yield distant(
            f"{server.name}: seed of 200,000 rows, 20 ms away", workload=usual.seed, size=200_000, scenario=Cold("seed")
        )
    remote = partial(Work, engine=Parquet, workload=wide.remote_sources, size=100, target=level)
    yield remote("Parquet: 100 remote sources at 50 ms")
    yield remote("Parquet: nothing to do, 100 remote sources at 50 ms", scenario=Unchanged())
    one_row = Query("select * from m4 where id = 3")
    yield alone("Parquet: query of one row, 3,000 models", workload=usual.small_models, size=3_000, scenario=one_row)
    yield alone("Parquet: query of 1M rows", workload=usual.one_table, size=MILLION, scenario=Query("from facts"))


def _growth() -> Iterator[Work]:
    def twins(name: str, engine: type[Engine], workload: Workload, size: int, scenario: Cold) -> Iterator[Work]:
        tenth, whole = (f"{engine.name}: {name.format(count)}" for count in (size // 10, size))
        yield Work(tenth, engine, workload, size // 10, Target(), scenario, has_peer=False)
        yield Work(whole, engine, workload, size, Target(tenth=tenth), scenario, has_peer=False)

    for embedded in (Parquet, DuckDb):
        yield from twins("{:,} models", embedded, usual.small_models, 30_000, Cold())
        limited = Cold("build", "--memory-limit", "2GB")
        yield from twins("{:,} orders in 2 GB", embedded, usual.pipeline, 100 * MILLION, limited)
    yield from twins("{:,} models, nothing to do", Parquet, usual.small_models, 30_000, Unchanged())
    for engine in DATABASES:
        yield from twins("{:,} rows seeded", engine, usual.seed, 2 * MILLION, Cold("seed"))


GROUPS = {
    "targets": [*_parquet(), *_databases(), *_increments()],
    "faces": [*_faces()],
    "commands": [*_commands()],
    "wide": [*_wide()],
    "growth": [*_growth()],
}
