// A chat through the fetch adapter that sends only what is new, to a model that answers at once.
import { openLedger } from "runledger";
import { ledgerFetch } from "runledger/fetch";
import { serve } from "../support/child.mjs";
import { sourceText } from "../workload.mjs";

const WINDOW = 32_000;

async function chat(folder) {
  const ledger = await openLedger(folder);
  const session = await ledger.session("chat", { window: WINDOW });
  const model = async () => {
    const message = { role: "assistant", content: sourceText(session.seq * 50, 200, 0) };
    return Response.json({ choices: [{ message, finish_reason: "stop" }] });
  };
  const through = ledgerFetch(session, { history: "new", fetch: model });
  async function turn() {
    const messages = [{ role: "user", content: `Question ${session.seq}: ${sourceText(session.seq * 70, 200, 0)}` }];
    const body = JSON.stringify({ model: "gpt-5.2", messages });
    const response = await through("http://127.0.0.1/v1/chat/completions", { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
  }
  return { ledger, turn };
}

serve({
  async build(folder, turns) {
    const { ledger, turn } = await chat(folder);
    for (let done = 0; done < turns; done++) await turn();
    await ledger.close();
  },

  /** The milliseconds from opening the store to having the first answer. */
  async first(folder) {
    const start = performance.now();
    const { ledger, turn } = await chat(folder);
    await turn();
    const ms = performance.now() - start;
    await ledger.close();
    return ms;
  },
});
