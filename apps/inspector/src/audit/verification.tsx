import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { readSession } from "../data/queries.ts";
import type { Report, SessionDetail } from "../data/types.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Erasures } from "./erasures.tsx";

/** Verifying reads every byte, so a session above this size is verified only on request. */
const MAX_UNASKED_EVENTS = 2000;
const PAGE_FINDINGS = 200;

/** One verification. Each has a query of its own, so a later one takes over from any that is running. */
interface Run {
  attempt: number;
  requests?: true;
}

function Findings({ findings }: Pick<Report, "findings">): ReactNode {
  const [shown, setShown] = useState(PAGE_FINDINGS);
  return (
    <>
      {findings.slice(0, shown).map(({ seq, code, message }) => (
        <p key={`${seq} ${message}`} className="finding">
          <Badge tone="bad">{code}</Badge> {seq !== undefined && <SeqLink seq={seq} />} {plain(message)}
        </p>
      ))}
      {findings.length > shown && (
        <button type="button" className="next-page" onClick={() => setShown(shown + PAGE_FINDINGS)}>
          Show more findings
        </button>
      )}
    </>
  );
}

function Outcome({ report: { ok, sessions, findings }, at }: { report: Report; at: number }): ReactNode {
  const [passed] = sessions;
  const facts = passed && {
    Events: number(passed.events),
    "Head hash": <code>{passed.head}</code>,
    Requests:
      passed.requests === undefined
        ? "Not rendered again"
        : `${number(passed.requests)} rendered again to their hashes`,
    "Erased payloads": passed.erased ? number(passed.erased.length) : "None",
    "No longer reproducible": passed.unreproducible?.length ? count(passed.unreproducible.length, "request") : "None",
  };
  return (
    <div className="stack">
      <p className={ok ? "note good" : "note bad"} role="status">
        <b>{ok ? `✓ Verified through #${passed?.events}.` : `✕ Failed, with ${count(findings.length, "finding")}.`}</b>{" "}
        {ok && "Every hash, link and checkpoint holds. "}Checked at {dateTime(at)} UTC.
      </p>
      <Findings findings={findings} />
      {facts && <Facts facts={facts} wide />}
    </div>
  );
}

export function Verification({ session: { id, events } }: { session: SessionDetail }): ReactNode {
  const [run, setRun] = useState<Run | undefined>(events <= MAX_UNASKED_EVENTS ? { attempt: 0 } : undefined);
  const { data, error, dataUpdatedAt } = useQuery({
    queryKey: [id, "settled", "verify", run],
    queryFn: ({ signal }) => readSession<Report>(id, "verify", { requests: run?.requests }, signal),
    enabled: run !== undefined,
  });
  const start = (requests?: true): void => setRun({ attempt: (run?.attempt ?? 0) + 1, requests });
  const state = (): ReactNode => {
    if (error) return <Failure error={error} />;
    if (data) return <Outcome report={data} at={dataUpdatedAt} />;
    if (run)
      return <Loading text={`Verifying ${count(events, "event")}${run.requests ? " and their requests" : ""}…`} />;
    return (
      <Empty title="Not verified yet">Verifying reads all {count(events, "event")}, so it waits to be asked.</Empty>
    );
  };
  const passed = data?.sessions[0];
  return (
    <div className="page narrow">
      <section className="card" aria-labelledby="verify-title">
        <header className="bar">
          <h2 id="verify-title" className="grow">
            Has the record been changed?
          </h2>
          <div className="bar">
            <button type="button" className="primary" onClick={() => start()}>
              Verify the chain
            </button>
            <button type="button" onClick={() => start(true)}>
              Verify requests too
            </button>
          </div>
        </header>
        {state()}
      </section>
      {passed?.erased && <Erasures id={id} requests={passed.unreproducible ?? []} />}
      <p className="muted">
        This is the server's word about its own store. Someone who can write to the store can rewrite a whole chain,
        which shows only against a head hash kept elsewhere: <code>runledger verify ID --head HASH</code>.
      </p>
    </div>
  );
}
