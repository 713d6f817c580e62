// What the shop's messages say.

const PRODUCTS = [
  { sku: "TEA-250", name: "Assam tea, 250 g", cents: 790 },
  { sku: "POT-1L", name: "Cast iron teapot", cents: 4450 },
  { sku: "CUP-SET", name: "Four porcelain cups", cents: 2800 },
  { sku: "HNY-500", name: "Heather honey", cents: 1120 },
  { sku: "TIN-S", name: "Small caddy", cents: 650 },
];
const COUNTRIES = ["DE", "FR", "NL", "SE", "IT", "ES", "PL"];

export interface Order {
  readonly id: number;
  readonly country: string;
  readonly postcode: string;
  readonly currency: string;
  readonly totalCents: number;
  readonly items: readonly { sku: string; name: string; quantity: number }[];
}

function nth<Item>(items: readonly Item[], number: number): Item {
  return items[number % items.length] as Item;
}

/** The first few, and then a few in each hundred, have a mistake that a visitor can mend. */
export function orderOf(number: number): Order {
  const { sku, name, cents } = nth(PRODUCTS, number);
  const quantity = 1 + (number % 3);
  const isEvery = (period: number, place: number) => number % (number < 30 ? 10 : period) === place;
  return {
    id: 10_000 + number,
    country: nth(COUNTRIES, number),
    postcode: isEvery(170, 7) ? "" : String(10_000 + ((number * 7919) % 80_000)),
    currency: isEvery(110, 3) ? "EURO" : "EUR",
    totalCents: cents * quantity,
    items: [{ sku, name, quantity }],
  };
}

export function stockOf(number: number): { sku: string; inStock: number } {
  return { sku: nth(PRODUCTS, number).sku, inStock: 20 + ((number * 37) % 180) };
}

export function invoiceFor({ id, currency, totalCents }: Order): string {
  return `<invoice order="${id}"><total currency="${currency}">${(totalCents / 100).toFixed(2)}</total></invoice>`;
}

export function labelFor({ id, country, postcode }: Order): string {
  return `<label order="${id}"><to><country>${country}</country><postcode>${postcode}</postcode></to></label>`;
}
