import pLimit from "p-limit";
import type { PostgresTargetSettings } from "../../../config/routes/postgres-schema.ts";
import type { Message } from "../../../message/message.ts";
import { decodeIfUtf8 } from "../../../message/text.ts";
import { asProperty } from "../../computations.ts";
import { contentOf, JSON_TYPE } from "../../content.ts";
import { unfit } from "../../failure.ts";
import type { Handover, Target, TargetContext } from "../endpoint.ts";
import { COLUMN_TYPES } from "./column-types.ts";
import { Connection, DatabaseFailure } from "./connection.ts";

const MAX_ANSWER_BYTES = 16 * 2 ** 20;

/** Too many rows for a subquery, bad data, a broken constraint or view's check, a value too large, and RAISE. */
const FINAL_STATES = /^(21|22|23|44|54|P0)/;

type Parameter = (message: Message, handover: Handover) => Promise<unknown>;

export function prepareStatement(settings: PostgresTargetSettings): Target {
  return {
    open(context) {
      const parameters = settings.parameters.map((setting) => compileParameter(setting, context));
      const run = runnerOf(settings, context);
      return {
        async deliver(message, handover) {
          const values: unknown[] = [];
          for (const parameter of parameters) values.push(await parameter(message, handover));
          const rows = await run(values, handover.signal);
          if (!handover.wantsReply) return undefined;
          const reply = settings.rows === "all" ? rows : (rows[0] ?? null);
          return { reply: { body: JSON.stringify(reply), contentType: JSON_TYPE } };
        },
      };
    },
  };
}

function compileParameter(setting: PostgresTargetSettings["parameters"][number], context: TargetContext): Parameter {
  if (typeof setting === "object" && "stableId" in setting) return async (_, { id }) => id;
  if (typeof setting === "object" && "body" in setting) return setting.body === "text" ? bodyAsText : bodyAsBytes;
  const compute = context.compileValue(setting);
  // A list would otherwise become an array of PostgreSQL's, which a JSON column refuses.
  return async (message) => asProperty(await compute(message)) ?? null;
}

async function bodyAsText(message: Message): Promise<string> {
  const { body } = await contentOf(message);
  const text = typeof body === "string" ? body : decodeIfUtf8(body);
  if (text === undefined) throw unfit("Its body is not UTF-8 text. For a bytea column, use { body: bytes }.");
  return text.replace(/^\uFEFF/, "");
}

async function bodyAsBytes(message: Message): Promise<Buffer> {
  return Buffer.from((await contentOf(message)).body);
}

/** Connections are made as they are needed, and kept until the route stops. */
function runnerOf({ url, statement, timeout, connections }: PostgresTargetSettings, context: TargetContext) {
  const { route, signal: routeStopped } = context;
  const options = { url, route, statementLimitMs: timeout, maxAnswerBytes: MAX_ANSWER_BYTES, types: COLUMN_TYPES };
  const inTurn = pLimit(connections);
  let idle: Connection[] = [];

  return (values: readonly unknown[], signal: AbortSignal): Promise<object[]> =>
    inTurn(async () => {
      signal.throwIfAborted();
      idle = idle.filter(({ isOpen }) => isOpen);
      const connection = idle.pop() ?? (await Connection.open(options, routeStopped));
      signal.addEventListener("abort", connection.close);
      try {
        signal.throwIfAborted();
        return await connection.ask(statement, values);
      } catch (error) {
        throw error instanceof DatabaseFailure && FINAL_STATES.test(error.state ?? "") ? unfit(error.message) : error;
      } finally {
        signal.removeEventListener("abort", connection.close);
        idle.push(connection);
      }
    });
}
