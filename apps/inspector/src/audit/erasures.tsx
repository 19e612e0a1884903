import type { ReactNode } from "react";
import { useRead } from "../data/queries.ts";
import type { Erasure } from "../data/types.ts";
import { Collapsible, SeqLink } from "../ui/bits.tsx";
import { count, dateTime, number } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";

const MAX_LISTED_SEQS = 500;

const useErasures = (id: string) => useRead<{ erasures: Erasure[] }>(id, "inspect/erasures", {}, { settled: true });

function Circumstances({ erasure: { erasureSeq, actor, time, reason } }: { erasure: Erasure }): ReactNode {
  return (
    <>
      erased at <SeqLink seq={erasureSeq} /> {actor && `by ${plain(actor)} `}on {dateTime(time)} UTC
      {reason && (
        <>
          : <q>{plain(reason)}</q>
        </>
      )}
    </>
  );
}

function Seqs({ title, seqs }: { title: string; seqs: number[] }): ReactNode {
  if (seqs.length === 0) return null;
  return (
    <div className="part">
      <h3>{title}</h3>
      <p className="seqs">
        {seqs.slice(0, MAX_LISTED_SEQS).map((seq) => (
          <SeqLink key={seq} seq={seq} />
        ))}
        {seqs.length > MAX_LISTED_SEQS && `and ${number(seqs.length - MAX_LISTED_SEQS)} more`}
      </p>
    </div>
  );
}

/** `requests` are the seqs of the erased requests. */
export function Erasures({ id, requests }: { id: string; requests: number[] }): ReactNode {
  const { data, error } = useErasures(id);
  const isRequest = new Set(requests);
  if (error) return <Failure error={error} />;
  if (!data?.erasures.length) return null;
  return (
    <section className="card" aria-labelledby="erasures-title">
      <header>
        <h2 id="erasures-title">Erasures</h2>
      </header>
      <ol className="erasures">
        {data.erasures.map((erasure) => (
          <li key={erasure.erasureSeq}>
            <p>
              <b>
                <SeqLink seq={erasure.seq} /> {plain(erasure.type)}
              </b>{" "}
              was <Circumstances erasure={erasure} />
            </p>
            {erasure.derived.length > 0 && (
              <Collapsible label={`${count(erasure.derived.length, "payload")} made from it went too`}>
                <div className="stack">
                  <Seqs
                    title="Requests that held it, which are no longer reproducible"
                    seqs={erasure.derived.filter((seq) => isRequest.has(seq))}
                  />
                  <Seqs
                    title="Summaries, prunes and other payloads that held it or its hash"
                    seqs={erasure.derived.filter((seq) => !isRequest.has(seq))}
                  />
                </div>
              </Collapsible>
            )}
          </li>
        ))}
      </ol>
    </section>
  );
}

/** Why the event at `seq` has no payload. */
export function ErasedNote({ id, seq }: { id: string; seq: number }): ReactNode {
  const erasure = useErasures(id).data?.erasures.find((each) => each.seq === seq || each.derived.includes(seq));
  return (
    <p className="note warn">
      This payload was {erasure ? "" : "erased"}
      {erasure && erasure.seq !== seq && (
        <>
          made from <SeqLink seq={erasure.seq} />, and so was{" "}
        </>
      )}
      {erasure && <Circumstances erasure={erasure} />}. Its header stays in the chain.
    </p>
  );
}
