import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  build: {
    outDir: "../../dist/inspector",
    emptyOutDir: true,
    // The gateway has every other path.
    assetsDir: "ledger/assets",
    license: { fileName: "LICENSES.md" },
    modulePreload: false,
    // Light and dark are chosen with light-dark(), which these have.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
