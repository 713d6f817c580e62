import * as z from "zod";
import { configSchema } from "../../src/config/schema.ts";

const FROM_ENVIRONMENT = { type: "string", pattern: "\\$\\{" };

/** The schema as JSON, still with the notes that only the reference page uses. */
const annotated = () => z.toJSONSchema(configSchema, { io: "input", target: "draft-7", unrepresentable: "any" });

/** For editors, which see the file before `${VAR}` is replaced. */
export function jsonSchema(): string {
  const forEditors = (key, node) => {
    // A function can be given only by a program.
    if (key === "anyOf") return node.filter((option) => option.typeText === undefined);
    if (key === "isPath") return undefined;
    if (typeof node?.values !== "string" && typeof node?.byDefault !== "string") return node;
    const { values, byDefault, secret: _secret, description: meaning, ...rest } = node;
    const description = meaning && (byDefault ? `${meaning} Default: ${byDefault}.` : meaning);
    const options = rest.anyOf ?? [rest];
    const isOnlyText = options.every((option) => option.type === "string" && !option.enum && !option.const);
    if (values === undefined || rest.anyOf || isOnlyText) return { description, ...rest };
    return { description, anyOf: [rest, FROM_ENVIRONMENT] };
  };
  return `${JSON.stringify({ title: "Posthorn configuration", ...annotated() }, forEditors, 2)}\n`;
}

/** The tables of docs/configuration.md. */
export function referenceTables(): string {
  const { properties: top } = annotated();
  const [queue, topic] = [top.queues, top.topics].map((named) => withoutNull(named).additionalProperties);
  const [queueRows, topicRows] = [queue, topic].map((node) => rowsOf(withoutNull(node).properties, ""));
  return [
    table("The broker", rowsOf(top, "")),
    table(
      "Under `queues` and `topics`",
      queueRows.filter((row) => topicRows.includes(row)),
    ),
    table(
      "Only under `queues`",
      queueRows.filter((row) => !topicRows.includes(row)),
    ),
    table(
      "Only under `topics`",
      topicRows.filter((row) => !queueRows.includes(row)),
    ),
  ].join("\n");
}

function withoutNull(node) {
  return node.anyOf?.find((option) => option.type === "object") ?? node;
}

function rowsOf(properties, prefix: string): string[] {
  return Object.entries(properties).flatMap(([key, node]) => {
    const name = prefix + key;
    const inner = withoutNull(node).properties;
    if (inner) return rowsOf(inner, `${name}.`);
    if (!node.description) throw new Error(`The setting ${name} has no description.`);
    const listOf = node.items && (node.items.values ? `a list of ${node.items.values}` : "a list");
    const byDefault = node.byDefault ?? (node.default === undefined ? "required" : `\`${node.default}\``);
    const row = `| \`${name}\` | ${node.values ?? listOf ?? "names with settings"} | ${byDefault} | ${node.description} |`;
    const ofEach = ["users", "bridges", "exchanges"].includes(key)
      ? withoutNull(withoutNull(node).additionalProperties).properties
      : {};
    return [
      row,
      ...rowsOf(withoutNull(node.items ?? {}).properties ?? {}, `${name}[].`),
      ...rowsOf(ofEach, `${name}.NAME.`),
    ];
  });
}

function table(heading: string, rows: string[]): string {
  return [
    `### ${heading}`,
    "",
    "| Setting | Values | Default | Meaning |",
    "| --- | --- | --- | --- |",
    ...rows,
    "",
  ].join("\n");
}
