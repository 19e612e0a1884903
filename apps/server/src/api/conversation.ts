import type { Route } from "./route.ts";

export const CONVERSATION_ROUTES: Route[] = [];
