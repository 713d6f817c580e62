/**
 * JSONata has only doubles, which would round a 64-bit id, and make two ids equal. So each long integer in these JSON
 * texts stands as a double of its own, as near as can be and in the same order, and gets its digits back in the result.
 */
export function longIntegersIn(texts: readonly string[]) {
  const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|\d[\d.eE+-]*/g;
  const found = new Set<string>();
  for (const text of texts.filter((each) => /\d{16}/.test(each))) {
    for (const [token] of text.matchAll(STRING_OR_NUMBER)) {
      if (/^[1-9]\d{15,299}$/.test(token) && !Number.isSafeInteger(Number(token))) found.add(token);
    }
  }

  const standIns = new Map<string, string>();
  const originals = new Map<string, string>();
  let last = 0;
  for (const digits of [...found].sort((a, b) => a.length - b.length || (a < b ? -1 : 1))) {
    last = Math.max(Number(digits), last * (1 + Number.EPSILON));
    standIns.set(digits, String(last));
    originals.set(String(last), digits);
  }

  function replace(json: string, replacements: ReadonlyMap<string, string>, quote = ""): string {
    if (found.size === 0) return json;
    return json.replace(new RegExp(`(-?)(${STRING_OR_NUMBER.source})`, "g"), (whole, sign, token) =>
      replacements.has(token) ? `${quote}${sign}${replacements.get(token)}${quote}` : whole,
    );
  }

  return {
    hide: (json: string) => replace(json, standIns),
    restore: (json: string) => replace(json, originals),
    /** For JSON that JavaScript will parse. */
    restoreAsText: (json: string) => replace(json, originals, '"'),
  };
}
