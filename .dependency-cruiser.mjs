// Checks the layers of docs/architecture.md, and that no file is in an import cycle.

/** What each folder may import, besides whatever those may. */
const BELOW = {
  cli: ["server", "interchange"],
  inspector: ["server"],
  server: ["replay", "diff"],
  replay: ["adapters"],
  interchange: ["conversation"],
  diff: ["conversation"],
  conversation: ["runtime"],
  adapters: ["runtime"],
  runtime: ["transfer", "workers"],
  transfer: ["lifecycle"],
  lifecycle: ["audit"],
  audit: ["requests"],
  workers: ["agent"],
  requests: ["agent"],
  agent: ["telemetry"],
  telemetry: ["engine"],
  engine: ["indexing", "store-sqlite", "store-postgres", "store-eventstore"],
  "store-sqlite": ["projections"],
  "store-postgres": ["projections"],
  "store-eventstore": ["projections"],
  indexing: ["context"],
  context: ["projections", "formats"],
  projections: ["ledger"],
  formats: ["events"],
  ledger: ["events"],
  events: [],
};
const allBelow = (name) => BELOW[name].flatMap((lower) => [lower, ...allBelow(lower)]);
const folder = (names) => `^(?:apps|packages)/(${names.join("|")})/`;
const ANY = folder(["[^/]+"]);

const rules = [
  { name: "no-cycle", from: {}, to: { circular: true } },
  ...Object.keys(BELOW).map((name) => ({
    name: `${name}-imports-downward`,
    from: { path: folder([name]) },
    to: { path: ANY, pathNot: folder([name, ...new Set(allBelow(name))]) },
  })),
  { name: "folder-has-a-layer", from: { path: ANY, pathNot: folder(Object.keys(BELOW)) }, to: {} },
  {
    name: "other-folders-by-package-name",
    from: { path: ANY },
    to: {
      pathNot: ["^(?:apps|packages)/$1/src/", "^package\\.json$"],
      dependencyTypes: ["local"],
      dependencyTypesNot: ["aliased"],
    },
  },
  { name: "not-the-built-package", from: {}, to: { path: "^(dist/|runledger(/|$))" } },
  {
    name: "inspector-takes-only-types",
    from: { path: folder(["inspector"]) },
    to: { path: ANY, pathNot: folder(["inspector"]), dependencyTypesNot: ["type-only"] },
  },
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    // Imports of types count too.
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.base.json" },
    doNotFollow: "node_modules|^dist/",
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "default"] },
  },
};
