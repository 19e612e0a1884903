import { existsSync, readdirSync } from "node:fs";
import { defineConfig, type UserConfig } from "tsdown";
import manifest from "./package.json" with { type: "json" };

const adapters = readdirSync("packages/adapters/src").map(
  (name) => [name, `packages/adapters/src/${name}/index.ts`] as const,
);
const library = {
  index: "packages/runtime/src/index.ts",
  ...Object.fromEntries(adapters.filter(([, path]) => existsSync(path))),
};
const common: UserConfig = {
  platform: "node",
  target: "node20",
  fixedExtension: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
};

const peers = Object.keys(manifest.peerDependencies).join("|");
const PEER_IMPORT = new RegExp(`^import .* from "(?:${peers})(?:/.*)?";$`, "gm");

export default defineConfig([
  { ...common, name: "code", entry: { ...library, cli: "apps/cli/src/main.ts" }, dts: false },
  {
    ...common,
    name: "types",
    entry: library,
    dts: { emitDtsOnly: true },
    plugins: [
      {
        // Bodies are typed by the vendors' SDKs. A user who lacks one gets an untyped body for it, not an error.
        name: "optional-peer-types",
        generateBundle(_options, bundle) {
          for (const file of Object.values(bundle)) {
            if (file.type === "chunk") file.code = file.code.replace(PEER_IMPORT, "// @ts-ignore an optional peer\n$&");
          }
        },
      },
    ],
  },
]);
