import manifest from "../../../package.json" with { type: "json" };

/** The instrumentation scope, by which a backend tells these spans from those of a client's own instrumentation. */
export const SCOPE = { name: "runledger", version: manifest.version };
