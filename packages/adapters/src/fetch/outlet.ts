import type { JsonObject } from "@runledger/events";
import type { Api } from "./api.ts";
import type { Reply } from "./upstream.ts";

/** The body of a streamed response. It queues what the client has not read, so a slow one holds no lease. */
export class Outlet {
  readonly response: Response;
  readonly #api: Api;
  readonly #asArray: boolean;
  #controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  #count = 0;

  constructor(api: Api, asArray: boolean, reply: Reply | undefined, onCancel: () => void) {
    this.#api = api;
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
    this.response = new Response(body, reply);
    if (asArray) this.response.headers.set("content-type", "application/json");
  }

  write(events: JsonObject[]): void {
    this.#send(events.map((event) => this.#frame(event)).join(""));
  }

  end({ failed }: { failed: boolean }): void {
    this.#send(this.#asArray ? "]" : failed ? "" : (this.#api.trailer ?? ""));
    this.#controller?.close();
  }

  abort(reason: unknown): void {
    this.#controller?.error(reason);
  }

  #frame(event: JsonObject): string {
    const data = JSON.stringify(event);
    if (this.#asArray) return (this.#count++ === 0 ? "[" : ",\n") + data;
    const named = this.#api.namesEvents && typeof event.type === "string";
    return `${named ? `event: ${event.type}\n` : ""}data: ${data}\n\n`;
  }

  #send(text: string): void {
    if (text !== "") this.#controller?.enqueue(ENCODER.encode(text));
  }
}

const ENCODER = new TextEncoder();
