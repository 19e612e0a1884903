export { changesFile } from "./changes-file.ts";
export { clip, startsOf } from "./clip.ts";
export type { Conversation } from "./conversation.ts";
export { Conversations } from "./conversations.ts";
export * from "./schemas.ts";
