import { defineConfig, type UserConfig } from "tsdown";
import manifest from "./package.json" with { type: "json" };

const library = { index: "packages/runtime/src/index.ts" };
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
  { ...common, entry: { ...library, cli: "apps/cli/src/main.ts" }, dts: false },
  {
    ...common,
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
