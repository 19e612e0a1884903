import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from "node:fs";
import { identityIn, identityOf } from "./files.ts";

// A connection in WAL mode holds a lock on the database and one on the `-shm` file (the WAL index) while it is open.
// /proc lists a lock with its last byte at the end of the line, which is what these match.
const DATABASE_LOCK = " 1073742335\n";
const INDEX_LOCK = " 128\n";

const text = Buffer.alloc(2048);

/** This process's descriptors, by the identity of their files. `undefined` where the system does not list them. */
export function openDescriptors(): Map<string, number[]> | undefined {
  if (process.platform !== "linux" && process.platform !== "darwin") return undefined;
  const found = new Map<string, number[]>();
  for (const fd of attempt(() => readdirSync("/dev/fd").map(Number)) ?? []) {
    const identity = attempt(() => identityIn(fstatSync(fd, { bigint: true })));
    if (identity) found.set(identity, found.get(identity)?.concat(fd) ?? [fd]);
  }
  return found.size > 0 ? found : undefined;
}

/**
 * Returns a check of whether `path` still names the file that one of `descriptors` has open. On Linux it reads /proc
 * and avoids `stat`: after a `stat` the kernel keeps exact timestamps for the file, and each sync takes 1.5 times as
 * long.
 */
export function watchName(path: string, identity: string, descriptors: number[] = []): () => boolean {
  const isNamed = (fd: number): boolean => attempt(() => readlinkSync(`/proc/self/fd/${fd}`)) === path;
  const named = descriptors.filter(isNamed);
  // Check them all: one may belong to another connection, and be reused for a new file of the same name.
  return () => (named.length > 0 && named.every(isNamed)) || identityOf(path) === identity;
}

/** Asks the kernel whether this process still holds a connection's locks. Only Linux can tell. */
export class HeldLocks {
  /** True once /proc has shown us a lock. From then on, seeing no lock means that there is none. */
  static areShown = false;
  readonly #database: number;
  readonly #index: number;

  /** Takes the descriptors of the database and of its `-shm` file. It gives `undefined` unless both show their lock. */
  static find(database: number[] = [], index: number[] = []): HeldLocks | undefined {
    const [first, second] = [watch(database, DATABASE_LOCK), watch(index, INDEX_LOCK)];
    if (first !== undefined && second !== undefined) return new HeldLocks(first, second);
    for (const info of [first, second]) if (info !== undefined) closeSync(info);
    return undefined;
  }

  private constructor(database: number, index: number) {
    this.#database = database;
    this.#index = index;
    HeldLocks.areShown = true;
  }

  get areHeld(): boolean {
    return shows(this.#database, DATABASE_LOCK) && shows(this.#index, INDEX_LOCK);
  }

  close(): void {
    closeSync(this.#database);
    closeSync(this.#index);
  }
}

/** Whether some process is known to hold the `-shm` file of this identity, so that opening will not reset it. */
export function isIndexHeld(identity: string | undefined): boolean {
  const inode = identity?.split("-").at(-1);
  return attempt(() => new RegExp(`:${inode} \\d+${INDEX_LOCK}`).test(readFileSync("/proc/locks", "latin1"))) ?? false;
}

function watch(descriptors: number[], lock: string): number | undefined {
  for (const fd of descriptors) {
    const info = attempt(() => openSync(`/proc/self/fdinfo/${fd}`, "r"));
    if (info === undefined) continue;
    if (shows(info, lock)) return info;
    closeSync(info);
  }
  return undefined;
}

function shows(info: number, lock: string): boolean {
  return text.toString("latin1", 0, attempt(() => readSync(info, text, 0, text.length, 0)) ?? 0).includes(lock);
}

/** A descriptor may be closed at any moment, and /proc may be missing. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
