import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { lookup } from "mrmime";
import { COMMON_FORMAT } from "../broker.ts";
import { checkConfig } from "../config/check-config.ts";
import { DEFAULT_CONFIG } from "../config/defaults.ts";
import { suggest } from "../config/fields.ts";
import { readConfig } from "../config/file/read-config.ts";
import { routesIn } from "../config/routes/check-routes.ts";
import { BrokerError, quote } from "../message/errors.ts";
import { contentOf, headOf, type Properties } from "../routes/content.ts";
import { type Happening, tryRoute } from "../routes/dry-run.ts";
import { consoleLogger } from "../system/console-logger.ts";
import { Schemas } from "../system/schemas.ts";
import { WorkerXPath } from "../system/xpath.ts";
import { harmless } from "./admin/text.ts";

const SHOWN_CHARACTERS = 2000;

interface Flags {
  readonly config?: string;
  readonly vhost: string;
  readonly property?: Properties;
  readonly contentType?: string;
  readonly json?: boolean;
}

export async function testRoute(name: string, file: string, flags: Flags): Promise<void> {
  const settings = checkConfig(
    await readConfig(flags.config ?? (process.env.POSTHORN_CONFIG || DEFAULT_CONFIG), process.env),
  );
  const routes = routesIn(settings).filter(({ vhost }) => vhost === flags.vhost);
  const route = routes.find((each) => each.name === name);
  if (route === undefined) {
    const hint =
      routes.length === 0
        ? "The configuration has none."
        : suggest(
            name,
            routes.map((each) => each.name),
          );
    throw new BrokerError("INVALID_ARGUMENT", `There is no route named ${quote(name)}. ${hint}`);
  }
  const body = await (file === "-" ? buffer(process.stdin) : readFile(file)).catch(({ code }) => {
    throw new BrokerError("INVALID_ARGUMENT", `The sample ${quote(file)} cannot be read (${code}).`);
  });
  const content = { body, contentType: flags.contentType ?? lookup(file) ?? "text/plain" };

  const schemas = new Schemas();
  const xpath = new WorkerXPath(consoleLogger({ quiet: true }));
  try {
    (await schemas.prepare(settings))();
    const happenings = await tryRoute(
      route,
      { content, properties: flags.property ?? {} },
      { format: COMMON_FORMAT, xpath, schemas },
    );
    for (const happening of happenings) console.log(flags.json ? await asJson(happening) : await asText(happening));
    if (happenings.some(({ kind }) => kind === "failed")) process.exitCode = 1;
  } finally {
    await Promise.all([schemas.close(), xpath.close()]);
  }
}

async function partsOf(happening: Happening) {
  if (!("message" in happening)) return undefined;
  const { body, contentType } = await contentOf(happening.message);
  const text = typeof body === "string" ? { body } : { base64: Buffer.from(body).toString("base64") };
  return { properties: headOf(happening.message).properties, contentType, ...text };
}

const withBigInts = (_key: string, value: unknown) => (typeof value === "bigint" ? String(value) : value);

async function asJson(happening: Happening): Promise<string> {
  return JSON.stringify({ ...happening, message: await partsOf(happening) }, withBigInts);
}

async function asText(happening: Happening): Promise<string> {
  const parts = await partsOf(happening);
  const lines = [`${happening.step} ${headline(happening)}`];
  if (parts !== undefined && Object.keys(parts.properties).length > 0) {
    lines.push(`  properties: ${JSON.stringify(parts.properties, withBigInts)}`);
  }
  if (parts !== undefined) {
    const body = parts.body?.trimEnd() ?? `(base64) ${parts.base64}`;
    const shown = body.length > SHOWN_CHARACTERS ? `${body.slice(0, SHOWN_CHARACTERS)}… (--json gives it all)` : body;
    lines.push(...shown.split(/\r?\n/).map((line) => `  ${line}`));
  }
  return lines.map(harmless).join("\n");
}

function headline(happening: Happening): string {
  if (happening.kind === "failed") return `failed: ${happening.error}`;
  if (happening.kind === "dropped") return "dropped it";
  if (happening.kind === "made") return "gave";
  return happening.kind === "would-send"
    ? `would send to ${happening.to}`
    : `would ask ${happening.to}, and goes on here with no reply`;
}
