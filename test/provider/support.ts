import type { Fields } from "./rules/checks.ts";
import type { Dialect } from "./types.ts";

export const DIALECTS: Dialect[] = ["anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk"];

/** A request of one user message, with a PNG in base64 for each of `images`. */
export function ask(dialect: Dialect, text: string, images: string[] = []): Fields {
  const user = (first: Fields, image: (data: string, url: string) => Fields): Fields[] => [
    {
      role: "user",
      [dialect === "gemini" ? "parts" : "content"]: [
        first,
        ...images.map((data) => image(data, `data:image/png;base64,${data}`)),
      ],
    },
  ];
  const said = { type: "text", text };
  switch (dialect) {
    case "anthropic":
      return {
        messages: user(said, (data) => ({ type: "image", source: { type: "base64", media_type: "image/png", data } })),
      };
    case "openai-chat":
      return { messages: user(said, (_, url) => ({ type: "image_url", image_url: { url } })) };
    case "openai-responses":
      return { input: user({ type: "input_text", text }, (_, image_url) => ({ type: "input_image", image_url })) };
    case "gemini":
      return { contents: user({ text }, (data) => ({ inlineData: { mimeType: "image/png", data } })) };
    case "ai-sdk":
      return { messages: user(said, (image) => ({ type: "image", image })) };
  }
}

/** Text of exactly that many tokens. */
export const words = (count: number): string => " word".repeat(count);

/** A PNG's header, padded. */
export function png(width: number, height: number, bytes = 33): string {
  const data = Buffer.alloc(bytes);
  data.write("89504e470d0a1a0a0000000d49484452", "hex");
  data.writeUInt32BE(width, 16);
  data.writeUInt32BE(height, 20);
  return data.toString("base64");
}

export async function collect<T>(events: AsyncIterable<T>, into: T[] = []): Promise<T[]> {
  for await (const event of events) into.push(event);
  return into;
}
