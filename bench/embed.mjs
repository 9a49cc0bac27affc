// embed.mjs PACKAGE VERB [SQL]: an app that calls dbt-js's API, in whichever package provides it.
// The verb `rows` is `query` that also prints the answer, to be checked outside the timed run.
// Where there is no `build`, that is `run` and then `test`.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, verb, sql] = process.argv.slice(2);
const entry = createRequire(import.meta.url)(join(folder, "package.json")).exports["."].import;
const api = await import(pathToFileURL(join(folder, entry.default ?? entry)));
const projectDir = process.cwd();

if (verb === "query" || verb === "rows") {
  const { rows } = await api.query({ projectDir, sql });
  console.log(verb === "rows" ? rows.map((row) => JSON.stringify(row)).join("\n") : rows.length);
} else {
  for (const step of verb in api ? [verb] : ["run", "test"]) {
    const result = await api[step]({ projectDir });
    if (result.ok === false) throw new Error(JSON.stringify(result));
    const nodes = Array.isArray(result) ? result : (result.models ?? result.tests ?? []);
    console.log(nodes.map((node) => `${node.name ?? node.id} ${node.sql ?? ""}`).join("\n"));
  }
}
