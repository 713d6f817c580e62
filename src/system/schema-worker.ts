import type { Ajv, AnySchemaObject, ErrorObject } from "ajv";
import type * as Libxml2 from "libxml2-wasm";
import type { WorkerProgram } from "./worker-program.ts";

export type Schema = { readonly json: AnySchemaObject } | { readonly xml: Uint8Array };

export interface Question {
  readonly schema: string;
  /** Without one, the question is whether the schema itself is sound. */
  readonly body?: string | Uint8Array;
}

type Validate = (body: string | Uint8Array) => string | undefined;

/** It answers with the fault, worded to follow a colon, or with `undefined`. */
export const SCHEMA_PROGRAM: Omit<WorkerProgram<ReadonlyMap<string, Schema>, Question, string | undefined>, "data"> = {
  libraries: ["libxml2-wasm", "ajv", "ajv/dist/2019.js", "ajv/dist/2020.js", "ajv-formats"],
  setUp: async (load, schemas) => {
    const schemaList = [...schemas.values()];
    const defaultOf = async <Export>(name: string) => ((await load(name)) as { default: Export }).default;
    // All is loaded now, since the time limit runs only once the worker is ready.
    const xml = schemaList.some((each) => "xml" in each) ? ((await load("libxml2-wasm")) as typeof Libxml2) : undefined;
    const names = schemaList.some((each) => "json" in each) ? ["ajv", "ajv/dist/2019.js", "ajv/dist/2020.js"] : [];
    const [Draft7, Draft2019, Draft2020] = await Promise.all(names.map((name) => defaultOf<typeof Ajv>(name)));
    const addFormats = names.length > 0 ? await defaultOf<(ajv: Ajv) => Ajv>("ajv-formats") : undefined;

    function describeJsonFault({ instancePath, message, params }: ErrorObject): string {
      const extra = params.additionalProperty ?? params.unevaluatedProperty;
      if (extra !== undefined) return `${instancePath}/${extra} is not allowed`;
      if (params.missingProperty !== undefined) return `${instancePath}/${params.missingProperty} is missing`;
      return `${instancePath || "the whole body"} ${message}`;
    }

    function compileJson(schema: AnySchemaObject): Validate {
      const dialect = String(schema.$schema);
      const older = dialect.includes("2019-09") ? Draft2019 : Draft7;
      const Dialect = (/2019-09|draft-07/.test(dialect) ? older : Draft2020) as typeof Ajv;
      // The standard has unknown keywords and formats ignored.
      const ajv = new Dialect({ strict: false, logger: false, ownProperties: true });
      addFormats?.(ajv);
      if (schema.$async) throw new Error("$async is not part of JSON Schema");
      const validate = ajv.compile(schema);
      return (body) => {
        let value: unknown;
        try {
          const text = typeof body === "string" ? body : new TextDecoder("utf-8", { fatal: true }).decode(body);
          value = JSON.parse(text.replace(/^\uFEFF/, ""));
        } catch (error) {
          return `it is not JSON (${(error as Error).message})`;
        }
        return validate(value) ? undefined : describeJsonFault(validate.errors?.at(-1) as ErrorObject);
      };
    }

    function compileXml(
      source: Uint8Array,
      { XmlDocument, XmlLibError, XsdValidator, ParseOption }: typeof Libxml2,
    ): Validate {
      const option = ParseOption.XML_PARSE_NOENT | ParseOption.XML_PARSE_NO_XXE | ParseOption.XML_PARSE_NONET;
      const validator = XsdValidator.fromDoc(XmlDocument.fromBuffer(source, { option }));
      return (body) => {
        let document: Libxml2.XmlDocument | undefined;
        try {
          if (typeof body === "string") document = XmlDocument.fromString(body, { option, encoding: "utf-8" });
          else document = XmlDocument.fromBuffer(body, { option });
          validator.validate(document);
          return undefined;
        } catch (error) {
          if (!(error instanceof XmlLibError)) throw error;
          const [{ xpath = undefined, line = 1, message = "it is empty" } = {}] = error.details;
          return `${document ? `at ${xpath ?? "/"}` : "it is not XML"}, line ${line}: ${message.trim()}`;
        } finally {
          document?.dispose();
        }
      };
    }

    const compiled = new Map<string, Validate>();
    return ({ schema: name, body }) => {
      if (!compiled.has(name)) {
        const schema = schemas.get(name) as Schema;
        compiled.set(name, "json" in schema ? compileJson(schema.json) : compileXml(schema.xml, xml as typeof Libxml2));
      }
      return body === undefined ? undefined : compiled.get(name)?.(body);
    };
  },
};
