import { type Frame, frameOf } from "@runledger/agent";
import { type JsonObject, stringifyExact } from "@runledger/events";
import type { ReplyFormat } from "@runledger/formats";

/** The body of a streamed response. It queues what the client has not read, so a slow one holds no lease. */
export class Outlet {
  readonly response: Response;
  readonly #format: ReplyFormat;
  readonly #asArray: boolean;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #count = 0;
  /** The provider's stream, if the last event was written as it came. */
  #stream: Frame["stream"] | undefined;

  constructor(format: ReplyFormat, asArray: boolean, init: ResponseInit, onCancel: () => void) {
    this.#format = format;
    this.#asArray = asArray;
    const body = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#controller = controller;
      },
      cancel: () => {
        this.#controller = undefined;
        onCancel();
      },
    });
    this.response = new Response(body, init);
    const { headers } = this.response;
    if (asArray) headers.set("content-type", "application/json");
    else if (!headers.get("content-type")?.includes("event-stream")) headers.set("content-type", "text/event-stream");
  }

  write(events: JsonObject[]): void {
    this.#send(events.map((event) => this.#frame(event)).join(""));
  }

  end({ failed }: { failed: boolean }): void {
    this.#send(this.#asArray ? "]" : failed ? "" : (this.#stream?.trailer ?? this.#format.trailer ?? ""));
    this.#controller?.close();
  }

  abort(reason: unknown): void {
    this.#controller?.error(reason);
  }

  #frame(event: JsonObject): string {
    if (this.#asArray) return (this.#count++ === 0 ? "[" : ",\n") + stringifyExact(event);
    const frame = frameOf(event);
    this.#stream = frame?.stream;
    if (frame) return frame.text;
    const named = this.#format.namesEvents && typeof event.type === "string";
    return `${named ? `event: ${event.type}\n` : ""}data: ${stringifyExact(event)}\n\n`;
  }

  #send(text: string): void {
    if (text !== "") this.#controller?.enqueue(ENCODER.encode(text));
  }
}

const ENCODER = new TextEncoder();
