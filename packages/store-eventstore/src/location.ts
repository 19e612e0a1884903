import { RunledgerError } from "@runledger/events";

export interface Location {
  /** The URL for the client. It has no credentials, because the client logs a string that it cannot parse. */
  connectionString: string;
  /** The servers, for errors. */
  hosts: string;
  credentials?: { username: string; password: string };
  /** What the name of each of the ledger's streams starts with. */
  prefix: string;
  deadlineMs: number;
}

const HOST = String.raw`[\w.-]+(?::\d{1,5})?`;
const SHAPE = new RegExp(
  String.raw`^(?:esdb|kurrentdb)(\+discover)?://(?:([^:/?]+):([^/?]*)@)?(${HOST}(?:,${HOST})*)/?(?:\?(.*))?$`,
  "i",
);

const FLAG = [/^(true|false)$/, "true or false"] as const;
const COUNT = [/^[1-9]\d{0,7}$/, "a positive whole number"] as const;
const INTERVAL = [/^(-1|\d{1,8})$/, "milliseconds, or -1"] as const;
const TEXT = [/./, "some text"] as const;
const OPTIONS: Record<string, readonly [RegExp, string]> = {
  prefix: [/^\w{1,64}$/, "1 to 64 letters, digits and underscores"],
  tls: FLAG,
  tlsCAFile: TEXT,
  userCertFile: TEXT,
  userKeyFile: TEXT,
  connectionName: TEXT,
  defaultDeadline: COUNT,
  maxDiscoverAttempts: COUNT,
  discoveryInterval: COUNT,
  gossipTimeout: COUNT,
  keepAliveInterval: INTERVAL,
  keepAliveTimeout: INTERVAL,
  tlsVerifyCert: [/^true$/, "true: the client always verifies, so name your authority with tlsCAFile"],
  nodePreference: [/^leader$/i, "leader, because a follower may lack acknowledged events"],
  throwOnAppendFailure: [/^true$/, "true"],
};

/** No part of the URL is quoted: in a malformed one, any part may be the password. */
const invalid = (problem: string): RunledgerError =>
  new RunledgerError("invalid_input", `Invalid EventStoreDB URL: ${problem}.`);

export function parseLocation(url: string): Location {
  const [, discover, username, password = "", hosts, query = ""] = SHAPE.exec(url) ?? [];
  if (!hosts) {
    throw invalid("write it as esdb://user:password@host:2113?option=value, with the password percent-encoded");
  }
  const { prefix = "runledger", ...options } = Object.fromEntries(query.split("&").filter(Boolean).map(parseOption));
  const rest = Object.entries(options).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  return {
    connectionString: `esdb${discover ? "+discover" : ""}://${hosts}${rest.length > 0 ? "?" : ""}${rest.join("&")}`,
    hosts,
    credentials: username === undefined ? undefined : { username: decode(username), password: decode(password) },
    prefix,
    deadlineMs: Number(options.defaultDeadline ?? 10_000),
  };
}

function parseOption(pair: string): [string, string] {
  const [given = "", ...rest] = pair.split("=");
  const known = Object.entries(OPTIONS).find(([name]) => name.toLowerCase() === given.toLowerCase());
  if (!known) throw invalid(`it has an unknown option. The options are ${Object.keys(OPTIONS).join(", ")}`);
  const [name, [pattern, wanted]] = known;
  const value = decode(rest.join("="));
  if (!pattern.test(value)) throw invalid(`${name} must be ${wanted}`);
  return [name, value];
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw invalid("write a percent sign as %25");
  }
}
