import { defineConfig } from "vitest/config";

import base from "./tsconfig.base.json" with { type: "json" };

/** Tests import the workspace's sources by the names that the compiler knows them by. */
const alias = Object.entries(base.compilerOptions.paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name.replace("*", "(.+)")}$`),
  replacement: `${import.meta.dirname}/${path.slice(2).replace("*", "$1")}`,
}));

export default defineConfig({
  resolve: { alias },
  test: {
    include: ["{packages,apps}/*/test/**/*.test.ts", "test/**/*.test.ts"],
    globalSetup: ["test/support/postgres-setup.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    // Loading the SDKs afresh for each file takes minutes in all.
    isolate: false,
  },
});
