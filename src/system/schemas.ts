import { readFile } from "node:fs/promises";
import type { Settings } from "../config/schema.ts";
import type { SchemaValidator } from "../core/routing/schema-checks.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { BoundedWorker } from "./bounded-worker.ts";
import { type Question, SCHEMA_PROGRAM, type Schema } from "./schema-worker.ts";

interface Loaded {
  readonly schemas: ReadonlyMap<string, Schema>;
  readonly worker: BoundedWorker<Question, string | undefined>;
}

/** The configuration's schemas. They are applied in a worker, since a pattern can take any time on a given text. */
export class Schemas implements SchemaValidator {
  #loaded: Loaded | undefined = undefined;

  /** Reads and compiles them, or throws. The function that it gives puts them in force. */
  async prepare(settings: Pick<Settings, "schemas">): Promise<() => void> {
    const schemas = new Map<string, Schema>();
    const failure = (name: string) => (cause: Error) => {
      throw new BrokerError("INVALID_CONFIG", `The schema ${quote(name)} cannot be used: ${cause.message.trim()}`);
    };
    for (const [name, source] of Object.entries(settings.schemas ?? {})) {
      schemas.set(name, await readSchema(source).catch(failure(name)));
    }
    const program = { ...SCHEMA_PROGRAM, data: schemas };
    const trial = BoundedWorker.running(program, { timeMs: 30_000 });
    try {
      for (const name of schemas.keys()) await trial.ask({ schema: name }).catch(failure(name));
    } finally {
      await trial.close();
    }
    // The worker before finishes what it was asked, and then ends by itself for want of work.
    return () => {
      this.#loaded = { schemas, worker: BoundedWorker.running(program, {}) };
    };
  }

  async faultIn(schema: string, body: string | Uint8Array): Promise<string | undefined> {
    if (!this.#loaded?.schemas.has(schema)) return "the configuration has no such schema";
    return this.#loaded.worker
      .ask({ schema, body })
      .catch(({ message }: Error) => `checking was given up, as ${message}`);
  }

  async close(): Promise<void> {
    await this.#loaded?.worker.close();
  }
}

async function readSchema({ json, xml }: NonNullable<Settings["schemas"]>[string]): Promise<Schema> {
  if (xml !== undefined) return { xml: await readFile(xml) };
  return { json: typeof json === "string" ? JSON.parse(new TextDecoder().decode(await readFile(json))) : json };
}
