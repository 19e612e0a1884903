import { newId } from "@runledger/events";
import { openEventStoreLedger } from "@runledger/store-eventstore";
import { StandIn } from "../eventstore/server.ts";
import { ledgerStoreContract } from "./ledger-store.ts";

const real = process.env.RUNLEDGER_TEST_EVENTSTORE;

ledgerStoreContract(real ? "EventStoreDB" : "stand-in EventStoreDB", async () => {
  const server = real || (await StandIn.start()).url();
  const url = `${server}${server.includes("?") ? "&" : "?"}prefix=test_${newId(Date.now())}`;
  return () => openEventStoreLedger(url, { create: true });
});
