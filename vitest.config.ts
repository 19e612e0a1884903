import { configDefaults, defineConfig } from "vitest/config";

import base from "./tsconfig.base.json" with { type: "json" };

/** Tests import the workspace's sources by the names that the compiler knows them by. */
const alias = Object.entries(base.compilerOptions.paths).map(([name, [path]]) => ({
  find: new RegExp(`^${name.replace("*", "(.+)")}$`),
  replacement: `${import.meta.dirname}/${path.slice(2).replace("*", "$1")}`,
}));

const FOLDERS = "{packages/*/test,apps/*/test,test}";
const ALL = `${FOLDERS}/**/*.test.ts`;
/** Tests that start a process, need the build, PostgreSQL or Chromium, or take more than a few seconds. */
const SLOW = `${FOLDERS}/**/*.slow.test.ts`;

export default defineConfig({
  resolve: { alias },
  test: {
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 2,
    // Loading the SDKs afresh for each file takes minutes in all.
    isolate: false,
    projects: [
      { extends: true, test: { name: "quick", include: [ALL], exclude: [...configDefaults.exclude, SLOW] } },
      {
        extends: true,
        test: {
          name: "slow",
          include: [SLOW, "examples/**/*.test.mjs"],
          globalSetup: ["test/support/postgres-setup.ts"],
        },
      },
    ],
  },
});
