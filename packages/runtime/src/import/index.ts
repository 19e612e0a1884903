export type { TranscriptFormat } from "@runledger/formats";
export { readHead } from "../export/file.ts";
export type { ImportOptions } from "./check.ts";
export { type FolderImport, importFolder } from "./folder.ts";
export { type Checked, checkImport } from "./input.ts";
export { type ImportResult, storeChecked } from "./store.ts";
