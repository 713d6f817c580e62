import type Jsonata from "jsonata";
import type { Content } from "../../content.ts";
import type { longIntegersIn } from "./long-integers.ts";
import type { Input, Kit, Made } from "./tasks.ts";

export async function jsonataTool(kit: Kit, helpers: { longIntegersIn: typeof longIntegersIn }) {
  const { default: jsonata } = (await kit.load("jsonata")) as { default: typeof Jsonata };
  const truth = jsonata("$boolean($value)");
  const compiled = new Map<string, { expression: Jsonata.Expression; readsFields: boolean; usesBody: boolean }>();

  /** Whether it looks inside the body. One that does not can be used on a body that is not JSON. */
  function readsFields(node: unknown): boolean {
    if (typeof node !== "object" || node === null) return false;
    const { type, steps = [] } = node as Jsonata.ExprNode;
    if (type === "name" || type === "wildcard" || type === "descendant") return true;
    const [first, second] = steps;
    const isBody = first?.type === "variable" && ["", "$"].includes(first.value);
    if (first !== undefined) return readsFields(first) || (isBody && readsFields(second));
    // These apply to what comes before them.
    const children = Object.entries(node).filter(([key]) => !["predicate", "stages", "group"].includes(key));
    return children.some(([, child]) => readsFields(child));
  }

  function compile(source: string) {
    const expression = jsonata(source);
    const tree = expression.ast();
    // A function that is short of an argument takes the body for it.
    const entry = {
      expression,
      readsFields: readsFields(tree),
      usesBody: readsFields(tree) || /\$(?!properties|message)/.test(source),
    };
    compiled.set(source, entry);
    return entry;
  }

  /** Many senders give JSON no content type, so whatever starts like JSON is tried. */
  function parse(text: string, { contentType }: Content, mustBeJson: boolean, what: string): unknown {
    const isSaidToBeJson = /json/i.test(contentType ?? "");
    if (!mustBeJson && !isSaidToBeJson && !/^\s*[[{]/.test(text)) return text;
    try {
      return JSON.parse(text);
    } catch (error) {
      if (!mustBeJson && !isSaidToBeJson) return text;
      throw new Error(`${what} is not JSON: ${text.trim() === "" ? "it is empty" : (error as Error).message}.`);
    }
  }

  async function evaluate(source: string, input: Input) {
    const { expression, readsFields, usesBody } = compiled.get(source) ?? compile(source);
    // With no use for the body, it may be anything.
    const content = usesBody ? input : { body: "" };
    const contents = [["", content] as const, ...Object.entries(input.variables ?? {})];
    const texts = await Promise.all(contents.map(([, content]) => kit.textOf(content)));
    const integers = helpers.longIntegersIn(texts);
    const values = contents.map(([name, content], index) => {
      const text = texts[index] as string;
      const hidden = integers.hide(text);
      const value = parse(hidden, content, name === "" && readsFields, name === "" ? "Its body" : `$${name}`);
      return [name, value === hidden ? text : value];
    });
    const { "": body, ...variables } = Object.fromEntries(values);
    try {
      const bindings = { properties: input.head?.properties, message: input.head, ...variables };
      return { result: (await expression.evaluate(body, bindings)) as unknown, integers };
    } catch (error) {
      const { message, position } = error as Jsonata.JsonataError;
      throw new Error(`The JSONata failed${position === undefined ? "" : ` at character ${position}`}: ${message}.`);
    }
  }

  function toJson(result: unknown): string {
    return JSON.stringify(result, (_key, value) => {
      if (typeof value === "function" || value?._jsonata_lambda === true || value?._jsonata_function === true) {
        throw new Error("The JSONata gave a function, which is not JSON.");
      }
      if (typeof value === "number" && !Number.isFinite(value)) {
        throw new Error(`The JSONata gave ${value}, which is not JSON.`);
      }
      return value;
    });
  }

  function make(results: readonly unknown[], restore: (json: string) => string): Made {
    const { bodies, add } = kit.collect();
    const plain: number[] = [];
    for (const result of results) {
      if (typeof result === "string") plain.push(bodies.length);
      add(typeof result === "string" ? result : restore(toJson(result ?? null)));
    }
    return { bodies, plain, contentType: "application/json" };
  }

  return {
    async holds(source: string, input: Input): Promise<boolean> {
      const { result: value } = await evaluate(source, input);
      return typeof value === "boolean" ? value : (await truth.evaluate(undefined, { value })) === true;
    },

    /** As JSON. */
    async value(source: string, input: Input): Promise<string | undefined> {
      const { result, integers } = await evaluate(source, input);
      if (result === undefined) return undefined;
      const { bodies, add } = kit.collect();
      add(integers.restoreAsText(toJson(result)));
      return bodies[0];
    },

    async split(source: string, input: Input): Promise<Made> {
      const { result, integers } = await evaluate(source, input);
      if (result === undefined || result === null) {
        throw new Error("The JSONata gave nothing to split. If that means no parts, put it between [ and ].");
      }
      // JSONata gives a single match as itself, and not as a list of one.
      return make(Array.isArray(result) ? result : [result], integers.restore);
    },

    async transform(source: string, input: Input): Promise<Made> {
      const { result, integers } = await evaluate(source, input);
      if (result === undefined) throw new Error("The JSONata gave nothing, so there is no new body.");
      return make([result], integers.restore);
    },
  };
}
