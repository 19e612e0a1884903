// The token that a server makes for its owner, when it is given none.
import { randomBytes } from "node:crypto";
import type { Stats } from "node:fs";
import { link, lstat, mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { sha256 } from "@runledger/events";

export interface OwnToken {
  secret: string;
  /** Absent if no file could keep it, so that it lasts only as long as the process. */
  file?: string;
}

/** A valid secret, which needs no escaping in a URL. */
const SECRET = /^[\w-]{16,}$/;

const newSecret = (): string => randomBytes(24).toString("hex");

/** The token of the store at `location`, made on first use. It is kept in the store's folder, or else in the user's. */
export async function ownToken(location: string): Promise<OwnToken> {
  const isUrl = location.includes("://");
  // A new password must not change the token, nor be guessed from the file's name.
  const name = isUrl ? location.replace(/:[^/:@]*@|password=[^&]*/gi, "") : resolve(location);
  const kept = isUrl ? undefined : await keptIn(join(name, "serve.token")).catch(() => undefined);
  return kept ?? (await keptForUser(name).catch(() => undefined)) ?? { secret: newSecret() };
}

async function keptForUser(store: string): Promise<OwnToken | undefined> {
  const { XDG_STATE_HOME: given = "" } = process.env;
  const folder = join(isAbsolute(given) ? given : join(homedir(), ".local", "state"), "runledger");
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return keptIn(join(folder, `${sha256(store).slice(0, 16)}.token`));
}

/** Reads or creates the token file. Returns `undefined`, or throws, if this user cannot have a private file there. */
async function keptIn(file: string): Promise<OwnToken | undefined> {
  const found = await lstat(file).catch(() => undefined);
  if (found && !isMine(found)) return undefined;
  const existing = found && (await read(file));
  if (existing) return existing;
  // Respect a read-only folder, even though root could write to it.
  if (((await stat(dirname(file))).mode & 0o200) === 0) return undefined;
  // Replace a file that is damaged, or that others may have read.
  if (found) await rm(file, { force: true });
  await create(file);
  return read(file);
}

async function read(file: string): Promise<OwnToken | undefined> {
  if (!isPrivate(await lstat(file))) return undefined;
  const secret = (await readFile(file, "utf8")).trim();
  return SECRET.test(secret) ? { secret, file } : undefined;
}

/** The file appears whole or not at all, so servers that start together agree on the first one's token. */
async function create(file: string): Promise<void> {
  const draft = `${file}.${randomBytes(6).toString("hex")}`;
  try {
    await writeFile(draft, `${newSecret()}\n`, { flag: "wx", mode: 0o600, flush: true });
    // Some file systems ignore the mode.
    if (isPrivate(await lstat(draft))) await link(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

function isMine({ uid }: Stats): boolean {
  return !process.geteuid || uid === process.geteuid();
}

/** Windows has no modes. There a file is as private as its folder. */
function isPrivate(stats: Stats): boolean {
  return stats.isFile() && isMine(stats) && (process.platform === "win32" || (stats.mode & 0o077) === 0);
}
