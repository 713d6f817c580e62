import { HIDDEN, secretKeys } from "../secrets.ts";

const QUOTED_FROM_LINE = /(?<=(?:refers to|no setting|variable) )"(?:[^"\\]|\\.)*"/g;

let secretAndRest: RegExp | undefined;

/** A secret that YAML took for something else, such as an alias or a tag, would be quoted in the complaint about its line. */
export function withoutSecrets(message: string, line: string): string {
  secretAndRest ??= new RegExp(`\\b(?:${secretKeys().join("|")})["']? ?[:=](.*)`);
  const rest = secretAndRest.exec(line)?.[1];
  // A variable's name is no secret, and a complaint about it has to give it.
  if (rest === undefined || /^\s*["']?\$\{\w+\}["']?\s*(?:[,}]|$)/.test(rest)) return message;
  const advice = "If the line's secret has signs in it, put it in single quotes.";
  if (message.startsWith("This is not valid YAML")) return `This is not valid YAML. ${advice}`;
  const hidden = message.replace(QUOTED_FROM_LINE, HIDDEN);
  return hidden === message ? message : `${hidden} ${advice}`;
}
