import { type CallToolResult, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { NewContentPart } from "@runledger/events";
import { pageContent, readToolDefinition, type Session } from "@runledger/runtime";
import manifest from "../../../package.json" with { type: "json" };
import { problemOf } from "./errors.ts";
import { base64Of } from "./media.ts";

export interface McpOptions {
  /** The size of a page. The default follows from the session's window. */
  maxBytes?: number;
  onError(error: unknown): void;
}

/** Serves the session's Read tool on standard input and output. `close` waits for the reads under way. */
export function serveMcp(session: Session, { maxBytes, onError }: McpOptions): { close(): Promise<void> } {
  const { name, description, parameters } = readToolDefinition();
  const reads = new Set<Promise<CallToolResult>>();

  async function read(ref: string): Promise<CallToolResult> {
    try {
      return { content: pageContent(await session.read({ ref, maxBytes })).flatMap((part) => blocksOf(part, ref)) };
    } catch (error) {
      const { status, body } = problemOf(error);
      if (status >= 500) onError(error);
      return { isError: true, content: [{ type: "text", text: `${body.error.message} [${body.error.code}]` }] };
    }
  }

  const connection = serveStdio(
    () => {
      const server = new McpServer({ name: "runledger", version: manifest.version });
      const inputSchema = fromJsonSchema<{ ref: string }>(parameters);
      const annotations = { readOnlyHint: true, openWorldHint: false };
      server.registerTool(name, { description, inputSchema, annotations }, ({ ref }) => {
        const reading = read(ref).finally(() => reads.delete(reading));
        reads.add(reading);
        return reading;
      });
      return server;
    },
    { onerror: onError },
  );
  return {
    async close() {
      await Promise.all(reads);
      await connection.close();
    },
  };
}

function blocksOf(part: NewContentPart, ref: string): CallToolResult["content"] {
  if (part.type === "text") return [{ type: "text", text: part.text }];
  if (part.type !== "media") return [];
  const { mediaType: mimeType } = part;
  const data = base64Of(part);
  if (mimeType.startsWith("image/")) return [{ type: "image", mimeType, data }];
  if (mimeType.startsWith("audio/")) return [{ type: "audio", mimeType, data }];
  return [{ type: "resource", resource: { uri: ref, mimeType, blob: data } }];
}
