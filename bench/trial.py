"""One tool's copy of a project, and the runs made in it."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from bench.engines import Reading
from bench.measure import Sample, Stopwatch
from bench.project import Model
from bench.tools import Job, Tool
from testbed import TOOLS


@dataclass
class Trial:
    tool: Tool
    job: Job
    raw: Path  # a folder of the files that hold the source tables
    stopwatch: Stopwatch
    rounds: int = 0  # timed runs so far

    def __post_init__(self) -> None:
        self.folder = self.job.site.folder
        self.output = self.folder.with_suffix(".out")
        (self.folder / "models").mkdir(parents=True)
        for path, text in self.tool.files(self.job):
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / path).write_text(text)
        for seed in self.job.project.seeds:
            (self.folder / "seeds").mkdir(exist_ok=True)
            shutil.copy(seed.file, self.folder / f"seeds/{seed.name}.csv")
        if self.job.project.data:
            (self.folder / "data").symlink_to(self.job.project.data)
        self._project_files = set(self.folder.iterdir())

    def empty(self) -> None:
        """Deletes every output and cache, leaving the project and its sources."""
        for path in set(self.folder.iterdir()) - self._project_files:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        shutil.copytree(self.raw, self.folder, dirs_exist_ok=True)
        self.job.engine.drop_schema(self.job.site)

    def env(self) -> dict[str, str]:
        """Built from nothing, so that no credential or setting of the developer's reaches a tool."""
        return {
            "PATH": os.pathsep.join([str(TOOLS), os.defpath]),
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "QUERN_OFFLINE": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            **self.job.engine.env(),
            **self.tool.env(),
        }

    def run(self, verb: str, *args: str) -> Sample:
        commands = self.tool.commands(self.job, verb, args)
        samples = [self.stopwatch.time(command, self.folder, self.env(), self.output) for command in commands]
        return Sample(sum(each.seconds for each in samples), max(each.megabytes for each in samples))

    def tables(self) -> dict[str, str]:
        """The row count and checksum of each model and seed, read by the engine's own client."""
        project, engine, site = self.job.project, self.job.engine, self.job.site
        readings = {model.name: Reading(engine.table(site, model)) for model in project.models}
        for seed in project.seeds:
            readings[seed.name] = Reading(engine.table(site, Model(seed.name, "")), seed.columns)
        return dict(zip(readings, engine.digests(site, list(readings.values())), strict=True))

    def stamps(self) -> dict[Path, tuple[int, int]]:
        """What changes when a Parquet output is written again."""
        statuses = {file: file.stat() for file in self.folder.glob("build/**/*.parquet")}
        return {file: (status.st_ino, status.st_mtime_ns) for file, status in statuses.items()}
