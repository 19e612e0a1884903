// The page keeps nothing: it shows an answer as it streams, and then loads the chat from the ledger again.
const $ = (id) => document.getElementById(id);
const headers = { "x-user": new URLSearchParams(location.search).get("user") ?? "demo" };
const NEW_CHAT = { messages: [], seq: 0 };

let chat = NEW_CHAT;
let editedId;
let streaming;

const chatUrl = () => `/api/chats/${location.hash.slice(1)}`;
const textOf = ({ parts }) => parts.map((part) => (part.type === "text" ? part.text : "")).join("");

function element(tag, fields, ...children) {
  const made = Object.assign(document.createElement(tag), fields);
  made.append(...children);
  return made;
}

function partView(part) {
  if (part.type === "text") return element("p", {}, part.text);
  if (!part.type.startsWith("tool-")) return "";
  return element("p", {}, `${part.type.slice(5)} ${JSON.stringify(part.input)}: ${part.errorText ?? part.state}`);
}

function actionsOf(message) {
  const button = (label, onclick) => element("button", { type: "button", onclick }, label);
  if (message.role === "user") {
    const edit = () => {
      editedId = message.id;
      $("text").value = textOf(message);
    };
    return [button("Edit", edit), button("Regenerate", () => send(message))];
  }
  const waiting = message.parts.filter(({ state }) => state?.startsWith("approval-"));
  const decide = (yes) => () => {
    const decisions = waiting.map(({ toolCallId, approval }) => [toolCallId, approval.approved ?? yes]);
    return post("approvals", { approved: Object.fromEntries(decisions) });
  };
  if (waiting.some(({ state }) => state === "approval-requested"))
    return [button("Approve", decide(true)), button("Deny", decide(false))];
  // The decision stands, though the server stopped before it had acted on it.
  return waiting.length > 0 ? [button("Continue", decide())] : [];
}

function show() {
  const view = (message) =>
    element(
      "article",
      { className: message.role },
      ...message.parts.map(partView),
      ...(streaming ? [] : actionsOf(message)),
    );
  $("messages").replaceChildren(...chat.messages.map(view));
  $("earlier").hidden = chat.before === undefined;
  $("stop").hidden = !streaming;
  $("send").disabled = Boolean(streaming);
}

async function load() {
  const url = chatUrl();
  const [response, list] = await Promise.all([fetch(url, { headers }), fetch("/api/chats", { headers })]);
  const [page, chats] = await Promise.all([response.ok ? response.json() : NEW_CHAT, list.json()]);
  if (url !== chatUrl() || streaming) return;
  chat = page;
  $("chats").replaceChildren(...chats.map(({ id, title }) => element("a", { href: `#${id}` }, title ?? "New chat")));
  show();
}

/** The server records a stopped answer when it sees the connection close, so a load can come too early for it. */
async function untilRecorded(url, text) {
  for (let tries = 0; tries < 20; tries++) {
    const last = (await (await fetch(url, { headers })).json()).messages.at(-1);
    if (last?.role === "assistant" && textOf(last).includes(text)) return;
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

async function* chunksOf(response) {
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const events = (rest + text).split("\n\n");
    rest = events.pop();
    for (const event of events) if (event.startsWith("data: {")) yield JSON.parse(event.slice(6));
  }
}

async function post(route, body) {
  const url = chatUrl();
  const answer = { type: "text", text: "" };
  chat = { ...chat, messages: [...chat.messages, { role: "assistant", parts: [answer] }] };
  streaming = new AbortController();
  $("problem").textContent = "";
  show();
  const request = () =>
    fetch(`${url}/${route}`, { method: "POST", headers, body: JSON.stringify(body), signal: streaming.signal });
  try {
    // Sending it twice is safe, since both have one request id.
    const response = await request().catch(request);
    if (!response.ok) throw new Error(await response.text());
    for await (const chunk of chunksOf(response)) {
      if (chunk.type === "error") throw new Error(chunk.errorText);
      if (chunk.type === "text-delta") answer.text += chunk.delta;
      show();
    }
  } catch (error) {
    if (!streaming.signal.aborted) {
      $("problem").textContent = error.message;
      if (body.message) $("text").value ||= textOf(body.message);
    } else if (answer.text) await untilRecorded(url, answer.text).catch(console.error);
  }
  streaming = undefined;
  await load();
}

function send(message) {
  const at = chat.messages.findIndex(({ id }) => id === message.id);
  chat = { ...chat, messages: [...chat.messages.slice(0, at === -1 ? undefined : at), message] };
  return post("messages", { requestId: crypto.randomUUID(), seq: chat.seq, message });
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  const message = {
    id: editedId ?? crypto.randomUUID(),
    role: "user",
    parts: [{ type: "text", text: $("text").value }],
  };
  editedId = undefined;
  $("text").value = "";
  send(message);
};
$("stop").onclick = () => streaming.abort();
$("new").onclick = () => location.assign(`#${crypto.randomUUID()}`);
$("earlier").onclick = async () => {
  const { messages, before } = await (await fetch(`${chatUrl()}?before=${chat.before}`, { headers })).json();
  chat = { ...chat, messages: [...messages, ...chat.messages], before };
  show();
};
$("forget").onclick = async () => {
  await fetch("/api/chats", { method: "DELETE", headers });
  await load();
};
addEventListener("hashchange", () => {
  streaming?.abort();
  [chat, editedId] = [NEW_CHAT, undefined];
  load();
});

if (location.hash) await load();
else $("new").click();
