export const key = (name: string) => (/^[a-z]\w*$/i.test(name) ? name : JSON.stringify(name));

/** A JSON Schema as TypeScript. A node's `typeText` is written in its place, and `isReadonly` marks a list. */
export function typeOf(schema, indent: string): string {
  if (schema.typeText) return schema.typeText;
  if (schema.$ref) return schema.$ref.split("/").at(-1);
  const options =
    schema.anyOf ?? schema.oneOf ?? (Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type })));
  if (options) return [...new Set(options.map((option) => typeOf(option, indent)))].join(" | ");
  if ("const" in schema || schema.enum)
    return (schema.enum ?? [schema.const]).map((value) => JSON.stringify(value)).join(" | ");
  if (schema.prefixItems) return `[${schema.prefixItems.map((item) => typeOf(item, indent)).join(", ")}]`;
  if (schema.type === "array")
    return `${schema.isReadonly ? "Readonly" : ""}Array<${typeOf(schema.items ?? {}, indent)}>`;
  if (schema.type === "object") return objectTypeOf(schema, indent);
  return schema.type === "integer" ? "number" : (schema.type ?? "unknown");
}

function objectTypeOf({ properties = {}, required = [], additionalProperties }, indent: string): string {
  const inner = `${indent}  `;
  const members = Object.entries(properties).flatMap(([name, schema]) => [
    ...(schema.description ? [`/** ${schema.description.replaceAll("*/", "* /")} */`] : []),
    `${key(name)}${required.includes(name) && !("default" in schema) ? "" : "?"}: ${typeOf(schema, inner)};`,
  ]);
  if (additionalProperties)
    members.push(`[name: string]: ${members.length > 0 ? "unknown" : typeOf(additionalProperties, inner)};`);
  return members.length === 0
    ? "Record<never, never>"
    : `{\n${members.map((line) => `${inner}${line}\n`).join("")}${indent}}`;
}
