import { ledgerMiddleware, ledgerTools } from "runledger/ai";
import { load } from "./ai-models.mjs";
import { definition, fetchPage, guard, openSession, streaming, TASK, url } from "./job.mjs";

const { sdk, model } = await load(process.env.MAJOR, process.env.VENDOR, url);
const session = await openSession();
const { name, description, parameters } = definition;
const settings = {
  model: sdk.wrapLanguageModel({ model, middleware: ledgerMiddleware(session) }),
  tools: ledgerTools(
    session,
    {
      [name]: sdk.tool({ description, inputSchema: sdk.jsonSchema(parameters), execute: fetchPage }),
    },
    { [name]: guard },
  ),
  maxOutputTokens: 1000,
  stopWhen: sdk.stepCountIs(100),
};

const agent = process.env.LOOP_AGENT
  ? new sdk.ToolLoopAgent({ ...settings, instructions: "Be thorough." })
  : {
      generate: (call) => sdk.generateText({ ...settings, ...call }),
      stream: (call) => sdk.streamText({ ...settings, ...call }),
    };
const result = await agent[streaming ? "stream" : "generate"]({ prompt: TASK });
const seen = (await result.steps).flatMap(({ toolCalls }) => toolCalls).filter(({ toolName }) => toolName !== name);
if (seen.length > 0) throw new Error(`The caller saw a call of ${seen[0].toolName}.`);
console.log(await result.text);
