const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)$/i;

/** Reads an ISO 8601 time with a zone, from 1970 on. */
export function parseIsoTime(text: string): number | undefined {
  const day = ISO_TIME.exec(text)?.[1];
  const time = day === undefined ? Number.NaN : Date.parse(text);
  // Date.parse takes 30 February for a day in March.
  return day !== undefined && time >= 0 && new Date(day).toISOString().startsWith(day) ? time : undefined;
}
