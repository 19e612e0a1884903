import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Context, Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { API, type Env, ROOT } from "./env.ts";
import { Refusal } from "./errors.ts";

/** In the built package, this code is in a file of dist/. */
const BUILT = fileURLToPath(new URL("./inspector", import.meta.url));

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** Vite puts a hash of a file's content before its extension. */
const HASHED = /-[\w-]{8}\.\w+$/;

/** Serves the inspector's page and its assets from `folder`. They hold no data, so they take no token. */
export function addInspector(app: Hono<Env>, folder = BUILT): void {
  app.get("/", async (context) => {
    const page = await fileIn(context, folder, "index.html");
    if (page) return page;
    throw new Refusal("not_found", `This build has no inspector; \`npm run build\` makes it. The API is under ${API}.`);
  });
  app.get(`${ROOT}/assets/:name`, async (context) => {
    const asset = await fileIn(context, join(folder, ROOT, "assets"), context.req.param("name"));
    if (asset) return asset;
    throw new Refusal("not_found", "The inspector has no such file. Load its page again.");
  });
}

/** Only a name that the folder lists is opened, so no request can lead out of it. */
async function fileIn(context: Context<Env>, folder: string, name: string): Promise<Response | undefined> {
  context.set("route", "inspector");
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") return [];
    throw error;
  });
  if (!entries.some((entry) => entry.name === name && entry.isFile())) return undefined;
  return new Response(await readFile(join(folder, name)), {
    headers: {
      "content-type": getMimeType(name) ?? "application/octet-stream",
      "cache-control": HASHED.test(name) ? "public, max-age=31536000, immutable" : "no-cache",
      "content-security-policy": POLICY,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
    },
  });
}
