// Searching and sorting, for lists that may be long.
import * as z from "zod";
import { text } from "./fields.ts";

const DIGITS = String(Number.MAX_SAFE_INTEGER).length;

export function searchIn(what: string) {
  return text.optional().describe(`only those with this text in ${what}, in upper or lower case`);
}

export function searchFor(search: string | undefined): (...texts: (string | null | undefined)[]) => boolean {
  const wanted = search?.toLowerCase();
  return (...texts) => wanted === undefined || texts.some((each) => each?.toLowerCase().includes(wanted));
}

export function sortBy<const Figure extends string>(figures: readonly Figure[]) {
  const choices = figures.join(", ");
  return z.enum(figures, `must be one of ${choices}`).optional().describe(`the greatest first, by one of ${choices}`);
}

/** A key for `pageBy` that puts the greatest figure first, and equals in the order of `tie`. */
export function greatestFirst(figure: number, tie: string | number): string {
  const padded = (number: number): string => String(number).padStart(DIGITS, "0");
  return padded(Number.MAX_SAFE_INTEGER - Math.round(figure)) + (typeof tie === "number" ? padded(tie) : tie);
}
