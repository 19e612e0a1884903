// What the parts of a comparison share.
import type { Line, ShownCall } from "@runledger/diff";
import type { ReactNode } from "react";
import { sessionHref } from "../shell/route.ts";
import { Badge, type Tone } from "../ui/bits.tsx";
import { plain } from "../ui/text.tsx";

export const SIDES = ["a", "b"] as const;
export type Side = (typeof SIDES)[number];

const OUTCOMES: Record<ShownCall["outcome"], [words: string, tone?: Tone]> = {
  ok: ["ok"],
  error: ["error", "bad"],
  "not-run": ["not run", "warn"],
  unknown: ["unknown", "warn"],
  none: ["no result"],
  damaged: ["damaged", "bad"],
};

export function SideMark({ side }: { side: Side }): ReactNode {
  return <b className={`side-mark ${side}`}>{side.toUpperCase()}</b>;
}

export function Outcome({ outcome }: Pick<ShownCall, "outcome">): ReactNode {
  const [words, tone] = OUTCOMES[outcome];
  return <Badge tone={tone}>{words}</Badge>;
}

export function EventLink({ id, seq, call }: { id: string; seq: number; call?: number }): ReactNode {
  return (
    <a className="seq" href={sessionHref(id, "conversation", { seq, call })}>
      #{seq}
    </a>
  );
}

function Words({ line: { text, mark, gap } }: { line: Line }): ReactNode {
  if (gap) return <span className="muted">⋯ {text}</span>;
  if (!mark) return plain(text) || "\n";
  const [from, to] = mark;
  return (
    <>
      {plain(text.slice(0, from))}
      <mark>{plain(text.slice(from, to))}</mark>
      {plain(text.slice(to))}
    </>
  );
}

/** One side of a short diff. */
export function Lines({ lines, side }: { lines: Line[]; side: Side }): ReactNode {
  const own = lines.filter((line) => line.side === side || line.side === "both");
  if (own.length === 0) return null;
  return (
    <div className="passage code lines">
      {own.map((line, index) => {
        const Element = line.side === "both" ? "div" : side === "a" ? "del" : "ins";
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
          <Element key={index}>
            <Words line={line} />
          </Element>
        );
      })}
    </div>
  );
}
