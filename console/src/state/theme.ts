import { Store } from "./store.ts";

const KEY = "posthorn.theme";

/** `system`, `light` or `dark`. */
export const theme = new Store(localStorage.getItem(KEY) ?? "system");
document.documentElement.dataset.theme = theme.value;

const darkness = matchMedia("(prefers-color-scheme: dark)");
export const prefersDark = new Store(darkness.matches);
darkness.addEventListener("change", () => prefersDark.set(darkness.matches));

export function chooseTheme(choice: string): void {
  localStorage.setItem(KEY, choice);
  document.documentElement.dataset.theme = choice;
  theme.set(choice);
}
