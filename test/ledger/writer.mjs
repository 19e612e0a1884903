// Keeps a ledger open, and does what each message of the test asks.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { openLedger } from "../../dist/index.js";

const [store, name] = process.argv.slice(2);
const notices = [];
const ledger = await openLedger(store, { onNotice: (notice) => notices.push(notice) });
const session = await ledger.session(name);

const steps = {
  async append(count) {
    for (let n = 0; n < count; n++)
      await session.append([{ type: "user.message", payload: { content: `${name} ${session.seq}` } }]);
  },
  status: () => session.status(),
  read() {
    for (const file of readdirSync(store)) readFileSync(join(store, file));
  },
  /** The files are then closed on other threads, in the middle of commits too. */
  keepReading() {
    const read = (file) => readFile(join(store, file)).catch(() => undefined);
    void (async () => {
      for (;;) await Promise.all((await readdir(store)).map(read));
    })();
  },
  /** The event loop stands still meanwhile, so no timer takes the locks again. */
  run(program, ...args) {
    const { status, stderr } = spawnSync(program, args, { encoding: "utf8" });
    if (status !== 0) throw new Error(stderr);
  },
  close: () => ledger.close(),
};

process.on("message", async (asked) => {
  let error;
  try {
    for (const [step, ...args] of asked) await steps[step](...args);
  } catch (thrown) {
    error = { code: thrown.code, message: thrown.message };
  }
  process.send({ seq: session.seq, error, notices });
});
process.send({ seq: session.seq });
