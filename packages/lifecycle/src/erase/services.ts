import type { Engine } from "@runledger/engine";

/** What an erasure needs of an open store. */
export type EraseServices = Pick<Engine, "events" | "stores" | "projections" | "notify" | "reader" | "writer">;
