// Kills a working agent at random moments: npm run soak -- [KILLS] [SEED]
import { fileURLToPath } from "node:url";
import { createVitest } from "vitest/node";

const [kills = 1000, seed = 1, ...extra] = process.argv.slice(2).map(Number);
if (!Number.isSafeInteger(kills) || kills < 1 || !Number.isSafeInteger(seed) || extra.length > 0) {
  console.error("Usage: npm run soak -- [KILLS] [SEED], both whole numbers, with at least one kill.");
  process.exit(2);
}

// The soak and its provider are TypeScript, which Node 20 cannot load alone.
const root = fileURLToPath(new URL("..", import.meta.url));
const loader = await createVitest("test", { root, watch: false });
try {
  const { soak } = await loader.import(`${root}test/crash/soak.ts`);
  const began = performance.now();
  const { counts, lastMoments } = await soak(kills, seed, (done) => console.error(`${done} of ${kills} kills`));
  console.log("The last moment announced before each kill:");
  console.table(Object.fromEntries(Object.entries(lastMoments).sort()));
  console.table({ ...counts, seed, seconds: Math.round((performance.now() - began) / 1000) });
  console.log("No acknowledged event was lost, no effect was repeated, and no request was refused.");
} finally {
  await loader.close();
}
