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

function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
}
