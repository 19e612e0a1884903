// What needs no server: a pool connects only when it is used. test/postgres and test/contracts run against a real one.
import { expect, onTestFinished, test } from "vitest";
import { byteaArray, createPool, DriverFailure } from "../src/driver.ts";
import { settingsOf } from "../src/settings.ts";

async function poolAt(url) {
  const made = await createPool(url, settingsOf(url, 500));
  onTestFinished(() => made.pool.end());
  return made;
}

test("a URL's parameters size the pool, and the name for errors has no password", async () => {
  const { pool, where } = await poolAt("postgres://agent:SECRET@127.0.0.1:6000/ledger?runledger_pool=3");
  expect(pool.options.max).toBe(3);
  expect(where).toBe('the PostgreSQL database "ledger" at 127.0.0.1:6000');
});

test.each(["runledger_pool=0", "runledger_retry_ms=-1", "runledger_silence_ms=soon"])("%s is refused", (parameter) => {
  const [name] = parameter.split("=");
  expect(() => settingsOf(`postgres:///ledger?${parameter}`, 500)).toThrow(`${name} is a whole number`);
});

test.each(["/", "?", "#"])("a password with a bare %s is refused, and not quoted", async (character) => {
  const error = await poolAt(`postgres://agent:12${character}SECRET@127.0.0.1/ledger`).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_input", message: expect.stringContaining("percent-encoded") });
  expect(error.message).not.toContain("SECRET");
});

test.each([
  ["a lost socket", { code: "ECONNRESET" }, true],
  ["a server that is shutting down", { severity: "FATAL", code: "57P01" }, true],
  ["a deadlock", { severity: "ERROR", code: "40P01" }, true],
  ["a wrong password", { severity: "FATAL", code: "28P01" }, false],
  ["a missing right", { severity: "ERROR", code: "42501" }, false],
])("only a transient failure is retried: %s", (_, fields, isTransient) => {
  expect(new DriverFailure(Object.assign(new Error("No."), fields)).isTransient).toBe(isTransient);
});

test("byte arrays are sent in PostgreSQL's binary form of an array", () => {
  const header = "00000001 00000000 00000011 00000002 00000001";
  const sent = byteaArray([Uint8Array.of(0xab, 0xcd), new Uint8Array()]);
  expect(sent.toString("hex")).toBe(`${header} 00000002 abcd 00000000`.replaceAll(" ", ""));
});
