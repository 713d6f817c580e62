const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const precise = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const SIZES = ["B", "KiB", "MiB", "GiB", "TiB"];
const DURATIONS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1000],
] as const;

export const number = (value: number): string => whole.format(value);
export const compact = (value: number): string => short.format(value);
export const rate = (value: number): string => (value < 100 ? precise : whole).format(value);

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function size(bytes: number): string {
  const power = Math.min(SIZES.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${rate(bytes / 1024 ** power)} ${SIZES[power]}`;
}

export function duration(ms: number): string {
  const [unit, length] = DURATIONS.find(([, length]) => ms >= length) ?? ["ms", 1];
  const amount = ms / length;
  return `${(amount < 10 ? precise : whole).format(amount)} ${unit}`;
}

export function fromNow(time: string): string {
  const ms = Date.parse(time) - Date.now();
  if (Math.abs(ms) < 1000) return "now";
  return ms > 0 ? `in ${duration(ms)}` : `${duration(-ms)} ago`;
}

export function dateAndTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function timeOfDay(time: string): string {
  const parts = { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 } as const;
  return new Date(time).toLocaleTimeString("en-GB", parts);
}

export function plain(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** For the commands that empty pages suggest, which someone may paste into a shell. */
export function shellWord(word: string): string {
  return /^\w[\w.:/-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** What is sent to an exchange goes to `topic:$exchange.NAME.KEY`, with backslashes before special characters. */
export function exchangeAddressIn(destination: string): { exchange: string; key: string } | undefined {
  const [, exchange, key = ""] = /^topic:\$exchange\.((?:[^.\\]|\\.)+)(?:\.(.*))?$/s.exec(destination) ?? [];
  const unescaped = (text: string): string => text.replace(/\\(.)/gs, "$1");
  return exchange === undefined ? undefined : { exchange: unescaped(exchange), key: unescaped(key) };
}

export interface Client {
  readonly protocol: string;
  readonly user?: string | null;
  readonly clientId?: string | null;
  readonly address?: string | null;
}

export function clientName({ protocol, user, clientId, address }: Client): string {
  return clientId || user || address || protocol;
}
