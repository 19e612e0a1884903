import { useEffect } from "react";
import { cell } from "../data/cell.ts";
import { changeToken, type Params, queryString, token } from "../data/client.ts";

export const VIEWS = ["conversation", "context", "timeline", "checkpoints", "calls", "verify", "diff"] as const;
export type View = (typeof VIEWS)[number];

/** All that a link must carry: `#/VIEW?session=ID&…`, or `#/?q=…` for the list of sessions. */
interface Route {
  view: View | undefined;
  params: Record<string, string | undefined>;
  /** The selected event. */
  seq: number | undefined;
}

function parse(hash: string): Route {
  const [, name, query] = /^#\/(\w*)\??(.*)$/s.exec(hash) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));
  const view = params.session ? (VIEWS.find((each) => each === name) ?? "conversation") : undefined;
  return { view, params, seq: /^[1-9]\d{0,14}$/.test(params.seq ?? "") ? Number(params.seq) : undefined };
}

const hashOf = (view: View | undefined, params: Params): string => `#/${view ?? ""}${queryString(params)}`;

/** The route in the address bar. A token there signs the tab in, and leaves the address before anyone can copy it. */
function arrive(): Route {
  const found = parse(location.hash);
  const { token: secret, ...params } = found.params;
  if (secret === undefined) return found;
  history.replaceState(null, "", hashOf(found.view, params));
  // Anything else could not be sent in a header.
  if (/^[!-~]+$/.test(secret) && secret !== token.get()) changeToken(secret);
  return { ...found, params };
}

const route = cell(arrive());
export const useRoute = route.use;

/** Browsers refuse a page that rewrites its address as often as a held key repeats. */
const REWRITE_MS = 350;
let rewrite: { hash?: string; timer: ReturnType<typeof setTimeout> } | undefined;

function forgetRewrite(): void {
  clearTimeout(rewrite?.timer);
  rewrite = undefined;
}

/** The address that the route stands for. Any other is a navigation whose event has yet to arrive. */
let knownHash = location.hash;

function replaceHash(hash: string): void {
  if (location.hash !== knownHash) return;
  if (rewrite) {
    rewrite.hash = hash;
    return;
  }
  history.replaceState(null, "", hash);
  knownHash = location.hash;
  const flush = (): void => {
    const waiting = rewrite?.hash;
    rewrite = undefined;
    if (waiting) replaceHash(waiting);
  };
  rewrite = { timer: setTimeout(flush, REWRITE_MS) };
}

addEventListener("hashchange", () => {
  forgetRewrite();
  route.set(arrive());
  knownHash = location.hash;
});

export const sessionHref = (session: string, view: View = "conversation", params: Params = {}): string =>
  hashOf(view, { session, ...params });

/** Another view of the same session. */
export function viewHref(view: View, params: Params = {}): string {
  const { session, live } = route.get().params;
  return hashOf(view, { session, live, ...params });
}

/** This view, with some parameters changed. */
export function changedHref(changes: Params): string {
  const { view, params } = route.get();
  return hashOf(view, { ...params, ...changes });
}

const placeOf = ({ view, params, seq }: Route): string => `${view} ${seq} ${params.session}`;
/** The selection that a view last made by itself. */
const defaultPlace = cell("");

/** The selected event, unless the view chose it and not the reader. */
export function useChosenSeq(): number | undefined {
  const [current, place] = [useRoute(), defaultPlace.use()];
  return placeOf(current) === place ? undefined : current.seq;
}

/**
 * The selected event, by default the `latest`. That is put in the address, so that a copied link goes on meaning it.
 * The live tail moves it on until the reader chooses one.
 */
export function useSeqOr(latest: number | undefined): number | undefined {
  const [{ seq, params }, chosen] = [useRoute(), useChosenSeq()];
  const shown = chosen ?? (params.live ? (latest ?? seq) : (seq ?? latest));
  useEffect(() => {
    if (shown === seq) return;
    change({ seq: shown });
    defaultPlace.set(placeOf(route.get()));
  }, [shown, seq]);
  return shown;
}

/** Changes the selection within a view. Unlike a link, it adds no step for the Back button. */
export function change(changes: Params): void {
  if ("seq" in changes) defaultPlace.set("");
  const hash = changedHref(changes);
  replaceHash(hash);
  route.set(parse(hash));
}
