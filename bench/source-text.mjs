import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** This project's own source, as one text. */
export function sourceText() {
  const folder = join(import.meta.dirname, "../packages");
  const files = readdirSync(folder).flatMap((name) => {
    const src = join(folder, name, "src");
    return readdirSync(src, { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .map((file) => join(src, file));
  });
  return files
    .sort()
    .map((file) => readFileSync(file, "utf8"))
    .join("");
}
