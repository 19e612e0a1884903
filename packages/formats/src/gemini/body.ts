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

/** What Gemini takes in place of a thought signature that it did not write. It is sent as it stands, not as base64. */
export const STAND_IN_SIGNATURE = "skip_thought_signature_validator";
