// The agents run shell commands and would call their makers, so they get a network that leads nowhere.
import { spawnSync } from "node:child_process";
import { networkInterfaces } from "node:os";

/** All that is taken from this machine's environment is where its programs are. */
export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** Runs `command` in a network namespace with only loopback, and in a process namespace, so that nothing outlives it. */
export function isolated(command) {
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  return ["unshare", [...asRoot, ...namespaces, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command]];
}

/** Why `isolated` cannot work here, if it cannot. */
export function isolationProblem() {
  const { status, error, stderr } = spawnSync(...isolated(["true"]), { env: { PATH: SYSTEM_PATH }, encoding: "utf8" });
  return status === 0 ? undefined : (error?.message ?? stderr.trim());
}

export function requireIsolation() {
  const others = Object.keys(networkInterfaces()).filter((name) => name !== "lo");
  if (others.length > 0) {
    throw new Error(`No agent is run while there is a network (${others.join(", ")}). Use: npm run test:agents`);
  }
}
