import { BrokerError, quote } from "../message/errors.ts";

const SPAN = /^([01]?\d|2[0-3]):([0-5]\d)\s*[-–]\s*([01]?\d|2[0-3]|24(?=:00)):([0-5]\d)$/;

/** In minutes since midnight. One that ends before it starts runs over midnight. */
export function parseSpan(written: string): { readonly from: number; readonly to: number } {
  const [fromHour, fromMinute, toHour, toMinute] = SPAN.exec(written.trim())?.slice(1).map(Number) ?? [];
  const from = Number(fromHour) * 60 + Number(fromMinute);
  const to = Number(toHour) * 60 + Number(toMinute);
  if (Number.isNaN(from) || from === to) {
    throw new BrokerError(
      "INVALID_CONFIG",
      `must be two different times of day, as in "22:00-06:00", not ${quote(written)}`,
    );
  }
  return { from, to };
}

/** Tells whether a time is within any of the spans. Without a zone they are in the machine's. */
export function hoursTest(spans: readonly string[], timeZone: string | undefined): (time: number) => boolean {
  const parsed = spans.map(parseSpan);
  const clock = new Intl.DateTimeFormat("en-GB", { timeZone, hour: "numeric", minute: "numeric", hourCycle: "h23" });
  return (time) => {
    const [hour = 0, minute = 0] = clock.format(time).split(":").map(Number);
    const now = hour * 60 + minute;
    return parsed.some(({ from, to }) => (from < to ? from <= now && now < to : from <= now || now < to));
  };
}
