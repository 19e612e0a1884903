// Google's chat, which keeps each chunk of a stream as a message of its own, with a tool that is not wrapped.
import { GoogleGenAI } from "@google/genai";
import { ledgerFetch } from "runledger/fetch";
import { definition, fetchPage, openSession, streaming, TASK, url } from "./job.mjs";

const client = new GoogleGenAI({
  apiKey: "test",
  httpOptions: { baseUrl: url, fetch: ledgerFetch(await openSession()) },
});
const { parameters: parametersJsonSchema, ...declaration } = definition;
const tools = [{ functionDeclarations: [{ ...declaration, parametersJsonSchema }] }];
const chat = client.chats.create({ model: "gemini-3-pro", config: { tools } });
for (let message = TASK; message.length > 0; ) {
  const chunks = streaming ? await chat.sendMessageStream({ message }) : [await chat.sendMessage({ message })];
  message = [];
  for await (const chunk of chunks) {
    for (const { text, thought, functionCall: call } of chunk.candidates[0].content.parts) {
      if (text && !thought) process.stdout.write(text);
      if (call)
        message.push({
          functionResponse: { id: call.id, name: call.name, response: { output: fetchPage(call.args) } },
        });
    }
  }
}
