import { type ReactNode, useState } from "react";
import { viewHref } from "../shell/route.ts";

export type Tone = "good" | "warn" | "bad" | "info";

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone ?? ""}`}>{children}</span>;
}

export function SeqLink({ seq }: { seq: number }): ReactNode {
  return (
    <a className="seq" href={viewHref("timeline", { seq })}>
      #{seq}
    </a>
  );
}

/** Its contents are drawn only while it is open. */
export function Collapsible({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{label}</summary>
      {open && children}
    </details>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ facts, wide }: { facts: Record<string, ReactNode>; wide?: boolean }): ReactNode {
  return (
    <dl className={wide ? "facts wide" : "facts"}>
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
