// npm's `prepare`, after `npm install` in a clone or of a git URL, and with --afresh its `prepack`.
// Either way the package is built from pnpm-lock.yaml, so that it bundles the versions that were tested.
import { execSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";

const afresh = process.argv.includes("--afresh");

// pnpm runs `prepare` too, after each install. Building is then left to the commands that need it.
if (!afresh && process.env.npm_config_user_agent?.startsWith("pnpm/")) {
  // Without a lockfile, a later `npm install` starts from pnpm's links, and goes on to resolve the development
  // dependencies of every linked package. With an empty one, it starts afresh. Git ignores the file.
  writeFileSync("package-lock.json", '{ "lockfileVersion": 3, "packages": {} }\n');
  process.exit();
}

/** Flags of the npm command that led here, which npx and pnpm would take as their own. */
const INHERITED = /^npm_config_(force|global|location|dry_run|json|omit|include|save|package_lock)$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED.test(name)));
// Standard output is left to `npm pack`, which names the tarball there.
const run = (command) => execSync(command, { env, stdio: ["ignore", 2, 2] });

// What npm has installed ignores pnpm-lock.yaml and lacks the workspace's packages, so pnpm replaces it.
if (existsSync("node_modules/.package-lock.json")) rmSync("node_modules", { recursive: true });

// npm sets this in its throwaway clone of a git URL, where nothing will run SQLite.
run(process.env._PACOTE_NO_PREPARE_ ? "npm run -s setup -- --ignore-scripts" : "npm run -s setup");

// npm runs `prepare` again after `prepack`, and twice for a git URL. The inspector is built last.
if (afresh || !existsSync("dist/inspector/index.html")) run("npm run -s build");
