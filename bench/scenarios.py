"""What is timed, from which state, and what must come out equal."""

import json
import os
import re
import subprocess
import time
import zlib
from collections.abc import Mapping
from typing import ClassVar

from bench.engines import Reading
from bench.measure import Failure, Sample
from bench.tools import Bare, Make, NodeApp, Quern, QuernMake
from bench.trial import Trial

SETTLING_SECONDS = 0.1  # very new files are hashed, not trusted by their timestamps


class Cold:
    """Runs a command with no outputs and no caches."""

    repeats: ClassVar = 1  # multiplies the number of runs

    def __init__(self, verb: str = "build", *args: str) -> None:
        self.verb, self.args = verb, args

    @property
    def has_floor(self) -> bool:
        return self.verb == "build"

    def prepare(self, trial: Trial) -> None:
        """Called once, before the first `measure`."""

    def measure(self, trial: Trial) -> Sample:
        trial.empty()
        os.sync()  # or one tool's fsync would pay for another's writes
        return trial.run(self.verb, *self.args)

    def result(self, trial: Trial) -> Mapping[str, str]:
        """Labelled values that every tool must agree on."""
        tables = trial.tables()
        if expected := trial.job.project.expected:
            plain = trial.job.engine.digests(trial.job.site, [Reading(f"({expected(trial.rounds)})")])
            if list(tables.values()) != plain:
                raise Failure(f"the rows and checksum are {tables}, but plain SQL gives {plain}")
        return tables


class Warm(Cold):
    """Runs a command on a project that is already built."""

    @property
    def has_floor(self) -> bool:
        return False

    def prepare(self, trial: Trial) -> None:
        trial.empty()
        trial.run("build")
        os.sync()

    def measure(self, trial: Trial) -> Sample:
        return trial.run(self.verb, *self.args)


class Unchanged(Warm):
    """Builds again. Quern fails if it writes any output."""

    repeats = 5

    def prepare(self, trial: Trial) -> None:
        super().prepare(trial)
        time.sleep(SETTLING_SECONDS)
        trial.run("build")

    def measure(self, trial: Trial) -> Sample:
        before = trial.stamps()
        sample = super().measure(trial)
        rebuilt = trial.stamps().items() - before.items()
        if rebuilt and isinstance(trial.tool, Quern | QuernMake):
            raise Failure(f"rebuilt {len(rebuilt)} outputs that were up to date")
        return sample


class CommentEdited(Unchanged):
    repeats = 1

    def measure(self, trial: Trial) -> Sample:
        root = trial.folder / f"models/{trial.job.project.models[0].name}.sql"
        root.write_text(f"-- Edit {trial.rounds}\n{root.read_text()}")
        return super().measure(trial)


class Watch(Warm):
    """The time from saving the last model until `quern watch` reports its build. Memory is not measured."""

    repeats = 5

    def measure(self, trial: Trial) -> Sample:
        model = trial.job.project.models[-1].name
        file = trial.folder / f"models/{model}.sql"
        text = file.read_text()
        [command] = trial.tool.commands(trial.job, "watch", ["--json"])
        with subprocess.Popen(command, cwd=trial.folder, env=trial.env(), stdout=subprocess.PIPE, text=True) as watch:
            try:
                assert watch.stdout
                events = map(json.loads, watch.stdout)
                next(event for event in events if event["type"] == "idle")
                time.sleep(SETTLING_SECONDS)
                start = time.perf_counter()
                file.write_text(f"{text}\nwhere a.id <> {trial.rounds}")
                built = next(event for event in events if event["type"] == "model")
                seconds = time.perf_counter() - start
            finally:
                watch.terminate()
        file.write_text(text)
        if (built["name"], built["status"]) != (model, "ok"):
            raise Failure(f"watch reported {built}")
        return Sample(seconds, 0)


class Increment(Warm):
    """Applies a different batch in each run, chosen by the variable `round`."""

    def measure(self, trial: Trial) -> Sample:
        os.sync()
        return trial.run("run", "--vars", f'{{"round": {trial.rounds}}}')


class Prune(Warm):
    """Drops the outputs of all models but the first, whose files are deleted for the while."""

    def __init__(self) -> None:
        super().__init__("prune", "--yes")

    def measure(self, trial: Trial) -> Sample:
        doomed = [trial.folder / f"models/{model.name}.sql" for model in trial.job.project.models[1:]]
        texts = {file: file.read_text() for file in doomed}
        for file in doomed:
            file.unlink()
        sample = super().measure(trial)
        if (dropped := trial.output.read_text().count("dropped ")) != len(doomed):
            raise Failure(f"dropped {dropped} outputs of {len(doomed)}")
        for file, text in texts.items():
            file.write_text(text)
        trial.run("build")
        return sample


class Listing(Cold):
    """A command that must name every model, in whatever layout."""

    def result(self, trial: Trial) -> Mapping[str, str]:
        words = set(re.findall(r"\w+", trial.output.read_text()))
        if missing := [model.name for model in trial.job.project.models if model.name not in words]:
            raise Failure(f"{len(missing)} models are not listed, such as {missing[0]}")
        return {}


class Compile(Listing):
    def result(self, trial: Trial) -> Mapping[str, str]:
        super().result(trial)
        return _digest(trial.output.read_text().replace(trial.job.site.schema, "schema"))


class Tests(Warm):
    """Runs the column tests, which must then fail once the last model's key repeats."""

    def __init__(self) -> None:
        super().__init__("test")

    def result(self, trial: Trial) -> Mapping[str, str]:
        tables = super().result(trial)
        file = trial.folder / f"models/{trial.job.project.models[-1].name}.sql"
        file.write_text(file.read_text().replace("select a.id,", "select a.id % 2 as id,"))
        if not isinstance(trial.tool, Make):  # its tests build what they read
            trial.run("run")
        try:
            trial.run("test")
        except Failure:
            return tables
        raise Failure("the tests passed although a key repeats")


class Lineage(Listing):
    """Every column of every model, with nothing left in doubt."""

    def __init__(self) -> None:
        super().__init__("lineage")

    def result(self, trial: Trial) -> Mapping[str, str]:
        if doubt := re.search(r".*(cannot tell|there may be more).*", trial.output.read_text()):
            raise Failure(f"the lineage is incomplete: {doubt[0].strip()}")
        return super().result(trial)


class Query(Warm):
    """Prints an answer as CSV."""

    def __init__(self, sql: str) -> None:
        super().__init__("query", sql, "--format", "csv")

    @property
    def has_floor(self) -> bool:
        return True

    def measure(self, trial: Trial) -> Sample:
        if not isinstance(trial.tool, Bare):
            return super().measure(trial)
        job = trial.job
        read = [model for model in job.project.models if model.name in re.findall(r"\w+", self.args[0])]
        views = "".join(f"create view {model.name} as from {job.engine.table(job.site, model)};" for model in read)
        return trial.run("query", views + self.args[0])

    def result(self, trial: Trial) -> Mapping[str, str]:
        return _digest(trial.output.read_text())


class AppQuery(Warm):
    """Fetches an answer into a Node app."""

    def __init__(self, sql: str) -> None:
        super().__init__("query", sql)

    def measure(self, trial: Trial) -> Sample:
        return trial.run("query", _in_schema(self.args[0], trial))

    def result(self, trial: Trial) -> Mapping[str, str]:
        trial.run("rows", _in_schema(self.args[0], trial))
        return _digest(trial.output.read_text())


class Lookup(Warm):
    """Queries one row of the last model, which must have the values that the engine's own client finds."""

    def __init__(self) -> None:
        super().__init__("query")

    def measure(self, trial: Trial) -> Sample:
        return trial.run("query", self._sql(trial))

    def result(self, trial: Trial) -> Mapping[str, str]:
        job = trial.job
        if isinstance(trial.tool, NodeApp):
            trial.run("rows", self._sql(trial))
        shown = set(re.findall(r"\w+", trial.output.read_text()))
        table = job.engine.table(job.site, job.project.models[-1])
        [row] = job.engine.rows(job.site, f"select * from {table} where id = 3")
        if not shown.issuperset(row):
            raise Failure(f"the answer lacks some of {row}")
        return {"the row": " ".join(row)}

    @staticmethod
    def _sql(trial: Trial) -> str:
        job = trial.job
        return f"select * from {job.engine.prefix(job.site)}{job.project.models[-1].name} where id = 3"


def _in_schema(sql: str, trial: Trial) -> str:
    """`{schema}` stands for what goes before a model's name."""
    return sql.format(schema=trial.job.engine.prefix(trial.job.site))


def _digest(text: str) -> Mapping[str, str]:
    lines = [line for line in text.splitlines() if line]
    return {"the output": f"{len(lines)} {sum(zlib.crc32(line.encode()) for line in lines)}"}
