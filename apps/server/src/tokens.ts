import { createHash, timingSafeEqual } from "node:crypto";
import { readFile } from "node:fs/promises";
import { unescape as unescapeUrl } from "node:querystring";
import { checkName, digest, firstProblem, formatPath, messageOf, quote } from "@runledger/events";
import { RunledgerError, type Session } from "@runledger/runtime";
import * as z from "zod";
import { Refusal } from "./errors.ts";

const SCOPES = ["append", "read", "audit"] as const;
type Scope = (typeof SCOPES)[number];

/** Any one of these sets of scopes is enough. */
export type Needs = readonly (readonly Scope[])[];

/** What a request may do. */
export interface Grant {
  /** The `actor` of its events. Only the tokens of a token file have one. */
  name?: string;
  scopes: readonly Scope[];
  /** It reaches the sessions whose id starts with this. */
  prefix: string;
}

export interface Token extends Grant {
  sha256: Buffer;
}

const MIN_SECRET_LENGTH = 16;
const EVERYTHING: Grant = { scopes: SCOPES, prefix: "" };
/** A client of the gateway can be given nothing but a base URL, so its token may start the path. */
const TOKEN_PATH = /^\/t\/([^/]+)(.*)$/;

const tokenFile = z
  .array(
    z
      .strictObject({
        name: z.string(),
        token: z
          .string()
          .regex(/^[!-~]{16,}$/, "at least 16 visible ASCII characters are required")
          .optional(),
        sha256: digest.optional(),
        scopes: z.array(z.enum(SCOPES)).min(1),
        prefix: z.string().default(""),
      })
      .refine(({ token, sha256 }) => !token !== !sha256, "either token or sha256 is required, and not both"),
  )
  .min(1);

const hashOf = (secret: string): Buffer => createHash("sha256").update(secret).digest();

/** Reads a token file. Its errors name the field at fault, and never a value. */
export async function loadTokens(path: string): Promise<Token[]> {
  const invalid = (problem: string): RunledgerError =>
    new RunledgerError("invalid_input", `Cannot use the token file ${quote(path)}: ${problem}.`);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    throw invalid(error instanceof SyntaxError ? "it is not JSON" : messageOf(error));
  }
  const checked = tokenFile.safeParse(json);
  if (!checked.success) {
    const { path, message } = firstProblem(checked.error.issues);
    throw invalid(`${formatPath("tokens", path)}: ${message}`);
  }
  const seen = new Set<string>();
  return checked.data.map(({ token = "", sha256 = hashOf(token).toString("hex"), ...grant }, index) => {
    checkName(`name of tokens[${index}]`, grant.name);
    if (seen.has(sha256)) throw invalid(`tokens[${index}] has the same secret as an earlier one`);
    seen.add(sha256);
    return { ...grant, sha256: Buffer.from(sha256, "hex") };
  });
}

/** A token that may do everything. */
export function ownerToken(secret: string): Token {
  return { ...EVERYTHING, sha256: hashOf(secret) };
}

function find(tokens: readonly Token[], secret: string): Token | undefined {
  const given = hashOf(secret);
  // Hashes are of one length, and all are compared, so the time taken says nothing of any secret.
  return tokens.filter(({ sha256 }) => timingSafeEqual(sha256, given))[0];
}

/** The secret that a path starts with, if any, and the rest of the path. */
export function takeToken(path: string): { secret?: string; rest: string } {
  const [, segment, rest] = TOKEN_PATH.exec(path) ?? [];
  return segment === undefined ? { rest: path } : { secret: unescapeUrl(segment), rest: rest || "/" };
}

/** A path with tokens masked, for the log: anything in the token's place, and a valid token in any other segment. */
export function withoutTokens(path: string, tokens: readonly Token[] = []): string {
  return path
    .replace(TOKEN_PATH, "/t/[token]$2")
    .replace(/[^/]+/g, (part) =>
      part.length >= MIN_SECRET_LENGTH && find(tokens, unescapeUrl(part)) ? "[token]" : part,
    );
}

/** The grant of a secret. `how` tells a client where a token goes. */
export function authenticate(tokens: readonly Token[] | undefined, secret: string | undefined, how: string): Grant {
  if (!tokens) return EVERYTHING;
  const token = secret && find(tokens, secret);
  if (token) return token;
  throw new Refusal("unauthorized", `${secret ? "The token is not known" : "A token is required"}. Send ${how}.`, {
    "www-authenticate": 'Bearer realm="runledger"',
  });
}

export function checkScopes({ scopes }: Grant, needs: Needs): void {
  if (needs.some((all) => all.every((scope) => scopes.includes(scope)))) return;
  const wanted = needs.map((all) => all.join(" and ")).join(" or ");
  throw new Refusal("forbidden", `This takes a token with the scope ${wanted}.`);
}

/** Call this before any look-up, so that the answer is the same whether or not the session exists. */
export function checkReach({ prefix }: Grant, id: string): void {
  if (id.startsWith(prefix)) return;
  throw new Refusal("forbidden", `This token reaches only sessions whose id starts with ${quote(prefix)}.`);
}

/** The narrower of the grant's prefix and the one that was asked for. It throws if they do not overlap. */
export function prefixWithin(grant: Grant, asked = ""): string {
  const prefix = grant.prefix.startsWith(asked) ? grant.prefix : asked;
  checkReach(grant, prefix);
  return prefix;
}

/** The session, recording its events in the grant's name. */
export function signed(session: Session, { name }: Pick<Grant, "name">): Session {
  return name === undefined ? session : session.actingAs(name);
}
