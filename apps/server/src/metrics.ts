import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { AppendMessage, Backlog } from "@runledger/runtime";
import { Counter, exponentialBuckets, Gauge, Histogram, Registry } from "prom-client";
import type { Probes } from "./health.ts";

const APPEND_CHANNEL = "runledger:append";

const BACKLOG_GAUGES: [name: string, help: string, value: (backlog: Backlog) => number][] = [
  ["lag_seconds", "How long the oldest append has waited for a worker.", ({ lagMs }) => lagMs / 1000],
  ["pending_sessions", "Sessions that wait for a worker.", ({ pending }) => pending],
  ["parked_sessions", "Sessions that the projector keeps failing on.", ({ parkedCount }) => parkedCount],
  ["running", "1 while the projector has a live worker.", ({ running }) => Number(running)],
];

/** One server's metrics. No label is a user's text, so the number of series is bounded. */
export class Metrics {
  readonly #probes: Probes;
  readonly #subscribers: { size: number };
  readonly #registry = new Registry();
  readonly #requests = new Histogram({
    ...this.#named("http_request_duration_seconds", "Until the reply starts, or for an event stream until it ends."),
    labelNames: ["route", "status"],
    buckets: exponentialBuckets(0.001, 4, 9),
  });
  readonly #appends = new Histogram({
    ...this.#named("append_duration_seconds", "From handing a batch to the store until it is durable."),
    buckets: exponentialBuckets(0.00025, 2, 15),
  });
  readonly #events = new Counter(this.#named("events_appended_total", "Events that this process appended."));
  readonly #saved = new Counter({
    ...this.#named("tokens_saved_total", "Tokens taken out of contexts, each counted once."),
    labelNames: ["by"],
  });
  readonly #streams = new Gauge(this.#named("subscribers", "Open event streams."));
  readonly #backlogRead = new Gauge(this.#named("backlog_readable", "0 if the projectors' backlog could not be read."));
  readonly #backlog = BACKLOG_GAUGES.map(([name, help, value]) => ({
    gauge: new Gauge({ ...this.#named(`projector_${name}`, help), labelNames: ["projector", "version"] }),
    value,
  }));

  constructor(probes: Probes, subscribers: { size: number }) {
    this.#probes = probes;
    this.#subscribers = subscribers;
    for (const by of ["prune", "checkpoint"]) this.#saved.inc({ by }, 0);
  }

  /** Counts what this process appends, by any route, until the function that it returns is called. */
  countAppends(): () => void {
    const count = (message: unknown): void => {
      const { durationMs, events, prunedTokens, compactedTokens } = message as AppendMessage;
      this.#appends.observe(durationMs / 1000);
      this.#events.inc(events);
      if (prunedTokens > 0) this.#saved.inc({ by: "prune" }, prunedTokens);
      if (compactedTokens > 0) this.#saved.inc({ by: "checkpoint" }, compactedTokens);
    };
    subscribe(APPEND_CHANNEL, count);
    return () => unsubscribe(APPEND_CHANNEL, count);
  }

  request({ route, status, durationMs }: { route: string; status: number; durationMs: number }): void {
    this.#requests.observe({ route, status }, durationMs / 1000);
  }

  async scrape(): Promise<Response> {
    // The other metrics matter most while the store is failing.
    const backlogs = await this.#probes.backlog();
    this.#backlogRead.set(backlogs ? 1 : 0);
    this.#streams.set(this.#subscribers.size);
    for (const { gauge, value } of this.#backlog) {
      gauge.reset();
      for (const each of backlogs ?? []) gauge.set({ projector: each.projector, version: each.version }, value(each));
    }
    return new Response(await this.#registry.metrics(), { headers: { "content-type": this.#registry.contentType } });
  }

  #named(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    return { name: `runledger_${name}`, help, registers: [this.#registry] };
  }
}
