// The types of the inspector's replies, which the web page imports too. Their schemas describe the fields.
import type * as z from "zod";
import type * as replies from "../api/inspect-schemas.ts";

export type { Costs } from "./costs.ts";
export type Relative = z.infer<typeof replies.relative>;
export type SessionDetail = z.infer<typeof replies.sessionDetail>;
export type SessionPage = z.infer<typeof replies.sessionPage>;
export type ChartPoint = z.infer<typeof replies.point>;
export type ChartMark = z.infer<typeof replies.mark>;
export type Chart = z.infer<typeof replies.chart>;
export type Row = z.infer<typeof replies.row>;
export type Rows = z.infer<typeof replies.rows>;
export type Matches = z.infer<typeof replies.matches>;
export type Clipped = z.infer<typeof replies.clipped>;
export type Block = z.infer<typeof replies.block>;
export type PromptView = z.infer<typeof replies.promptView>;
export type BlockText = z.infer<typeof replies.blockText>;
export type Messages = z.infer<typeof replies.messages>;
export type UnknownCall = z.infer<typeof replies.unknownCall>;
export type UnknownCalls = z.infer<typeof replies.unknownCalls>;
export type Difference = NonNullable<PromptView["difference"]>;
export type Checkpoints = z.infer<typeof replies.checkpoints>;
export type Checkpoint = Checkpoints["checkpoints"][number];
export type CheckpointCheck = z.infer<typeof replies.checkpointCheck>;
export type Erasure = z.infer<typeof replies.erasure>;
export type Miss = NonNullable<ChartPoint["miss"]>;
