import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { index: "packages/runtime/src/index.ts", cli: "apps/cli/src/main.ts" },
  platform: "node",
  target: "node20",
  fixedExtension: false,
  dts: true,
  logLevel: "warn",
});
