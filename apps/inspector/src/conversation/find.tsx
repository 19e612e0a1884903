import type { MatchCounts } from "@runledger/conversation";
import { type KeyboardEvent, type ReactNode, useEffect } from "react";
import { change, useRoute } from "../shell/route.ts";
import { count, number } from "../ui/format.ts";
import { Search } from "../ui/search.tsx";
import { plain } from "../ui/text.tsx";
import { unreadableIn, useScan } from "./queries.ts";

/** The find box. The selected match is in the address: `seq` is its event, and `match` its place among that event's. */
export function Find({ id, head, match }: { id: string; head: number | undefined; match: number }): ReactNode {
  const { params, seq } = useRoute();
  const { q = "" } = params;
  const scan = useScan<MatchCounts>(id, q ? [{ id, head }] : [], "matches", { q });
  const events = scan.pages.flatMap(({ page }) => page.matches);
  const sum = (some: typeof events): number => some.reduce((total, each) => total + each.count, 0);
  const at = events.findIndex((each) => each.seq === seq);
  const here = events[at];
  const go = (event: { seq: number } | undefined, place = 0): void =>
    event && change({ seq: event.seq, match: place || undefined, call: undefined });
  const step = (by: 1 | -1): void => {
    const later = here ? at + 1 : events.findIndex((each) => each.seq > (seq ?? 0));

    const earlier = events.at(here ? at - 1 : Math.max(0, later) - 1);
    if (here && match + by >= 0 && match + by < here.count) go(here, match + by);
    else if (by === 1) go(events[later] ?? events[0]);
    else go(earlier, (earlier?.count ?? 1) - 1);
  };

  const first = seq === undefined ? events[0]?.seq : undefined;
  useEffect(() => {
    if (first !== undefined) change({ seq: first });
  }, [first]);

  // Clearing the box leaves the reader at the match that was found.
  const seek = (text: string): void => change({ q: text, match: undefined, seq: text ? undefined : seq });
  const onKeyDown = ({ key, shiftKey, currentTarget: { value } }: KeyboardEvent<HTMLInputElement>): void => {
    if (key !== "Enter") return;
    if (value === q) step(shiftKey ? -1 : 1);
    else seek(value);
  };

  const [total, unreadable] = [sum(events), unreadableIn(scan)];
  const found = here
    ? `${number(sum(events.slice(0, at)) + Math.min(match + 1, here.count))} of ${number(total)}`
    : `${number(total)} ${total === 1 ? "match" : "matches"}`;
  const rest = `${scan.isWhole ? "" : ", searching…"}${unreadable ? `; ${count(unreadable, "event")} unreadable` : ""}`;
  return (
    <search className="bar find">
      <Search label="Find in the conversation" maxLength={1000} onSearch={seek} onKeyDown={onKeyDown} />
      {q && (
        <span className="segments">
          <button type="button" aria-label="Previous match" aria-disabled={total === 0} onClick={() => step(-1)}>
            ↑
          </button>
          <button type="button" aria-label="Next match" aria-disabled={total === 0} onClick={() => step(1)}>
            ↓
          </button>
        </span>
      )}
      <span role="status" className={scan.error ? "bad" : "muted"}>
        {q && (scan.error ? plain(scan.error.message) : found + rest)}
      </span>
    </search>
  );
}
