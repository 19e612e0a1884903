import type { ReactNode } from "react";
import { useChart } from "../data/queries.ts";
import type { Chart, SessionDetail } from "../data/types.ts";
import { useSeqOr } from "../shell/route.ts";
import { placeOf } from "../ui/places.ts";
import { Await, Empty, Loading, Stopped } from "../ui/states.tsx";
import { ContextChart } from "./chart.tsx";
import { CostSummary } from "./cost.tsx";
import { Prompt, usePrompt } from "./prompt.tsx";

function Requests({ id, chart, seq }: { id: string; chart: Chart; seq: number }): ReactNode {
  const { points } = chart;
  const query = usePrompt(id, seq);
  // The server knows which request any other event stands for.
  const resolved = (!query.isPlaceholderData && query.data?.pages[0]?.seq) || seq;
  const place = placeOf(points.length, (index) => points[index]?.seq, resolved);
  return (
    <>
      {!chart.problem && <CostSummary id={id} />}
      <ContextChart chart={chart} selected={Math.min(place, points.length - 1)} />
      <Prompt id={id} query={query} />
    </>
  );
}

export function ContextView({ session: { id } }: { session: SessionDetail }): ReactNode {
  const query = useChart(id);
  const seq = useSeqOr(query.data?.more ? undefined : query.data?.points.at(-1)?.seq);
  return (
    <div className="page">
      <Stopped problem={query.data?.problem} />
      <Await query={query}>
        {(chart) => {
          const last = chart.points.at(-1);
          if (last) return <Requests id={id} chart={chart} seq={seq ?? last.seq} />;
          if (chart.more) return <Loading />;
          if (chart.problem) return null;
          return <Empty title="No requests yet">The model has not been called in this session.</Empty>;
        }}
      </Await>
    </div>
  );
}
