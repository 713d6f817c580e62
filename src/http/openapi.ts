import * as z from "zod";
import { startedJob } from "../admin/job-view.ts";
import { API_ROOT, pathFieldsOf, type Route } from "../admin/operation.ts";
import { PROBLEM_TYPE } from "./answers.ts";

const problem = z.object({
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  code: z.string().describe("stable, for programs to branch on"),
  field: z.string().optional().describe("the field at fault"),
});

export function openApiDocument(operations: readonly Route[], version: string, cookieName: string): object {
  const paths: Record<string, object> = {};
  for (const operation of operations) {
    const path = API_ROOT + operation.http.path;
    paths[path] = { ...paths[path], [operation.http.method.toLowerCase()]: describe(operation) };
  }
  const securitySchemes = {
    basic: { type: "http", scheme: "basic" },
    bearer: { type: "http", scheme: "bearer" },
    cookie: { type: "apiKey", in: "cookie", name: cookieName, description: `From POST ${API_ROOT}/session.` },
  };
  const components = { schemas: { Problem: schemaOf(problem) }, securitySchemes };
  const security = [{ basic: [] }, { bearer: [] }, { cookie: [] }, {}];
  return { openapi: "3.1.0", info: { title: "Posthorn", version }, paths, components, security };
}

function describe(operation: Route): object {
  const inPath = pathFieldsOf(operation);
  const { headers = {} } = operation.http;
  const { properties = {}, required = [] } = schemaOf(operation.input);
  const isInBody = (name: string): boolean =>
    operation.takesJson === true && !inPath.includes(name) && name !== "vhost";
  const fields = Object.entries(properties);
  const schema = {
    type: "object",
    properties: Object.fromEntries(fields.filter(([name]) => isInBody(name))),
    required: required.filter(isInBody),
    additionalProperties: false,
  };
  const json = operation.takesJson ? { content: { "application/json": { schema } } } : undefined;
  const parameters = fields
    .filter(([name]) => !isInBody(name))
    .map(([name, schema]) => ({
      name: headers[name] ?? name,
      in: inPath.includes(name) ? "path" : name in headers ? "header" : "query",
      required: required.includes(name),
      description: operation.input.shape[name].description,
      schema,
    }));
  const refusal = { [PROBLEM_TYPE]: { schema: { $ref: "#/components/schemas/Problem" } } };
  const answer = operation.downloadType
    ? { [operation.downloadType]: {} }
    : { "application/json": { schema: schemaOf(operation.output) } };
  return {
    operationId: operation.name,
    summary: operation.summary,
    parameters,
    requestBody: operation.takesContent ? { content: { "*/*": {} } } : json,
    responses: {
      200: { description: "Done", content: answer },
      202: operation.isJob && {
        description: "Started",
        content: { "application/json": { schema: schemaOf(startedJob) } },
      },
      default: { description: "Refused", content: refusal },
    },
  };
}

// As input, an object is open to more fields, which answers may gain.
function schemaOf(schema: z.ZodObject): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
}
