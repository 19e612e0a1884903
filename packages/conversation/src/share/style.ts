/** The page's only style sheet. Its colours are the inspector's. */
export const STYLE = `
:root { color-scheme: light dark; --ground: #f5f6f8; --surface: #fff; --line: #e1e4e9; --text: #1b2028; --muted: #596270;
  --info: #0a60a8; --good: #0b6b4d; --warn: #835300; --bad: #b02e14;
  --mono: 12px/1.55 ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "Liberation Mono", monospace;
  font: 13px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; color: var(--text); background: var(--ground);
  scroll-padding-top: 30vh }
@media (prefers-color-scheme: dark) { :root { --ground: #111418; --surface: #191d23; --line: #2b313a; --text: #e2e6ec;
  --muted: #9ba5b3; --info: #7ab8f0; --good: #62cfa6; --warn: #e9b85c; --bad: #ff9780 } }
* { box-sizing: border-box }
body { max-width: 980px; margin: 0 auto; padding: 24px 16px; overflow-wrap: anywhere }
h1, h2, p, dl, dd { margin: 0 }
h1 { font-size: 20px; line-height: 1.3; font-weight: 600 }
h2, b { font-size: inherit; font-weight: 600 }
a { color: var(--info); line-height: 24px }
.card { margin: 14px 0; padding: 10px 14px; border: 1px solid var(--line); border-radius: 8px; background: var(--surface) }
dl { display: flex; flex-wrap: wrap; gap: 6px 32px; margin-bottom: 4px }
dt, .note, .when { color: var(--muted); font-size: 12px }
dd { font-size: 17px; font-weight: 600 }
.good { color: var(--good) } .warn { color: var(--warn) } .bad { color: var(--bad) } .info { color: var(--info) }
:where(.badge) { color: var(--muted) }
.badge { padding: 0 7px; border-radius: 9px; font-size: 11.5px; background: color-mix(in srgb, currentColor 11%, var(--surface)) }
summary, .line { display: flex; align-items: center; gap: 0 8px; min-height: 26px; padding: 0 10px; border-radius: 6px; white-space: nowrap }
summary { cursor: pointer }
summary::-webkit-details-marker { display: none }
summary:hover { background: var(--ground) }
summary::before { content: ""; flex: none; width: 5px; height: 5px; border: solid var(--muted); border-width: 0 1.5px 1.5px 0; rotate: -45deg }
[open] > summary::before { rotate: 45deg }
:is(summary, .line) > :is(b, bdi, .summary) { overflow: hidden; text-overflow: ellipsis }
.path { direction: rtl; text-align: left }
.summary { flex: 1 1 0; min-width: 4ch; color: var(--muted) }
.entry { border-radius: 6px }
.body { padding: 0 10px 8px }
details > .body { margin: 0 10px 8px 24px; padding: 6px 12px; border: 1px solid var(--line); border-radius: 6px; background: var(--ground) }
.body:target { outline: 2px solid var(--info) }
.user { margin: 18px 0 8px; padding-top: 3px; background: color-mix(in srgb, var(--info) 9%, var(--surface)) }
.user > * > b { color: var(--info) }
.assistant { margin-top: 8px }
.assistant > * > b { color: var(--good) }
.aside > * > b { color: var(--muted); font-weight: 500 }
.call > summary > b, :is(.call, .file) > summary > .summary, .text { font: var(--mono) }
.call > summary > b { font-weight: 600 }
.file > summary > .summary { color: inherit; white-space: normal }
.mark { --tone: var(--warn) } .failure, .damaged { --tone: var(--bad) } .thread { --tone: var(--info) }
.mark, .failure, .damaged, .thread { margin: 8px 0; border: 1px solid color-mix(in srgb, var(--tone) 30%, var(--surface)) }
.mark, .failure, .damaged { background: color-mix(in srgb, var(--tone) 5%, var(--surface)) }
:is(.mark, .failure, .damaged, .thread) > :is(summary, .line) > b { color: var(--tone) }
details.card > p { padding: 4px 10px }
main > .user:first-child { margin-top: 4px }
.thread > div { padding: 0 8px 8px }
.damaged .line { flex-wrap: wrap; white-space: normal }
.removed { border-left: 2px dashed var(--muted); color: var(--muted) }
.label { margin-right: 8px; color: var(--muted); font-size: 12px; font-weight: 600 }
.body > .label { display: block; margin: 4px 0 2px }
.text { white-space: pre-wrap; overflow: clip; unicode-bidi: isolate; tab-size: 4 }
.prose { font: inherit; font-size: 14px; line-height: 1.55 }
.same, ins, del { position: relative; display: block; padding-left: 20px; background: var(--surface); text-decoration: none }
ins { --tone: var(--good); --sign: "+" } del { --tone: var(--bad); --sign: "\\2212" }
ins, del { background: color-mix(in srgb, var(--tone) 11%, var(--surface)); box-shadow: inset 2px 0 var(--tone) }
:is(ins, del)::before { content: var(--sign); position: absolute; left: 7px; color: var(--tone) }
img { display: block; max-width: min(100%, 640px); margin-top: 6px; border: 1px solid var(--line); border-radius: 6px }
@media (max-width: 600px) {
  h1 { font-size: 16px } body { padding: 14px 8px } main.card, details.card { padding: 6px 4px } details > .body { margin-inline: 4px }
  summary > .when { display: none }
  :is(.mark, .failure) > :is(summary, .line) { flex-wrap: wrap }
  :is(.mark, .failure) > * > b { flex: 1 1 80%; white-space: normal }
}
`;
