// A user's program that knows nothing of runledger: two turns with the provider that its environment names.
const messages = [];
for (const content of ["Hello.", "Goodbye."]) {
  messages.push({ role: "user", content });
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}`, "content-type": "application/json" },
    body: JSON.stringify({ model: "scripted", messages }),
  });
  if (!response.ok) throw new Error(await response.text());
  const { message } = (await response.json()).choices[0];
  messages.push(message);
  console.log(message.content);
}
