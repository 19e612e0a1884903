import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "@runledger/events";
import { expect, it, onTestFinished, vi } from "vitest";
import { readAll, record, start, withMedia } from "../contracts/records.ts";
import { all, open, say, scratch } from "../ledger/support.ts";
import { describePostgres, pgbouncerFolder, sql } from "../support/postgres.ts";
import { freePort, postgresBinaries } from "../support/postgres-cluster.mjs";
import { ledgerAt, suiteCluster } from "./support.ts";

const DOCS = join(import.meta.dirname, "../../docs");
const as = (url, username) => Object.assign(new URL(url), { username, password: "pw" }).href;

/** The statements that the manual gives for the application's role. */
function documentedGrants() {
  const pages = readdirSync(DOCS).filter((name) => name.endsWith(".md"));
  const manual = pages.map((name) => readFileSync(join(DOCS, name), "utf8")).join("\n");
  return /```sql\n(GRANT USAGE ON SCHEMA runledger[^`]*)```/.exec(manual)[1];
}

describePostgres(
  "PostgreSQL as an operator sets it up",
  () => {
    const cluster = suiteCluster({ fsync: "off" });

    it("does all its work as a role that cannot change an event by itself", async () => {
      const url = await cluster.freshDatabase();
      await sql(
        url,
        `CREATE ROLE runledger_owner LOGIN PASSWORD 'pw'; CREATE ROLE runledger_app LOGIN PASSWORD 'pw';
         CREATE ROLE auditor LOGIN PASSWORD 'pw' IN ROLE pg_read_all_data;
         CREATE SCHEMA runledger AUTHORIZATION runledger_owner`,
      );
      const [owner, app, auditor] = ["runledger_owner", "runledger_app", "auditor"].map((role) => as(url, role));
      await expect(ledgerAt(app)).rejects.toMatchObject({
        code: "store_failed",
        message: expect.stringContaining("Grant the right"),
      });
      await open(owner);
      await sql(owner, documentedGrants());

      const ledger = await open(app);
      const session = await ledger.session("chat");
      await session.append([say("hello")]);
      expect(JSON.stringify((await session.context("anthropic")).body)).toContain("hello");
      await ledger.rebuild();

      const store = await ledgerAt(app);
      const { uid } = await start(store);
      await store.append(uid, withMedia(Buffer.of(1)));
      for (const statement of [
        "SET runledger.upkeep = on; UPDATE runledger.events SET record = ''",
        "SET runledger.upkeep = on; DELETE FROM runledger.events",
        "INSERT INTO runledger.events SELECT session, seq + 9, type, hash, key, record FROM runledger.events",
        "TRUNCATE runledger.events",
        "UPDATE runledger.blobs SET bytes = ''",
        "UPDATE runledger.sessions SET parent_seq = 1",
        "ALTER TABLE runledger.events DISABLE TRIGGER append_only",
      ])
        await expect(sql(app, statement)).rejects.toMatchObject({ code: "42501" });

      const reader = await ledgerAt(auditor);
      await expect(reader.erase(uid, record(2))).rejects.toThrow("permission denied");
      await store.erase(uid, record(2, "custom", Buffer.of(9)));
      await store.scrub();
      expect(await readAll(reader, uid)).toEqual([record(1), record(2, "custom", Buffer.of(9))]);
      expect(await reader.blob(uid, sha256(Buffer.of(1)))).toBeUndefined();
      await store.setName(uid, undefined);
      await store.truncate(uid, 0);
      expect(await readAll(reader, uid)).toEqual([]);
    });

    it("is restored from pg_dump with its guard, and takes appends again", async () => {
      const [from, to] = [await cluster.freshDatabase(), await cluster.freshDatabase()];
      await (await (await open(from)).session("chat")).append([say("before")]);
      const dump = join(scratch(), "dump");
      for (const [program, ...args] of [
        ["pg_dump", "--format=custom", "--schema=runledger", `--file=${dump}`, from],
        ["pg_restore", `--dbname=${to}`, dump],
      ])
        expect(spawnSync(join(postgresBinaries(), program), args, { encoding: "utf8" })).toMatchObject({ status: 0 });
      const ledger = await open(to);
      for (const name of ["chat", "new"]) await (await ledger.session(name)).append([say("after")]);
      expect(JSON.stringify((await (await ledger.session("chat")).context("anthropic")).body)).toMatch(/before.*after/);
      expect(await ledger.verify()).toMatchObject({ ok: true });
      await expect(sql(to, "DELETE FROM runledger.events")).rejects.toThrow("is append-only");
    });

    describePostgres(
      "behind pgbouncer in transaction mode",
      () => {
        async function pooled(url) {
          const [port, { cwd }] = [await freePort(), cluster.home];
          writeFileSync(join(cwd, "users"), `"postgres" "${new URL(url).password}"\n`);
          // Resetting after each transaction shows up any state that is expected to outlive one.
          writeFileSync(
            join(cwd, "pgbouncer.ini"),
            `[databases]\n* = host=127.0.0.1 port=${cluster.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n` +
              `listen_port = ${port}\nunix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\n` +
              "pool_mode = transaction\ndefault_pool_size = 2\nserver_reset_query_always = 1\n",
          );
          const child = spawn(join(pgbouncerFolder(), "pgbouncer"), ["pgbouncer.ini"], {
            ...cluster.home,
            stdio: "ignore",
          });
          const exited = once(child, "exit");
          onTestFinished(() => child.kill("SIGKILL") && exited);
          const through = Object.assign(new URL(url), { port }).href;
          await vi.waitFor(() => sql(through, "SELECT"), { timeout: 20_000 });
          return through;
        }

        it("migrates, appends under contention, renders and verifies on two server connections", async () => {
          const url = await pooled(await cluster.freshDatabase());
          const ledgers = await Promise.all(Array.from({ length: 4 }, () => open(url)));
          const sessions = await Promise.all(ledgers.map((ledger) => ledger.session("chat")));
          await Promise.all(
            sessions.map(async (session, writer) => {
              for (let n = 0; n < 15; n++) await session.append([say(`<${writer}/${n}>`)]);
            }),
          );
          expect(await all(sessions[0].events({ types: ["user.message"] }))).toHaveLength(60);
          const { body } = await sessions[1].context("anthropic");
          expect(new Set(JSON.stringify(body).match(/<\d+\/\d+>/g)).size).toBe(60);
          await ledgers[2].rebuild();
          expect((await sessions[2].context("anthropic")).body).toEqual(body);
          expect(await ledgers[3].verify()).toMatchObject({ ok: true });
        });
      },
      "pgbouncer",
    );
  },
  "cluster",
);
