import { Store } from "./store";

const system = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark";

export const dark = new Store(isDark());

dark.follow((on) => {
  document.documentElement.dataset.theme = on ? "dark" : "light";
});
system.addEventListener("change", () => dark.set(isDark()));

/** toggleTheme follows the system again once the two agree. */
export function toggleTheme() {
  if (dark.value !== system.matches) localStorage.removeItem("theme");
  else localStorage.setItem("theme", dark.value ? "light" : "dark");
  dark.set(isDark());
}
