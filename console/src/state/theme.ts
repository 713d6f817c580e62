import { Store } from "./store.ts";

const KEY = "posthorn.theme";

/** `system`, `light` or `dark`. */
export const theme = new Store(localStorage.getItem(KEY) ?? "system");
document.documentElement.dataset.theme = theme.value;

export function chooseTheme(choice: string): void {
  localStorage.setItem(KEY, choice);
  document.documentElement.dataset.theme = choice;
  theme.set(choice);
}
