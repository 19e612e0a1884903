// A projector that misbehaves as its process's FAULT says, when it meets a message of the same text.
let fault = process.env.FAULT;

export default {
  name: "probe",
  version: 1,
  initial: () => ({ messages: 0 }),
  apply(state, event, rows) {
    if (event.type !== "user.message") return;
    rows.put(`m${state.messages++}`, event.payload.content);
    if (!fault || !event.payload.content.startsWith(fault)) return;
    if (fault === "poison") throw new Error(`cannot digest ${event.payload.content}`);
    const signal = fault;
    fault = undefined;
    process.kill(process.pid, signal);
  },
};
