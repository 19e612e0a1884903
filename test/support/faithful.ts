// The differences that a provider may see from a caller's own request, when the context is under no pressure.

export const isRead = (tool) =>
  /^(Ledger)?Read$/.test(tool?.name ?? tool?.function?.name) && JSON.stringify(tool).includes("ledger://");

/** A body as its caller wrote it: without Read, and without cache markers if the caller set none. */
export function asWritten(sent, written) {
  const ownMarkers = JSON.stringify(written).includes('"cache_control":');
  const body = JSON.parse(JSON.stringify(sent), (key, value) =>
    key === "cache_control" && !ownMarkers ? undefined : value,
  );
  if (!Array.isArray(body.tools)) return body;
  const withoutRead = (tool) => {
    const key = ["functionDeclarations", "function_declarations"].find((each) => tool[each]);
    return key ? { ...tool, [key]: tool[key].filter((each) => !isRead(each)) } : tool;
  };
  const tools = body.tools.filter((tool) => !isRead(tool)).map(withoutRead);
  if (written.tools === undefined && tools.length === 0) delete body.tools;
  else body.tools = Array.isArray(written.tools) ? tools : tools[0];
  return body;
}

export const EDITS = ["context.rewound", "context.revised", "message.revised", "context.pruned", "context.compacted"];

/** The events of every session in a ledger, threads included. */
export async function allEvents(ledger, ...types) {
  const events = [];
  for await (const { id } of ledger.sessions()) {
    const session = await ledger.session(id);
    for await (const event of session.events(types.length > 0 ? { types } : {}))
      if (event.session === session.uid) events.push({ ...event, in: id });
  }
  return events;
}
