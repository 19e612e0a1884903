// What the ledger holds after each of the programs: its main conversation, and its threads in alphabetical order.

const ask = (page) => `Read up to page ${page}.`;
const done = (page) => `I have read ${page}.`;
const upTo = (last) => Array.from({ length: last }, (_, at) => at + 1);

/** The call of `fetch` for a page, and its result. */
function step(page, { card = `card-${4000 + page}`, note = ',"note":"draft"' } = {}) {
  return [`${page % 2 === 0 ? "On to the next. " : ""}fetch{"page":${page}${note}}`, `PAGE ${page} holds ${card}.`];
}

const turn = (last, how = (_page) => ({})) => [
  ask(last),
  ...upTo(last).flatMap((page) => step(page, how(page))),
  done(last),
];
const masked = () => ({ card: "[masked]" });
const thirdPage = ["Now up to page 3.", ...step(3), done(3)];

export const CONVERSATIONS = {
  "an exact echo": { main: [...turn(2), ...thirdPage] },
  "masking in prepareStep": { main: turn(4, masked) },
  "masking of all but the newest result": { main: turn(4, (page) => (page < 4 ? masked() : {})) },
  "masking in another middleware": { main: turn(3, masked) },
  // What a program leaves out of one request is still part of the conversation.
  "dropped steps": { main: turn(4) },
  "a system prompt that stands for all steps": { main: turn(4) },
  "reasoning that the SDK's pruneMessages drops": { main: turn(4) },
  // A note that is replaced is deleted. The first follows the opening, so its going looks like a window's move.
  "a note that changes at every step": {
    main: turn(4).toSpliced(-1, 0, "Step 4 of 10.").toSpliced(1, 0, "Step 0 of 10."),
  },
  "a sliding window": { main: upTo(5).flatMap((number) => [`Question ${number}?`, done(0)]) },
  "edited arguments": { main: [...turn(2, () => ({ note: "" })), ...thirdPage] },
  "an edited answer": { main: [...turn(2).with(-1, "I have skimmed two."), ...thirdPage] },
  "an edited first message": { main: [...turn(2).with(0, "Kindly read up to page 2."), ...thirdPage] },
  "a handoff that filters out the tool steps": { main: [...turn(2), "Handed over.", done(0)] },
  "an agent as a tool, twice at once, with guarded tools of its own": {
    main: [
      "Find out.",
      'research{"pages":4} research{"pages":2}',
      `FINDINGS: ${done(2)}`,
      `FINDINGS: ${done(4)}`,
      done(0),
    ],
    threads: [turn(2), turn(4)],
  },
  "a parallel guardrail": { main: turn(2), threads: [[ask(2), done(0)]] },
  "a structured guardrail that runs first": { main: turn(2), threads: [["Judge it in JSON.", '{"allowed":true}']] },
  "side calls": {
    main: [...turn(1), "Now up to page 2.", ...step(2), done(2)],
    threads: [
      ["A request to read.", done(0)],
      ["Give this chat a title.", done(0)],
    ],
  },
  "a changing system prompt": { main: turn(3) },
  prefill: { main: ["Give me JSON.", `{"pages":${done(0)}`, "Again.", done(0)] },
  "every setting": { main: turn(2) },
};
