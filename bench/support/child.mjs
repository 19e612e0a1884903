// Calls into a module of children/ in a process of its own, which shares no heap and no compiled code with the others.
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** NODE_EXTRA_CA_CERTS triples Node's start-up. The rest switch off the peers' telemetry. */
export const CHILD_ENV = {
  ...process.env,
  NODE_EXTRA_CA_CERTS: undefined,
  DO_NOT_TRACK: "1",
  MASTRA_TELEMETRY_DISABLED: "1",
  PI_OFFLINE: "1",
  PI_TELEMETRY: "0",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
};

export function startChild(module) {
  const path = join(import.meta.dirname, "../children", `${module}.mjs`);
  const child = fork(path, { env: CHILD_ENV, stdio: ["ignore", 2, 2, "ipc"] });
  const exited = once(child, "exit");
  return {
    async call(name, ...args) {
      child.send({ name, args });
      const [reply] = await Promise.race([once(child, "message"), exited]);
      if (!reply?.done) throw new Error(`${module}.${name}(${JSON.stringify(args[0])}) failed: see the error above.`);
      return reply.value;
    },
    async stop() {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

/** One call in a fresh process. */
export async function inChild(module, name, ...args) {
  const child = startChild(module);
  return child.call(name, ...args).finally(child.stop);
}

/** The child's side. An error ends it, and so does its parent's going. */
export function serve(functions) {
  process.on("message", async ({ name, args }) => process.send({ done: true, value: await functions[name](...args) }));
  process.on("disconnect", () => process.exit());
}
