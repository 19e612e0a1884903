// Finds a model's entries in `@pydantic/genai-prices`, from its name alone: the ledger does not know who served it.
import type { MatchLogic, ModelInfo, Provider } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { priceData } from "./price-data.ts";

/** One provider's entry for a model. */
export interface Listing {
  provider: Provider;
  model: ModelInfo;
}

interface Listings {
  /** The entries of all who serve that model, the closest names first. */
  all: Listing[];
  /** The entries whose names add a size to this one, as `qwen3-coder-30b` does to `qwen3-coder`. */
  sized: Listing[];
}

const HUGGING_FACE =
  "together novita nebius fireworks-ai groq hyperbolic nscale ovhcloud sambanova cerebras publicai".split(" ");
/** The package lists its providers only asynchronously. Where several serve a name, the earliest gives the price. */
export const PROVIDERS = [
  ..."anthropic openai google deepseek x-ai mistral moonshotai zai zhipuai minimax meta cohere perplexity".split(" "),
  ..."openrouter groq cerebras together fireworks baseten novita aws azure cloudflare databricks ovhcloud".split(" "),
  ...HUGGING_FACE.map((host) => `huggingface_${host}`),
  ..."arcee avian cursor doubleword modal quicksilverpro typesafe voyageai openai-decisions github-copilot".split(" "),
];

/** The package's rows for DeepSeek's two aliases describe the models that they stood for before V4. */
const DEEPSEEK_ALIAS = /^(deepseek\/)?deepseek-(chat|reasoner)$/;
const BEDROCK = /^([a-z-]+\.)?(anthropic|amazon|meta|mistral|qwen|openai|deepseek|moonshot(ai)?|zai|minimax|google)\./;
/** Whatever runs on the user's own machine has the window that the user gave it, and no price. */
const LOCAL = /^(ollama(_chat)?|lm_?studio|(hosted_)?vllm)\/|\.gguf$/;
const SIZE = /^\d+b(-|$)/;
/** No model has a longer name, and some of the package's patterns take quadratic time. */
const MAX_NAME_LENGTH = 256;

let everyListing: (Listing & { bare: string })[] | undefined;

/** The entry of the cloud or router that the name points to, else that of the model's maker. */
export const ownListing = byModel((name) => hostListing(name) ?? makerListing(name), undefined);

/** This goes through every provider's models, so ask `ownListing` first. */
export const listingsOf = byModel(search, { all: [], sized: [] });

/** Remembers a look-up for each model. A name that cannot be listed gives `none`. */
function byModel<T>(lookUp: (name: string) => T, none: T): (model: string) => T {
  const known = new LRUCache<string, { found: T }>({ max: 512 });
  return (model) => {
    const given = model.toLowerCase().trim();
    if (model === "" || model.length > MAX_NAME_LENGTH || LOCAL.test(given)) return none;
    const entry = known.get(given) ?? { found: lookUp(DEEPSEEK_ALIAS.test(given) ? "deepseek-v4-flash" : given) };
    known.set(given, entry);
    return entry.found;
  };
}

function search(name: string): Listings {
  const bare = bareName(name);
  everyListing ??= PROVIDERS.flatMap((providerId) => {
    const provider = priceData().findProvider({ providerId });
    return provider?.models.map((model) => ({ provider, model, bare: bareName(model.id.toLowerCase()) })) ?? [];
  });
  const exact = everyListing.filter(({ model }) => isNamed(model.match, name) || model.id.toLowerCase() === name);
  const alike = everyListing.filter((each) => each.bare === bare && !exact.includes(each));
  const sized = everyListing.filter((each) => each.bare.startsWith(bare) && each.bare.slice(bare.length).match(SIZE));
  return {
    all: [...exact, ...alike],
    sized: /[a-z]$/.test(bare) ? sized : [],
  };
}

/** Only whole names count, since a host's pattern such as "contains `large`" holds only among its own models. */
function isNamed(match: MatchLogic, name: string): boolean {
  if ("or" in match) return match.or.some((each) => isNamed(each, name));
  return "equals" in match && match.equals.toLowerCase() === name;
}

/** For a name that says who serves it: `groq/llama-3.3-70b-versatile`, or an id of Bedrock's. */
function hostListing(name: string): Listing | undefined {
  const last = name.slice(name.lastIndexOf("/") + 1);
  if (BEDROCK.test(last)) return listed(last, "aws");
  const [prefix = "", ...rest] = name.split("/");
  return rest.length > 0 ? listed(rest.join("/"), prefix.replace(/_ai$/, "")) : undefined;
}

/** The package tells a maker, or a cloud with names of its own, by the name. Routers write versions in other ways. */
function makerListing(name: string): Listing | undefined {
  const short = withoutHost(name);
  return listed(name) ?? listed(short) ?? listed(short.replace(/(\d)\.(\d)/, "$1-$2"));
}

function listed(name: string, providerId?: string): Listing | undefined {
  const listing = priceData().calcPrice({}, name, { providerId });
  return listing ? { provider: listing.provider, model: listing.model } : undefined;
}

/** Without a router's or a cloud's prefix, Vertex's `@date` and Bedrock's `-v1:0`. */
export function withoutHost(name: string): string {
  const last = name.slice(name.lastIndexOf("/") + 1);
  return (BEDROCK.test(last) ? last.replace(BEDROCK, "").replace(/-v\d+(:\d+)?$|-\d:\d$/, "") : last).replace(
    /@.*$/,
    "",
  );
}

/** What the names of one model have in common at all its hosts. */
function bareName(name: string): string {
  return withoutHost(name)
    .replace(/^(databricks-)?(meta-(?=llama))?/, "")
    .replace("llama-v", "llama-")
    .replace(/:(free|batch|nitro|floor|exacto|online|thinking)$/, "")
    .replace(/-(instruct|it|versatile|instant|fp8|maas|basic|\d+e)(?=-|$)/g, "")
    .replace(/(?<=\d)p(?=\d)|[._]/g, "-")
    .replace(/(?<=[a-z])-(?=\d)/g, "");
}
