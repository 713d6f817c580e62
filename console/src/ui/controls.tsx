import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import { narrow, useQuery } from "../state/place.ts";
import type { Parent } from "./parts.tsx";

const TYPING_PAUSE_MS = 250;

interface ButtonProps extends Parent {
  readonly kind?: "primary" | "danger";
  /** Its whole name, where the text alone is the same in every row. */
  readonly label?: string;
  readonly disabled?: boolean;
  onClick(): void;
}

export function Button({ kind, label, disabled, onClick, children }: ButtonProps) {
  return (
    <button type="button" class={kind} aria-label={label} disabled={disabled} onClick={onClick}>
      {children}
    </button>
  );
}

interface FieldProps extends Pick<InputHTMLAttributes, "required" | "placeholder" | "autocomplete"> {
  readonly label: string;
  readonly name: string;
  readonly hint?: ComponentChildren;
  readonly initial?: string;
  readonly secret?: boolean;
  readonly rows?: number;
  readonly choices?: readonly string[];
}

/** It keeps what is typed, for its form to read. */
export function Field({ label, hint, initial, secret, rows, choices, ...attributes }: FieldProps) {
  const id = useId();
  const common = { id, "aria-describedby": hint ? `${id}-hint` : undefined, ...attributes };
  const typed = { ...common, defaultValue: initial, spellcheck: false, autocapitalize: "off" } as const;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {choices ? (
        <select {...common}>
          {choices.map((choice) => (
            <option key={choice} ref={(option) => void option?.toggleAttribute("selected", choice === initial)}>
              {choice}
            </option>
          ))}
        </select>
      ) : rows ? (
        <textarea {...typed} rows={rows} />
      ) : secret ? (
        <input {...typed} type="password" />
      ) : (
        <input {...typed} type="text" />
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** What a form's fields hold. One that is empty is absent. */
export type Typed = Readonly<Record<string, string | undefined>>;

export function typedIn(form: HTMLFormElement): Typed {
  const entries = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}

export function wholeNumberIn(label: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text.trim())) throw new Error(`${label} must be a whole number.`);
  return Number(text);
}

export function jsonObjectIn(label: string, text = "{}"): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`${label} must be JSON: ${(error as Error).message}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value))
    throw new Error(`${label} must be a JSON object, such as {"name": "value"}.`);
  return value as Record<string, unknown>;
}

/** A form whose fields go into the address. */
export function Question({
  submit,
  onAsk = narrow,
  children,
}: Parent & { submit: string; onAsk?(typed: Typed): void }) {
  return (
    <form
      class="question"
      onSubmit={(event) => {
        event.preventDefault();
        onAsk(
          Object.fromEntries(
            [...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]),
          ),
        );
      }}
    >
      {children}
      <button type="submit">{submit}</button>
    </form>
  );
}

export function Search({ label }: { label: string }) {
  const { search = "" } = useQuery();
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = search;
  }, [search]);
  return (
    <input
      ref={input}
      type="search"
      aria-label={label}
      placeholder={label}
      onInput={({ currentTarget: { value } }) => {
        clearTimeout(timer.current);
        timer.current = setTimeout(() => narrow({ search: value.trim() }), TYPING_PAUSE_MS);
      }}
    />
  );
}

interface SwitchProps<Choice> {
  readonly label: string;
  readonly choices: readonly Choice[];
  readonly chosen: Choice;
  onChoose(choice: Choice): void;
}

export function Switch<Choice extends string>({ label, choices, chosen, onChoose }: SwitchProps<Choice>) {
  return (
    <fieldset class="switch" aria-label={label}>
      {choices.map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === chosen} onClick={() => onChoose(choice)}>
          {choice}
        </button>
      ))}
    </fieldset>
  );
}
