/** When a string that spells a number or a boolean counts as one. */
export type Conversion = "always" | "fromTextProtocols" | "never";

const PREFIX = /\s*(no_)?(convert_string_expressions|hyphenated_props):/y;

/** Reads the options that Artemis takes before a selector. `start` is where the selector proper begins. */
export function readPrefixes(text: string): { start: number; conversion: Conversion; allowsHyphens: boolean } {
  let start = 0;
  let conversion: Conversion = "fromTextProtocols";
  let allowsHyphens = false;
  for (;;) {
    PREFIX.lastIndex = start;
    const [, no, option] = PREFIX.exec(text) ?? [];
    if (option === undefined) return { start, conversion, allowsHyphens };
    if (option === "hyphenated_props") allowsHyphens = !no;
    else conversion = no ? "never" : "always";
    start = PREFIX.lastIndex;
  }
}
