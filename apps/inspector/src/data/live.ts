import { createParser } from "eventsource-parser";
import { useEffect, useEffectEvent, useState } from "react";
import { ApiError, request, sessionPath } from "./client.ts";
import { refresh } from "./queries.ts";
import type { Row } from "./types.ts";

export type LiveState = "off" | "connecting" | "following" | "reconnecting" | ApiError;

const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 8000;
/** The server sends a comment every 15 s, so a longer silence is a dead connection. */
const MAX_SILENCE_MS = 45_000;
/** A burst of events costs one refresh. */
const BATCH_MS = 250;
const PASSING = ["unreachable", "store_failed", "closed", "too_many_subscribers"];

interface Follower {
  signal: AbortSignal;
  onState(state: LiveState): void;
  onEvent(row?: Row): void;
}

/** Reads one connection to its end. It uses fetch, because an EventSource cannot send a token. */
async function listen(id: string, position: { after: number }, { signal, onState, onEvent }: Follower): Promise<void> {
  const silence = new AbortController();
  const response = await request(
    sessionPath(id, "inspect/rows/stream"),
    position,
    AbortSignal.any([signal, silence.signal]),
  );
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let failure: ApiError | undefined;
  const parser = createParser({
    onEvent(message) {
      if (message.event === "failure") {
        const { error }: { error: ApiError } = JSON.parse(message.data);
        failure = new ApiError(error.code, error.message);
      } else {
        position.after = Number(message.id);
        onEvent(JSON.parse(message.data));
      }
    },
  });
  onState("following");
  while (reader) {
    const timer = setTimeout(() => silence.abort(), MAX_SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) break;
    parser.feed(value);
  }
  if (failure) throw failure;
}

async function follow(id: string, after: number, follower: Follower): Promise<void> {
  const { signal, onState, onEvent } = follower;
  const position = { after };
  for (let delayMs = FIRST_RETRY_MS; !signal.aborted; delayMs = Math.min(delayMs * 2, MAX_RETRY_MS)) {
    const before = position.after;
    const error: unknown = await listen(id, position, { signal, onState, onEvent }).catch((thrown) => thrown);
    if (signal.aborted) return;
    if (error instanceof ApiError && !PASSING.includes(error.code)) return onState(error);
    if (position.after > before) delayMs = FIRST_RETRY_MS;
    onState("reconnecting");
    await new Promise((resolve) => setTimeout(resolve, delayMs));
  }
}

/** While `on`, brings the views up to date whenever the session grows past `head`. */
export function useLive(id: string, head: number, on: boolean): LiveState {
  const [state, setState] = useState<LiveState>("connecting");
  const start = useEffectEvent(() => head);
  useEffect(() => {
    if (!on) return;
    const stop = new AbortController();
    let [behind, erased, busy] = [false, false, false];
    const timer = setInterval(async () => {
      if (!behind || busy) return;
      const refreshed = refresh(id, erased);
      [behind, erased, busy] = [false, false, true];
      await refreshed;
      busy = false;
    }, BATCH_MS);
    const onEvent = (row?: Row): void => {
      behind = true;
      erased ||= row?.type === "payload.erased";
    };
    const onState = (next: LiveState): void => {
      // The refresh for the last event before a drop may have failed.
      if (next === "following") onEvent();
      if (next instanceof ApiError) void refresh(id, true);
      setState(next);
    };
    setState("connecting");
    void follow(id, start(), { signal: stop.signal, onState, onEvent });
    return () => {
      stop.abort();
      clearInterval(timer);
    };
  }, [id, on]);
  return on ? state : "off";
}
