import * as z from "zod";
import { type Path, refusal } from "../../config/mistake.ts";
import { createEvaluator } from "./evaluator.ts";

/** Compiles each stylesheet that a configuration names, as a start would. Throws `INVALID_CONFIG`. */
export async function checkStylesheets(config: object): Promise<void> {
  const evaluator = createEvaluator();
  const complaints: string[] = [];
  for (const { xslt, path } of stylesheetsIn(config, [])) {
    await evaluator.prepareTransform({ xslt }, z.core.toDotPath(path)).catch(({ message }) => complaints.push(message));
  }
  await evaluator.close();
  if (complaints.length > 0) throw refusal(complaints);
}

function* stylesheetsIn(part: unknown, path: Path): Iterable<{ xslt: string; path: Path }> {
  if (typeof part !== "object" || part === null) return;
  const isStep = path.at(-1) === "transform" && typeof path.at(-2) === "number" && path.includes("routes");
  if (isStep && "xslt" in part) yield { xslt: String(part.xslt), path };
  for (const [key, inner] of Array.isArray(part) ? part.entries() : Object.entries(part)) {
    yield* stylesheetsIn(inner, [...path, key]);
  }
}
