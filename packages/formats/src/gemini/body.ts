import type { Content, GenerationConfig, SafetySetting, Tool, ToolConfig } from "@google/genai";

/** The REST body of `generateContent`. The model is named in the URL. */
export interface GeminiBody {
  contents: Content[];
  systemInstruction?: Content;
  tools?: Tool[];
  toolConfig?: ToolConfig;
  safetySettings?: SafetySetting[];
  generationConfig?: GenerationConfig;
}
