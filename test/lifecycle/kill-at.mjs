// Preloaded into the command line, which it kills at the failpoint that KILL_AT names.
import { subscribe } from "node:diagnostics_channel";

subscribe("runledger:failpoint", (name) => name === process.env.KILL_AT && process.kill(process.pid, "SIGKILL"));
