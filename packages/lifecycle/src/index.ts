export {
  type DeleteOptions,
  type Deletion,
  deleteOptions,
  deleteSession,
  expire,
  type RetentionOptions,
  retentionOptions,
} from "./delete.ts";
export { type EraseOptions, type Erasure, erase, eraseOptions } from "./erase/erase.ts";
export { finishImport } from "./erase/imported.ts";
export type { EraseServices } from "./erase/services.ts";
export { SpawnedSessions } from "./family.ts";
export { fork } from "./fork.ts";
export { awaitDeletions } from "./free.ts";
export { resumePendingOperations } from "./resume.ts";
