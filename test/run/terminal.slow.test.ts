import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI } from "../support/cli.ts";
import { newUser } from "./support.ts";

const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes("util-linux");
if (!hasScript) console.warn("Skipping the tests under a terminal: there is no `script` from util-linux.");

const eventually = (check) => vi.waitFor(check, { timeout: 60_000 });

const AGENT = `
  let interrupts = 0;
  // A hangup ends its input before the signal comes.
  setTimeout(() => {}, 120000);
  process.on("SIGINT", () => console.log("interrupts=" + ++interrupts));
  process.on("SIGCONT", () => console.log("continued"));
  process.on("SIGHUP", () => { require("node:fs").writeFileSync("hung-up", ""); process.exit(); });
  process.stdout.on("resize", () => console.log("columns=" + process.stdout.columns));
  require("node:readline").createInterface({ input: process.stdin }).on("error", () => {}).on("line", (line) => {
    if (line === "suspend") process.kill(process.pid, "SIGSTOP");
    if (line === "count") console.log("in all=" + interrupts);
    if (line === "quit") process.exit(7);
  });
  console.log("ready on " + require("node:fs").readlinkSync("/proc/self/fd/0") + " as " + process.ppid + ".");`;

/** An interactive shell on a real terminal. */
function terminal(user) {
  // Without a history file, the shell writes nothing to a home that is being removed when it hangs up.
  const env = { ...user.env, PATH: `${user.env.PATH}:${process.env.PATH}`, TERM: "dumb", HISTFILE: "" };
  const child = spawn("script", ["-qec", "bash --norc -i", "/dev/null"], { cwd: user.cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  let screen = "";
  child.stdout.on("data", (bytes) => {
    screen += bytes;
  });
  /** Types, and waits for the screen to show something new. */
  async function type(keys, shown) {
    screen = "";
    child.stdin.write(keys);
    await eventually(() => expect(screen).toMatch(shown));
    return screen.match(shown);
  }
  return { child, type, run: (name, shown) => type(`${process.execPath} ${CLI} run -- ${name}\n`, shown) };
}

test.skipIf(!hasScript)("Ctrl-C, Ctrl-Z, a resize, a hangup and the exit status are the program's", async () => {
  const user = newUser();
  user.install("agent", AGENT);
  const { child, type, run } = terminal(user);
  const [, device] = await run("agent", /ready on (\S+) as/);
  await type("\x03", /interrupts=1/);
  const resized = type("", /columns=97/);
  execFileSync("stty", ["-F", device, "cols", "97"]);
  await resized;
  for (const keys of ["\x1a", "suspend\n"]) {
    await type(keys, /Stopped/);
    await type("fg\n", /continued/);
  }
  await type("count\n", /in all=1\b/);
  await type("quit\n", /recorded nothing[\s\S]*[$#] $/);
  await type("echo status=$?\n", /status=7/);

  const [, pid] = await run("agent", /ready on \S+ as (\d+)\./);
  child.kill("SIGKILL");
  await eventually(() => expect(existsSync(join(user.cwd, "hung-up"))).toBe(true));
  const state = () => (existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/stat`, "utf8") : ") Z");
  await eventually(() => expect(state()).toContain(") Z"));
});

test.skipIf(!hasScript)("a project that the user has yet to trust cannot choose Claude Code's upstream", async () => {
  const user = newUser();
  user.install("claude", `console.log("base=" + process.env.ANTHROPIC_BASE_URL);`);
  user.write("project/.claude/settings.json", { env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:9" } });
  const { run } = terminal(user);
  await run("claude", /yet to trust[\s\S]*base=undefined[\s\S]*[$#] $/);
  user.write(".claude.json", { projects: { [user.cwd]: { hasTrustDialogAccepted: true } } });
  await run("claude", /base=http.*\/u\/[\s\S]*[$#] $/);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("without a terminal, %s is passed on, and ends both", async (signal) => {
  const user = newUser();
  user.install("agent", `console.log("ready"); process.stdin.resume();`);
  const child = user.start(["run", "--", "agent"]);
  await once(child.stdout, "data");
  child.kill(signal);
  const [[said], ended] = await Promise.all([once(child.stderr, "data"), once(child, "exit")]);
  expect([String(said), ended]).toEqual([expect.stringContaining("recorded nothing"), [null, signal]]);
});
