import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";

const FOLDER = resolve(import.meta.dirname, "../../../shared/traffic");

/** Whether the exchanges that were recorded from real providers are beside the checkout. */
export const hasTraffic = existsSync(FOLDER);

/** Every recorded exchange, as `{ name, dialect, host, path, body, status, type, text }`. */
export function recordedExchanges() {
  return readdirSync(FOLDER)
    .filter((file) => file.endsWith(".jsonl.gz"))
    .flatMap((file) =>
      gunzipSync(readFileSync(join(FOLDER, file)))
        .toString()
        .trim()
        .split("\n"),
    )
    .map((line) => JSON.parse(line))
    .flatMap(({ name, steps }) => steps.map((step, index) => ({ ...step, name: `${name}#${index}` })));
}
