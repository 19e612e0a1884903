import { jsonObject } from "@runledger/events";
import * as z from "zod";
import manifest from "../../../../package.json" with { type: "json" };
import { errorSchema } from "../errors.ts";
import type { Route } from "./route.ts";
import { components, seq, sessionId } from "./schemas.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

const PATH_PARAMETERS: Record<string, z.ZodType> = {
  id: sessionId.describe("The session id, percent-encoded as one segment."),
  seq,
};

// As input, a reply's object stays open to fields that a later release adds.
const CONVERSION = {
  io: "input",
  unrepresentable: "any",
  override({ zodSchema, jsonSchema }) {
    if (zodSchema === jsonObject) jsonSchema.type = "object";
    if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  },
} satisfies z.core.ToJSONSchemaParams;

const uri = (id: string): string => `#/components/schemas/${id}`;

/** The OpenAPI 3.1 document of the routes, whose schemas are JSON Schema 2020-12 as zod writes it. */
export function documentOf(routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.method]: operationOf(route) };
  const { schemas } = z.toJSONSchema(components, { ...CONVERSION, uri });
  return {
    openapi: "3.1.0",
    info: { title: "runledger", version: manifest.version, description: manifest.description },
    paths,
    components: {
      schemas: Object.fromEntries(Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema])),
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}

function operationOf(route: Route): object {
  const { name, summary, needs, path, query, headers, body, documentedBody = body, reply, alsoReplies } = route;
  const title = name.replace(/^./, (first) => first.toUpperCase());
  const inPath = z.object(
    Object.fromEntries(Object.entries(PATH_PARAMETERS).filter(([key]) => path.includes(`{${key}}`))),
  );
  const content = contentOf(reply, `${title}Reply`, route.replyType);
  const replies = Object.entries({ 200: "Success.", ...alsoReplies });
  return {
    operationId: name,
    summary,
    security: needs === "anyone" ? [] : needs.map((scopes) => ({ token: scopes })),
    parameters: [...parametersOf("path", inPath), ...parametersOf("query", query), ...parametersOf("header", headers)],
    requestBody: documentedBody && { required: true, content: contentOf(documentedBody, `${title}Request`) },
    responses: {
      ...Object.fromEntries(replies.map(([status, description]) => [status, { description, content }])),
      default: { description: "A refusal or a failure.", content: contentOf(errorSchema, "Error") },
    },
  };
}

/** A schema that has no name yet gets `id`. */
function contentOf(schema: z.ZodType, id: string, mediaType = "application/json"): object {
  if (schema === jsonObject) return { [mediaType]: { schema: { type: "object" } } };
  if (!components.has(schema)) components.add(schema, { id });
  return { [mediaType]: { schema: { $ref: uri(components.get(schema)?.id ?? id) } } };
}

function parametersOf(place: string, schema: z.ZodObject | undefined): object[] {
  return Object.entries<z.ZodType>(schema?.shape ?? {}).map(([name, field]) => {
    // As output, since a parameter arrives as text and is documented as what that stands for.
    const { $schema, description, ...rest }: JsonSchema = z.toJSONSchema(field, { ...CONVERSION, io: "output" });
    return { name, in: place, required: !field.safeParse(undefined).success, description, schema: rest };
  });
}
