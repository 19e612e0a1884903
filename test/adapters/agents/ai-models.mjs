// The AI SDK and its providers, by major version, pointed at the strict provider.

const PACKAGES = {
  6: { sdk: "ai", anthropic: "@ai-sdk/anthropic", openai: "@ai-sdk/openai", google: "@ai-sdk/google" },
  7: { sdk: "ai-7", anthropic: "ai-7-anthropic", openai: "ai-7-openai", google: "@ai-sdk/google" },
};

const MODELS = {
  anthropic: (vendor, url, claude = "claude-opus-5-5") =>
    vendor.createAnthropic({ baseURL: `${url}/v1`, apiKey: "test" })(claude),
  openai: (vendor, url) => vendor.createOpenAI({ baseURL: `${url}/v1`, apiKey: "test" }).responses("gpt-5.2"),
  chat: (vendor, url) => vendor.createOpenAI({ baseURL: `${url}/v1`, apiKey: "test" }).chat("gpt-5.2"),
  google: (vendor, url) =>
    vendor.createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey: "test" })("gemini-3-pro"),
};

export async function load(major, vendor, url, claude = undefined) {
  const packages = PACKAGES[major];
  return {
    sdk: await import(packages.sdk),
    model: MODELS[vendor](await import(packages[vendor] ?? packages.openai), url, claude),
  };
}
