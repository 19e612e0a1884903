// What the server and replay take from the adapters. None of it is public.
export { parsedIfJson } from "../core/json.ts";
export { headerText, isOwnHeader } from "../core/names.ts";
export { checkAdapterOptions } from "../core/options.ts";
export { CONVERSATION_HEADER, clientIdsOf } from "../fetch/clients.ts";
export { ledgerFetchOptions, offlineFetch, type Recorder, recordingFetch } from "../fetch/ledger-fetch.ts";
