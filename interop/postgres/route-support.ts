import pg from "pg";
import { onTestFinished, vi } from "vitest";
import { query } from "./server.ts";

export const soon = (condition) => vi.waitUntil(condition, { timeout: 20_000, interval: 10 });

/** A session of the application's. */
export async function openSession(url) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  onTestFinished(() => client.end());
  return async (text, values?) => (await client.query(text, values)).rows;
}

/** Tests share a database, which is slow to make, and each has a schema that comes first in its URL's search path. */
let schemas = 0;
export async function newSchema(server) {
  const schema = `app${++schemas}`;
  await server.query(`CREATE SCHEMA ${schema}`);
  const url = `${server.url}?options=-csearch_path%3D${schema}`;
  return { schema, url, sql: (text) => query(url, text) };
}
