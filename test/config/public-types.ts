import * as z from "zod";
import { planSchema } from "../../src/config/live/plan.ts";
import { configSchema } from "../../src/config/schema.ts";
import { typeOf } from "../support/schema-types.ts";

/** The text of src/config/public-types.ts. */
export function publicTypes(): string {
  const config = writtenConfig();
  const named = Object.entries(config.$defs).map(([name, schema]) => `export type ${name} = ${typeOf(schema, "")};\n`);
  return `// Made from the schemas by test/config/reference.test.ts. Do not edit it.
// Written out, these show each setting's meaning in an editor, and bring neither Zod nor the broker's insides with them.
import type { RouteFunction } from "../routes/api.ts";
import type { Plugin } from "../security/plugin.ts";

/** The configuration as it is written. */
export type BrokerConfig = ${typeOf(config, "")};

${named.join("\n")}
/** What a new configuration changes in a running broker. */
export type Plan = ${typeOf(z.toJSONSchema(planSchema), "")};
`;
}

function writtenConfig() {
  const json = JSON.stringify(z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" }));
  const config = JSON.parse(json, (_key, node) => (node?.type ? asWritten(node) : node));
  const { plugins, exchanges, vhosts } = config.properties;

  // JSON cannot say this one.
  plugins.anyOf[0].items.typeText = "string | Plugin";
  // Programs have been free to give any string here.
  const exchange = objectIn(objectIn(exchanges).additionalProperties);
  exchange.properties.type.anyOf.splice(1, 0, { typeText: "(string & {})" });
  // A virtual host's settings are those of the top level.
  const vhost = objectIn(objectIn(vhosts).additionalProperties);
  const names = Object.keys(vhost.properties).map((name) => JSON.stringify(name));
  vhost.typeText = `Pick<BrokerConfig, ${names.join(" | ")}>`;
  return config;
}

/** A list may be constant, and a setting that may be left out may be `undefined`. */
function asWritten(node) {
  if (node.type === "array") return { ...node, isReadonly: true };
  if (node.type !== "object" || !node.properties) return node;

  for (const [name, setting] of Object.entries(node.properties)) {
    if (node.required?.includes(name)) continue;
    const byDefault = setting.byDefault ?? (setting.default === undefined ? undefined : `\`${setting.default}\``);
    const description = setting.description && [setting.description, byDefault && `Default: ${byDefault}.`];
    node.properties[name] = {
      description: description?.filter(Boolean).join(" "),
      anyOf: [setting, { type: "undefined" }],
    };
  }
  return node;
}

function objectIn(node) {
  return node.type === "object" ? node : node.anyOf?.map(objectIn).find(Boolean);
}
