// The ES module is a view of the CommonJS one, so that an app that loads both has one queue and one QuernError.
// Importing that instead would have Node start a lexer to find its names, which takes longer than loading it.
import { createRequire } from "node:module";
import type * as Api from "./index.js";

const api = createRequire(import.meta.url)("./index.js") as typeof Api;

export const { build, compile, debug, ls, plan, query, QuernError, run, seed, test } = api;
export type QuernError = Api.QuernError;
export type * from "./types.js";
