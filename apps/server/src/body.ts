import type { IncomingMessage } from "node:http";
import { overLimit } from "@runledger/events";
import { RunledgerError } from "@runledger/runtime";

/** Node's default of 16 KiB is less than the longest id and the longest search take in a URL. */
export const MAX_HEADER_BYTES = 64 * 1024;

/** A request's body, refused as soon as it is known to be too long. Web streams would copy it three times more. */
export async function readBody(incoming: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const tooLong = (): RunledgerError => overLimit("The request's body", maxBytes, "bytes");
  if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLong();
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The connection must outlive a refusal, which is sent on it.
  try {
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      bytes += chunk.length;
      if (bytes > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (cause) {
    throw new RunledgerError("invalid_input", "The connection ended before the body did.", { cause });
  }
  if (bytes > maxBytes) throw tooLong();
  return Buffer.concat(chunks, bytes);
}
