import { fork } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** Another process with the store open and a session of that name. `seq` is the last that it had acknowledged. */
export async function startWriter(store, name) {
  const child = fork(new URL("writer.mjs", import.meta.url), [store, name], { execArgv: [] });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  const reply = async () => {
    const [message] = await Promise.race([
      once(child, "message"),
      exited.then((how) => Promise.reject(new Error(`it died: ${how}`))),
    ]);
    return Object.assign(writer, message);
  };
  const writer = {
    name,
    async do(...steps) {
      child.send(steps);
      writer.error = undefined;
      if ((await reply()).error) throw Object.assign(new Error(), writer.error);
    },
    kill: () => child.kill("SIGKILL") && exited,
    /** Lets it run out of work, with the ledger still open. */
    leave() {
      child.disconnect();
      return exited;
    },
  };
  return reply();
}
