import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { type ReactNode, useRef } from "react";
import { get, sessionPath } from "../data/client.ts";
import type { Report, SessionDetail } from "../data/types.ts";
import { viewHref } from "../shell/route.ts";
import { Badge, Facts, SeqLink } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";

/** Verifying reads every byte, so a session above this size is verified only on request. */
const MAX_UNASKED_EVENTS = 2000;
const MAX_LISTED_SEQS = 200;

function useReport(id: string, enabled: boolean, requests?: () => boolean): UseQueryResult<Report> {
  return useQuery({
    queryKey: [id, "settled", "verify"],
    queryFn: ({ signal }) => get<Report>(sessionPath(id, "verify"), { requests: requests?.() || undefined }, signal),
    enabled,
    staleTime: Infinity,
  });
}

/** What the last verification found. It never starts one. */
export function Verdict({ session }: { session: SessionDetail }): ReactNode {
  const { data, error } = useReport(session.id, false);
  const events = data?.sessions[0]?.events ?? 0;
  const verdict = (): ReactNode => {
    if (!data || error) return <Badge>not verified yet</Badge>;
    if (!data.ok) return <Badge tone="bad">✕ verification failed</Badge>;
    return <Badge tone="good">✓ verified{events < session.events && ` to #${events}`}</Badge>;
  };
  return (
    <a className="verdict" href={viewHref("verify")}>
      {verdict()}
    </a>
  );
}

function seqLinks(seqs: number[] = []): ReactNode {
  if (seqs.length === 0) return "None";
  return (
    <>
      {seqs.slice(0, MAX_LISTED_SEQS).map((seq) => (
        <SeqLink key={seq} seq={seq} />
      ))}
      {seqs.length > MAX_LISTED_SEQS && `and ${number(seqs.length - MAX_LISTED_SEQS)} more`}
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
    "Erased payloads": seqLinks(passed.erased),
    "No longer reproducible": seqLinks(passed.unreproducible),
  };
  return (
    <div className="stack">
      <p className={ok ? "note good" : "note bad"} role="status">
        <b>{ok ? "✓ Verified." : `✕ Failed, with ${count(findings.length, "finding")}.`}</b>{" "}
        {ok && "Every hash, link and checkpoint holds. "}Checked at {dateTime(at)} UTC.
      </p>
      {findings.map(({ seq, code, message }) => (
        <p key={`${seq} ${message}`}>
          <Badge tone="bad">{code}</Badge> {seq !== undefined && <SeqLink seq={seq} />} {plain(message)}
        </p>
      ))}
      {facts && <Facts facts={facts} wide />}
    </div>
  );
}

export function Verification({ session: { id, events } }: { session: SessionDetail }): ReactNode {
  const withRequests = useRef(false);
  const query = useReport(id, events <= MAX_UNASKED_EVENTS, () => withRequests.current);
  const run = (requests: boolean): void => {
    withRequests.current = requests;
    void query.refetch();
  };
  const state = (): ReactNode => {
    if (query.isFetching) return <Loading text={`Verifying ${count(events, "event")}…`} />;
    if (query.error) return <Failure error={query.error} />;
    if (query.data) return <Outcome report={query.data} at={query.dataUpdatedAt} />;
    return (
      <Empty title="Not verified yet">Verifying reads all {count(events, "event")}, so it waits to be asked.</Empty>
    );
  };
  return (
    <div className="page narrow">
      <section className="card" aria-labelledby="verify-title">
        <header className="bar">
          <h2 id="verify-title" className="grow">
            Has the record been changed?
          </h2>
          <button type="button" className="primary" onClick={() => run(false)}>
            Verify the chain
          </button>
          <button type="button" onClick={() => run(true)}>
            Verify requests too
          </button>
        </header>
        {state()}
      </section>
      <p className="muted">
        This is the server's word about its own store. Someone who can write to the store can rewrite a whole chain,
        which shows only against a head hash kept elsewhere: <code>runledger verify ID --head HASH</code>.
      </p>
    </div>
  );
}
