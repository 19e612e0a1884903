// A user's CommonJS program: tsc turns this import into `require`.
import { openLedger } from "runledger";

openLedger("./.runledger").then(async (ledger) => {
  const names: string[] = [];
  for await (const { id } of ledger.sessions()) names.push(id);
  console.log(names.sort().join(" "));
  await ledger.close();
});
