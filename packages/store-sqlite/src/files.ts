import { accessSync, closeSync, constants, existsSync, mkdirSync, openSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** The file's device and inode, which differ if another file takes its name. `undefined` if there is no such file. */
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

/** Whether the database or its folder, where the WAL goes, exists and is not writable. */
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

/** Creates an empty database file that only its owner can use. SQLite gives the WAL and `-shm` file the same mode. */
export function createOwnerOnly(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Remove the WAL and `-shm` file of a deleted database, so that the new one does not adopt them.
  for (const left of [`${path}-wal`, `${path}-shm`])
    if (existsSync(left) && !existsSync(path)) rmSync(left, { force: true });
  // An existing file must not be opened here: closing any descriptor drops this process's locks on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
}

export function removeDatabase(path: string): void {
  for (const suffix of ["-wal", "-shm", ""]) rmSync(path + suffix, { force: true });
}
