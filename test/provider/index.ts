// A strict stand-in for the Anthropic, OpenAI and Gemini APIs. It refuses what they refuse, in their words, and
// imports nothing from runledger. types.ts describes the options, the script's request and its reply.
//
//   const provider = await startProvider({
//     window: 20_000,
//     binding: true,
//     script: ({ lastResults }) =>
//       lastResults.length > 0 ? { text: "Done." } : { thinking: true, calls: [{ name: "ls", input: {} }] },
//   });
//   new Anthropic({ baseURL: provider.url, apiKey: "test" });
//   new OpenAI({ baseURL: `${provider.url}/v1`, apiKey: "test" });
//   new GoogleGenAI({ httpOptions: { baseUrl: provider.url }, apiKey: "test" });
//   provider.options.maxBytes = 262_144; // holds from the next request on
//   provider.requests.filter((request) => request.refusal);
//   await provider.close();
//
// Without HTTP: await createProvider(options).send("gemini", body, { model, purpose }).
import { Provider } from "./direct.ts";
import { HttpProvider } from "./server.ts";
import type { ProviderOptions } from "./types.ts";

export { violations } from "./rules/index.ts";
export { countTokens } from "./tokens.ts";
export type { HttpProvider, Provider, ProviderOptions };

export function createProvider(options: ProviderOptions = {}): Provider {
  return new Provider(options);
}

export function startProvider(options: ProviderOptions = {}): Promise<HttpProvider> {
  return new HttpProvider(options).listen();
}
