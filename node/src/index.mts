// The ES module is a view of the CommonJS one, so that an app that loads both has one queue and one QuernError.
export { build, compile, debug, ls, plan, query, QuernError, run, seed, test } from "./index.js";
export type * from "./types.js";
