import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: {
    alias: [
      { find: "@runledger/server", replacement: `${import.meta.dirname}/apps/server/src/index.ts` },
      { find: "@runledger/runtime/options", replacement: `${import.meta.dirname}/packages/runtime/src/options.ts` },
      {
        find: "@runledger/runtime/event-stream",
        replacement: `${import.meta.dirname}/packages/runtime/src/model/event-stream.ts`,
      },
      { find: "@runledger/runtime/retry", replacement: `${import.meta.dirname}/packages/runtime/src/model/retry.ts` },
      { find: /^@runledger\/([^/]+)(\/.+)?$/, replacement: `${import.meta.dirname}/packages/$1/src$2/index.ts` },
    ],
  },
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
