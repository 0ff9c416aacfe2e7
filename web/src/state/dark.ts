import { computed, signal } from "@preact/signals";
import { theme } from "./theme";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", () => {
  systemIsDark.value = system.matches;
});

/** For what is painted where the page's styles do not reach. */
export const dark = computed(() => (theme.value === "system" ? systemIsDark.value : theme.value === "dark"));

/** One of the page's colours, such as "text", as it is now. */
export function colour(name: string): string {
  const both = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  return both.match(/#\w+/g)?.at(dark.value ? -1 : 0) ?? "";
}
