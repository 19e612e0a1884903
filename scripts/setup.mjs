// Installs the workspace for someone who has only npm, with the pnpm that package.json names. Flags go to pnpm.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

// Whoever runs a script with pnpm has run `pnpm install`, as in any workspace.
if (process.env.npm_config_user_agent?.startsWith("pnpm/")) process.exit();

const { packageManager } = JSON.parse(readFileSync("package.json", "utf8"));
const flags = [
  "--frozen-lockfile",
  "--prod=false",
  "--reporter=append-only",
  "--loglevel=info",
  ...process.argv.slice(2),
];
const { status } = spawnSync(`npx --yes ${packageManager} install ${flags.join(" ")}`, {
  shell: true,
  stdio: "inherit",
});
process.exit(status ?? 1);
