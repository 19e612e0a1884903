/** @type {import("runledger").Projector<{ input: number, output: number }, { seq: number, tool: string }>} */
export default {
  name: "usage",
  version: 1,
  initial: () => ({ input: 0, output: 0 }),
  apply(state, event, rows) {
    if (event.type !== "model.responded") return;
    const { usage, content } = event.payload;
    state.input += usage?.inputTokens ?? 0;
    state.output += usage?.outputTokens ?? 0;
    const calls = typeof content === "string" ? [] : content.filter((part) => part.type === "call");
    for (const { name } of calls)
      rows.put(`last-call/${name}`.slice(0, 64).toWellFormed(), { seq: event.seq, tool: name });
  },
};
