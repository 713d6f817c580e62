export const METRICS_TYPE = "text/plain; version=0.0.4";

type Labels = Readonly<Record<string, string>>;

/** Prometheus's text format, in which the samples of one metric have to stand together. */
export class Exposition {
  readonly #families = new Map<string, string[]>();

  gauge(name: string, help: string, labels: Labels, value: number): void {
    this.#add(`posthorn_${name}`, "gauge", help, labels, value);
  }

  counter(name: string, help: string, labels: Labels, value: number): void {
    this.#add(`posthorn_${name}_total`, "counter", help, labels, value);
  }

  toString(): string {
    return `${[...this.#families.values()].flat().join("\n")}\n`;
  }

  #add(name: string, type: string, help: string, labels: Labels, value: number): void {
    const lines = this.#families.get(name) ?? [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`];
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
    lines.push(`${name}${pairs.length === 0 ? "" : `{${pairs.join(",")}}`} ${value}`);
    this.#families.set(name, lines);
  }
}

/** It is all that a standby has to say. */
export function addRole(out: Exposition, role: "active" | "standby"): Exposition {
  out.gauge("standby", "1 while it waits for a store that another broker has.", {}, Number(role === "standby"));
  return out;
}

function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
}
