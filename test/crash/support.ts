import { expect, onTestFinished } from "vitest";
import { createWorld } from "./world.ts";

export async function testWorld(options = {}) {
  const world = await createWorld(options);
  onTestFinished(world.dispose);
  return world;
}

/** Runs an agent until it has passed each of the moments in `route`. It kills itself at the last. */
export async function crash(world, ...route) {
  const agent = world.start({ route, signal: "SIGKILL" });
  expect(await agent.ended, `the agent should die at ${route.at(-1)}`).toBe("SIGKILL");
  expect(agent.of("moment").at(-1).moment).toBe(route.at(-1));
}

export const effectsOf = (world, job) => world.effects().filter((effect) => effect.job === job);
export const statesOf = (open) => open.map(({ input, state }) => `${input.job} ${state}`);
