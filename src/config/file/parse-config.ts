import { LineCounter, parseDocument, type YAMLError } from "yaml";
import { quote } from "../../message/errors.ts";
import { examineConfig } from "../check-config.ts";
import { type Mistake, mistakeIn, refusal } from "../mistake.ts";
import type { BrokerConfig, Settings } from "../schema.ts";
import { DocumentReader, type Finding, TooLarge } from "./document-reader.ts";
import type { Environment } from "./environment.ts";
import { hintFor, patternTakenForComment } from "./hints.ts";
import { withoutSecrets } from "./without-secrets.ts";

/** Throws `INVALID_CONFIG` with every mistake, each on a line that starts with `file:line:`. */
export function parseConfig(text: string, file: string, environment: Environment): BrokerConfig {
  const lineCounter = new LineCounter();
  // Keys stay as written, so that 1.10 is not the queue 1.1. The library's search for repeated keys is quadratic.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, stringKeys: true, uniqueKeys: false });
  const lines = text.split("\n");
  const lineOf = (offset: number): number => lineCounter.linePos(offset).line;

  const findings = lostPatterns(lines, lineCounter.lineStarts);
  // One slip often gives the parser several things to say about a line, and the first is the cause.
  const syntaxErrors = [...document.errors, ...document.warnings].toReversed();
  for (const error of new Map(syntaxErrors.map((error) => [lineOf(error.pos[0]), error])).values()) {
    findings.push({ offset: error.pos[0], message: describeSyntaxError(error) });
  }
  const config = syntaxErrors.length === 0 ? examine(new DocumentReader(document, environment), findings) : undefined;
  if (findings.length === 0) return config as BrokerConfig;

  const described = findings
    .sort((a, b) => a.offset - b.offset)
    .map(({ offset, message }) => {
      const line = lines[lineOf(offset) - 1] ?? "";
      const hint = hintFor(line);
      return `${file}:${lineOf(offset)}: ${withoutSecrets(message, line)}${hint === undefined ? "" : ` ${hint}`}`;
    });
  throw refusal([...new Set(described)]);
}

function examine(reader: DocumentReader, findings: Finding[]): unknown {
  const read = () => {
    const config = reader.read() ?? {};
    return { config, mistakes: [...examineConfig(config).mistakes, ...fileOnlyMistakes(config)] };
  };
  try {
    const asText = read();
    const reconsidered = asText.mistakes.filter(({ path }) => reader.reconsider(path));
    const { config, mistakes } = reconsidered.length > 0 ? read() : asText;
    for (const finding of reader.findings) findings.push(finding);
    for (const { path, message } of mistakes) {
      if (!reader.isUnread(path)) findings.push({ offset: reader.offsetOf(path), message });
    }
    return config;
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    findings.push(error);
    return undefined;
  }
}

function* fileOnlyMistakes({ data, listen }: Partial<Record<keyof Settings, unknown>>): Iterable<Mistake> {
  if (typeof data === "string" && /^~[/\\]/.test(data)) {
    yield mistakeIn(["data"], `starts with ~, which only a shell understands. Write \${HOME} in its place`);
  }
  if (Array.isArray(listen) && listen.length === 0) {
    yield mistakeIn(["listen"], "must have a listener; leave it out for the customary ports");
  }
}

function lostPatterns(lines: readonly string[], lineStarts: readonly number[]): Finding[] {
  return lines.flatMap((line, index) => {
    const pattern = patternTakenForComment(line);
    if (pattern === undefined) return [];
    const message = `YAML takes this line for a comment. Put the pattern in quotes: ${quote(pattern)}.`;
    return [{ offset: lineStarts[index] ?? 0, message }];
  });
}

function describeSyntaxError({ code, message }: YAMLError): string {
  if (code === "MULTIPLE_DOCS") return "A second YAML document starts here, and the file may have only one.";
  if (code === "NON_STRING_KEY") return "This is not valid YAML: a key must be text.";
  if (code === "RESOURCE_EXHAUSTION") return "The values here are nested too deep.";
  return `This is not valid YAML: ${message.replace(/\p{Cc}/gu, " ").slice(0, 200)}.`;
}
