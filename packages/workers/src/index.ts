export { type Backlog, backlogOf } from "./backlog.ts";
export { checkWork, type WorkLog, type WorkOptions, workOptions } from "./options.ts";
export { work } from "./work.ts";
