// What the server takes from the adapters. None of it is public.
export { checkAdapterOptions } from "../core/options.ts";
export { roundedIntegers } from "../fetch/integers.ts";
export { type Recorder, recordingFetch } from "../fetch/ledger-fetch.ts";
