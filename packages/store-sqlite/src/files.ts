import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** What tells a file from another that took its name. It is `undefined` if there is none. */
export function identityOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && identityIn(stats);
}

export function identityIn({ dev, ino }: { dev: bigint; ino: bigint }): string {
  return `${dev}-${ino}`;
}

/** Changes whenever the file is written or replaced. */
export function revisionOf(path: string): string | undefined {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && `${identityIn(stats)} ${stats.size} ${stats.mtimeNs}`;
}

/** Whether the database, or the folder that its WAL goes in, is there and may not be written. */
export function isReadOnly(path: string): boolean {
  return [dirname(path), path].some((each) => {
    try {
      accessSync(each, constants.W_OK);
      return false;
    } catch {
      return existsSync(each);
    }
  });
}

/** SQLite gives its WAL and shared-memory files the mode of this one. */
export function createOwnerOnly(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // A deleted database's WAL and `-shm` file, which some process may still have open, are not the new one's.
  for (const left of [`${path}-wal`, `${path}-shm`])
    if (existsSync(left) && !existsSync(path)) rmSync(left, { force: true });
  // An existing file must not be opened here: closing any descriptor drops this process's locks on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
}

export function removeDatabase(path: string): void {
  for (const suffix of ["-wal", "-shm", ""]) rmSync(path + suffix, { force: true });
}
