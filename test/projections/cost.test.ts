import { applyPrune, emptyView } from "@runledger/projections";
import { expect, test } from "vitest";

test("a prune looks at each message a few times, however many it hides", () => {
  const results = Array.from({ length: 1000 }, (_, index) => ({
    kind: "result",
    seq: index + 1,
    id: `r${index}`,
    outcome: "ok",
    content: [{ type: "text", text: "output" }],
    sha256: "same",
    bytes: 6,
  }));
  let looks = 0;
  const get = (items, key) => {
    looks++;
    return items[key];
  };
  const view = { ...emptyView(), items: new Proxy([...results], { get }) };
  const items = results.map(({ id, seq, sha256, bytes }) => ({ eventId: id, seq, sha256, bytes, reason: "stale" }));
  applyPrune(view, { id: "", seq: 2000, payload: { items } });
  expect(view.items.filter(({ hidden }) => hidden)).toHaveLength(1000);
  expect(looks).toBeLessThan(20 * results.length);
});
