// What the manual's samples take for granted. A sample that declares one of these names has its own.
declare const ledger: import("runledger").Ledger;
declare const source: import("runledger").Ledger;
declare const target: import("runledger").Ledger;
declare const ledgers: import("runledger").Ledger[];
declare const session: import("runledger").Session;
declare const client: import("@anthropic-ai/sdk").default;
declare const openLedger: typeof import("runledger").openLedger;
declare const catalogue: typeof import("runledger").catalogue;
declare const pageContent: typeof import("runledger").pageContent;
declare const usage: import("runledger").Projector<{ input: number; output: number }, { seq: number; tool: string }>;

declare const createHash: typeof import("node:crypto").createHash;
declare const createWriteStream: typeof import("node:fs").createWriteStream;
declare const readFile: typeof import("node:fs/promises").readFile;
declare const pipeline: typeof import("node:stream/promises").pipeline;

declare const model: string;
declare function run(name: string, input: unknown): Promise<string>;
declare function runAgent(session: import("runledger").Session, task: unknown): Promise<string>;
declare const refundAgent: (session: import("runledger").Session, options: object) => Promise<string | null>;
declare const attachments: Map<string, string>;
declare const shardOf: number[];
declare const signal: AbortSignal;
declare const chat: string;
declare const eventId: string;
declare const privatePem: string;
declare const publicPem: string;
declare const tenant: string;
declare const url: string;

declare const generateText: typeof import("ai").generateText;
declare const listFiles: import("ai").Tool;
declare const messages: import("ai").ModelMessage[];
declare const agent: ReturnType<typeof import("langchain").createAgent>;
declare const input: { messages: string };
declare const requestId: string;
declare const expectedSeq: number;
