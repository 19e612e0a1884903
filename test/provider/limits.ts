import type { Api, Exchange } from "./api.ts";
import type { Media, Piece } from "./prompt.ts";
import { fields } from "./rules/checks.ts";
import { violations } from "./rules/index.ts";
import type { ModelRequest, Problem } from "./types.ts";

const NONE = Number.POSITIVE_INFINITY;
const MINUTE_MS = 60_000;
const MANY_IMAGES = 20;
const MANY_IMAGES_SIDE = 2000;

export function checkBytes(api: Api, { options }: Exchange, bytes: number): Problem | undefined {
  const limit = options.maxBytes ?? api.limits.maxBytes ?? NONE;
  if (bytes <= limit) return undefined;
  return options.bytesRefusal === "context_length_exceeded" ? { kind: "window" } : { kind: "bytes", limit };
}

export function checkParameters(api: Api, { body, model, options }: Exchange, http: boolean): Problem | undefined {
  const missing = api.requiredParameters.find((name) => http && body[name] == null);
  if (missing) return { kind: "invalid", message: `${missing}: Field required` };
  const { unsupportedParameters: given = [], maxOutputTokens: limit = NONE } = options;
  const name = [...api.foreignParameters, ...(Array.isArray(given) ? given : given(model))].find(
    (path) => path.split(".").reduce<unknown>((value, key) => fields(value)[key], body) !== undefined,
  );
  if (name) return { kind: "parameter", name };
  const output = api.outputCap(body) ?? 1;
  if (typeof output !== "number" || !Number.isInteger(output) || output < 1) {
    return { kind: "invalid", message: "The output cap must be a positive integer" };
  }
  return output > limit ? { kind: "output-cap", output, limit } : undefined;
}

export function checkStructure({ dialect }: ModelRequest, { body }: Exchange): Problem | undefined {
  // Images are left to `checkImages`, whose limits are options.
  const found = violations(dialect, body).filter((each) => !/: (too many images|image exceeds 5 MB)$/.test(each));
  if (found.length === 0) return undefined;
  const message = found.slice(0, 10).join("; ");
  return { kind: "invalid", message, code: /: (compaction_\w+)/.exec(message)?.[1] };
}

export function checkImages(api: Api, request: ModelRequest, exchange: Exchange, pieces: Piece[]): Problem | undefined {
  const limit = (name: "maxImages" | "maxImageBytes" | "maxImageSide"): number =>
    exchange.options[name] ?? api.limits[name] ?? NONE;
  const refuse = (message: string): Problem => ({ kind: "image", message });
  const images = pieces.flatMap(({ content }) =>
    content.filter((each): each is Media => typeof each !== "string" && each.image),
  );
  if (images.length > limit("maxImages"))
    return refuse(`too many images: ${images.length} > ${limit("maxImages")} maximum`);
  for (const { data, remote, size } of images) {
    const bytes = limit("maxImageBytes");
    if (!remote && data.length > bytes) {
      return refuse(
        `image exceeds ${Number((bytes / 2 ** 20).toFixed(3))} MB maximum: ${data.length} bytes > ${bytes} bytes`,
      );
    }
    const side = Math.max(size?.width ?? 0, size?.height ?? 0);
    const tooLarge = "At least one of the image dimensions exceed max allowed size";
    if (side > limit("maxImageSide")) return refuse(`${tooLarge}: ${limit("maxImageSide")} pixels`);
    if (request.dialect === "anthropic" && images.length > MANY_IMAGES && side > MANY_IMAGES_SIDE) {
      return refuse(`${tooLarge} for many-image requests: ${MANY_IMAGES_SIDE} pixels`);
    }
  }
  return undefined;
}

export function checkStrings(api: Api, { body, options }: Exchange): Problem | undefined {
  const limits = new Map(Object.entries({ ...api.limits.maxStringLengths, ...options.maxStringLengths }));
  const walk = (parent: unknown, at: string): Problem | undefined => {
    for (const [key, value] of Object.entries(ArrayBuffer.isView(parent) ? {} : fields(parent))) {
      const path = Array.isArray(parent) ? `${at}[${key}]` : `${at}${at && "."}${key}`;
      const limit = limits.get(key) ?? NONE;
      if (typeof value === "string" && value.length > limit)
        return { kind: "string", path, length: value.length, limit };
      const inner = typeof value === "object" && walk(value, path);
      if (inner) return inner;
    }
    return undefined;
  };
  return limits.size > 0 ? walk(body, "") : undefined;
}

export function checkWindow(api: Api, request: ModelRequest, { body, options }: Exchange): Problem | undefined {
  const { window: limit = NONE, windowCountsOutput = request.dialect === "anthropic" } = options;
  const input = request.tokens;
  if (input > limit) return { kind: "window", sizes: { input, limit } };
  const output = Number(api.outputCap(body) ?? 0);
  return windowCountsOutput && input + output > limit
    ? { kind: "window-with-output", input, output, limit }
    : undefined;
}

/** Input tokens over a sliding minute. A refused request spends nothing. */
export class Allowance {
  #spent: { at: number; tokens: number }[] = [];

  spend(requested: number, limit: number | undefined, now: number): Problem | undefined {
    if (limit === undefined) return undefined;
    this.#spent = this.#spent.filter(({ at }) => at + MINUTE_MS > now);
    const used = this.#spent.reduce((sum, { tokens }) => sum + tokens, 0);
    if (requested > limit) return { kind: "over-allowance", limit, used, requested, waitMs: MINUTE_MS };
    let excess = used + requested - limit;
    if (excess <= 0) {
      this.#spent.push({ at: now, tokens: requested });
      return undefined;
    }
    const enough = this.#spent.find(({ tokens }) => {
      excess -= tokens;
      return excess <= 0;
    });
    return { kind: "throttled", limit, used, requested, waitMs: (enough?.at ?? now) + MINUTE_MS - now };
  }
}
