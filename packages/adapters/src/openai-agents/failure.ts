// A tool's `errorFunction` turns its exception into an output inside `invoke`. Only the current span is told of that.

import { ReportedFailure } from "../core/guard.ts";
import { field } from "../core/json.ts";

const DEFAULT_OUTPUT = "An error occurred while running the tool.";

/** Gives what a tool returns, and throws a {@link ReportedFailure} if that stands for an exception. */
export async function orFailure<T>(name: string, invoke: () => Promise<T>): Promise<T> {
  // The SDK is an optional peer, and this entry point must load without it.
  const { getCurrentTraceContext, withTraceContext } = await import("@openai/agents");
  const context = getCurrentTraceContext();
  let hasFailed = false;
  const span =
    context?.span &&
    new Proxy(context.span, {
      get(target, key): unknown {
        const member: unknown = Reflect.get(target, key);
        if (typeof member !== "function") return member;
        return (...args: unknown[]): unknown => {
          hasFailed ||= key === "setError" && field(field(args[0], "data"), "tool_name") === name;
          return Reflect.apply(member, target, args);
        };
      },
      set: (target, key, value) => Reflect.set(target, key, value),
    });
  const output = await (context && span ? withTraceContext({ ...context, span }, invoke) : invoke());
  // Outside a run there is no span, and only the default output is known.
  if (span ? hasFailed : typeof output === "string" && output.startsWith(DEFAULT_OUTPUT))
    throw new ReportedFailure(output);
  return output;
}
