import {
  type CallToolResult,
  fromJsonSchema,
  McpServer,
  STDIO_DEFAULT_MAX_BUFFER_SIZE,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { type NewContentPart, overLimit } from "@runledger/events";
import { pageContent, readToolDefinition, type Session } from "@runledger/runtime";
import manifest from "../../../package.json" with { type: "json" };
import { problemOf } from "./errors.ts";
import { base64Of } from "./media.ts";

export interface McpOptions {
  /** The size of a page. The default follows from the session's window. */
  maxBytes?: number;
  onError(error: unknown): void;
}

/** The official clients hang up on a message of over 10 MiB. */
const MAX_CONTENT_BYTES = 9 * 1024 * 1024;

/**
 * Serves the session's Read tool on standard input and output. `close` waits for the reads under way, and throws if a
 * message was too long.
 */
export function serveMcp(session: Session, { maxBytes, onError }: McpOptions): { close(): Promise<void> } {
  let overflow: Error | undefined;
  const { name, description, parameters } = readToolDefinition();
  const reads = new Set<Promise<CallToolResult>>();

  async function read(ref: string): Promise<CallToolResult> {
    try {
      const blocks = pageContent(await session.read({ ref, maxBytes })).flatMap((part) => blocksOf(part, ref));
      return { content: withinMessage(blocks) };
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
    {
      onerror(error) {
        // The transport closes itself after this one, which it marks in no other way.
        if (!error.message.startsWith("ReadBuffer exceeded")) return onError(error);
        overflow = overLimit("A message", STDIO_DEFAULT_MAX_BUFFER_SIZE, "bytes");
      },
    },
  );
  return {
    async close() {
      await Promise.all(reads);
      await connection.close();
      if (overflow) throw overflow;
    },
  };
}

function withinMessage(blocks: CallToolResult["content"]): CallToolResult["content"] {
  let room = MAX_CONTENT_BYTES;
  return blocks.map((block) => {
    const bytes = Buffer.byteLength(JSON.stringify(block));
    if (bytes > room) return { type: "text", text: "[Media left out: too large for an MCP message.]" };
    room -= bytes;
    return block;
  });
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
