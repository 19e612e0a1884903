// npm's `prepare`, after `npm install` in a clone or of a git URL, and with --afresh its `prepack`.
// Either way the package is built from pnpm-lock.yaml, so that it bundles the versions that were tested.
import { execSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

const afresh = process.argv.includes("--afresh");

// `npm run setup` gets here through pnpm's install, and leaves building to the command that asked for it.
if (!afresh && process.env.npm_config_user_agent?.startsWith("pnpm/")) process.exit();

/** Flags of the npm command that led here, which npx and pnpm would take as their own. */
const INHERITED = /^npm_config_(force|global|location|dry_run|json|omit|include|save|package_lock)$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)));
// Standard output is left to `npm pack`, which names the tarball there.
const run = (command) => execSync(command, { env, stdio: ["ignore", 2, 2] });

// npm has installed by version ranges and without the workspace.
if (existsSync("node_modules/.package-lock.json")) rmSync("node_modules", { recursive: true });

// npm sets this in its throwaway clone of a git URL, where nothing will run SQLite.
run(process.env._PACOTE_NO_PREPARE_ ? "npm run -s setup -- --ignore-scripts" : "npm run -s setup");

// npm runs `prepare` again after `prepack`, and twice for a git URL. The inspector is built last.
if (afresh || !existsSync("dist/inspector/index.html")) run("npm run -s build");
