import type * as Csv from "csv-parse/sync";
import type { CsvSettings, LinesSettings } from "../../../config/routes/data-schema.ts";
import type { Input, Kit, Made } from "./tasks.ts";

export async function linesTool(kit: Kit) {
  return {
    async split({ encoding }: LinesSettings, input: Input): Promise<Made> {
      const text = await kit.textOf(input, encoding, "Set encoding, as to windows-1252.");
      if (text.includes("\0")) throw new Error("Its body has NUL characters. If it is UTF-16, set encoding.");
      const { bodies, add } = kit.collect();
      for (const [line] of text.matchAll(/[^\r\n]+/g)) {
        if (line.trim() !== "") add(line);
      }
      const isJson = /nd-?json|json-?l/i.test(input.contentType ?? "");
      return { bodies, contentType: isJson ? "application/json" : undefined };
    },
  };
}

export async function csvTool(kit: Kit) {
  const { parse, CsvError } = (await kit.load("csv-parse/sync")) as typeof Csv;
  const DELIMITERS = [",", ";", "\t", "|"];
  const SAMPLE_LENGTH = 65_536;
  const TITLE_ADVICE = "If there are lines above the header, set skipLines.";

  /** The commonest in the first line that has any. The library's own guess may be any character, even a letter. */
  function delimiterIn(text: string, skipLines: number): string {
    const sample = text
      .slice(0, SAMPLE_LENGTH)
      .split(/\r\n?|\n/)
      .slice(skipLines)
      .join("\n");
    const lines = sample.replace(/"[^"]*"/g, "").split("\n");
    const line = lines.find((each) => DELIMITERS.some((delimiter) => each.trim().includes(delimiter))) ?? "";
    const counts = DELIMITERS.map((delimiter) => line.split(delimiter).length);
    const [first = ",", second] = DELIMITERS.filter((_, index) => counts[index] === Math.max(...counts));
    if (line === "" || second === undefined) return first;
    throw new Error(`Its delimiter could be ${JSON.stringify(first)} or ${JSON.stringify(second)}. Set delimiter.`);
  }

  function checkHeader(names: readonly string[], line: number): readonly string[] {
    const seen = new Set<string>();
    for (const name of names.filter(Boolean)) {
      if (seen.has(name))
        throw new Error(`Its header, on line ${line}, has ${JSON.stringify(name)} twice. Set columns.`);
      seen.add(name);
    }
    return names;
  }

  /** Spreadsheets add empty columns with no name, which are left out. */
  function rowOf(names: readonly string[], fields: readonly string[], line: number): string {
    const stray = fields.findIndex((field, index) => field !== "" && !names[index]);
    if (stray >= 0 && stray < names.length) {
      throw new Error(
        `Line ${line} has a value in column ${stray + 1}, which has no name. Set columns. ${TITLE_ADVICE}`,
      );
    }
    const count = names.findLastIndex(Boolean) + 1;
    if (stray >= 0 || fields.length < count) {
      throw new Error(`Line ${line} has ${fields.length} fields, where ${count} are expected. ${TITLE_ADVICE}`);
    }
    const row: Record<string, string | undefined> = Object.create(null);
    for (const [index, name] of names.entries()) {
      if (name) row[name] = fields[index];
    }
    return JSON.stringify(row);
  }

  return {
    async split(settings: CsvSettings, input: Input): Promise<Made> {
      const { columns, header = columns === undefined, skipLines = 0, quote = '"', trim = true } = settings;
      const whole = await kit.textOf(input, settings.encoding, "Set encoding, as to windows-1252.");
      if (whole.includes("\0")) throw new Error("Its body has NUL characters. If it is UTF-16, set encoding.");
      // Excel's way to name the delimiter. Its line stays, empty, so that the others keep their numbers.
      const [hint = "", hinted] = /^"?sep=(.)"?[,;\t]*(?=[\r\n])/i.exec(whole) ?? [];
      const text = whole.slice(hint.length);
      const skipped = skipLines + (hint ? 1 : 0);
      const { bodies, add } = kit.collect();
      let names = header ? undefined : columns;

      function take(fields: string[], { lines: line }: { lines: number }): null {
        if (fields.every((field) => field.trim() === "")) return null;
        if (names === undefined)
          names =
            columns ??
            checkHeader(
              fields.map((name) => name.trim()),
              line,
            );
        else add(rowOf(names, fields, line));
        return null;
      }

      try {
        parse(text, {
          delimiter: settings.delimiter ?? hinted ?? delimiterIn(text, skipped),
          record_delimiter: ["\r\n", "\n", "\r"],
          from_line: skipped + 1,
          quote,
          escape: quote,
          trim,
          // As in `12" pipe`.
          relax_quotes: true,
          relax_column_count: true,
          on_record: take,
        });
      } catch (error) {
        throw error instanceof CsvError ? new Error(`Its body is not CSV: ${error.message}.`) : error;
      }
      return { bodies, contentType: "application/json" };
    },
  };
}
