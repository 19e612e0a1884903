import { existsSync, readdirSync } from "node:fs";
import license from "rollup-plugin-license";
import { build, defineConfig, type UserConfig } from "tsdown";
import manifest from "./package.json" with { type: "json" };

const adapters = readdirSync("packages/adapters/src").map(
  (name) => [name, `packages/adapters/src/${name}/index.ts`] as const,
);
const library = {
  index: "packages/runtime/src/index.ts",
  ...Object.fromEntries(adapters.filter(([, path]) => existsSync(path))),
};
const common = {
  platform: "node",
  target: "node20",
  fixedExtension: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
} satisfies UserConfig;

/** What start-up needs is bundled, because Node takes longer to find a package's files than to run them. */
const BUNDLED = ["commander", "diff", "image-dimensions", "lru-cache", "msgpackr", "ulid", "zod"];

const code = {
  ...common,
  entry: { ...library, cli: "apps/cli/src/main.ts" },
  dts: false,
  // zod is also a dependency, for the published types, so it would be left out by default.
  deps: { alwaysBundle: [/^zod(\/|$)/], onlyBundle: BUNDLED },
  // Importing a package's index then loads only the modules whose exports are used.
  treeshake: { moduleSideEffects: [{ test: /[\\/]packages[\\/][\w-]+[\\/]src[\\/]/, sideEffects: false }] },
} satisfies UserConfig;

/** The modules that `import "runledger"` loads. Left alone, they are spread over dozens of chunks, so a trial build finds them. */
async function coreModules(): Promise<Set<string>> {
  const bundles = await build({ ...code, config: false, write: false, clean: false });
  const chunks = bundles.flatMap((bundle) => bundle.chunks).filter((file) => file.type === "chunk");
  const loaded = new Set(["index.js"]);
  for (const name of loaded)
    for (const imported of chunks.find(({ fileName }) => fileName === name)?.imports ?? []) loaded.add(imported);
  return new Set(chunks.flatMap((chunk) => (loaded.has(chunk.fileName) && !chunk.isEntry ? chunk.moduleIds : [])));
}

const core = await coreModules();
const peers = Object.keys(manifest.peerDependencies).join("|");
const PEER_IMPORT = new RegExp(`^import .* from "(?:${peers})(?:/.*)?";$`, "gm");

export default defineConfig([
  {
    ...code,
    name: "code",
    inputOptions: { preserveEntrySignatures: "allow-extension" },
    outputOptions: {
      comments: false,
      codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: "core", test: (id) => core.has(id) }] },
    },
    plugins: [license({ thirdParty: { output: "dist/LICENSES.txt" } })],
  },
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
