// What the server takes from the adapters. None of it is public.
export { headerText } from "../core/names.ts";
export { checkAdapterOptions } from "../core/options.ts";
export { clientIdsOf } from "../fetch/clients.ts";
export { type Recorder, recordingFetch } from "../fetch/ledger-fetch.ts";
