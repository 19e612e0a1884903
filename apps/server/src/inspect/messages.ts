import { MESSAGE_TYPES, type RuntimeEvent } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { inputOf, resultOf, stepOf } from "@runledger/projections";
import { itemBlocks, resultBlock, type Whole } from "./blocks.ts";
import { pageMeter, shown } from "./difference.ts";
import { known, ToolNames } from "./events.ts";
import type { Block, Messages } from "./types.ts";

const MAX_SCANNED = 20_000;

/** A page of the messages in a range as they were recorded, whatever became of them. */
export async function messagesOf(
  log: SessionLog,
  { from, to = Infinity, limit }: { from: number; to?: number; limit: number },
): Promise<Messages> {
  const last = Math.min(to, await log.readableEnd());
  const end = Math.min(last, from + MAX_SCANNED - 1);
  const names = new ToolNames(log);
  const isFull = pageMeter();
  const blocks: Block[] = [];
  let room = limit;
  for await (const raw of log.read({ from, to: end, types: MESSAGE_TYPES })) {
    if (room <= 0) return { blocks, next: raw.seq };
    const event = known(log, raw);
    const made = event ? recorded(event, await names.of(event)).map((block) => shown({ block })) : [];
    blocks.push(...made);
    if (made.length > 0) room = made.some(isFull) ? 0 : room - 1;
  }
  return { blocks, next: end < last ? end + 1 : undefined };
}

function recorded(event: RuntimeEvent, tool: string | undefined): Whole[] {
  if (event.type === "user.message" || event.type === "system.message") return itemBlocks(inputOf(event));
  if (event.type === "tool.finished") return [resultBlock(resultOf(event), tool)];
  const isStep = event.type === "model.responded" && event.payload.purpose !== "summary";
  return isStep ? itemBlocks({ ...stepOf(event), slots: [] }) : [];
}
