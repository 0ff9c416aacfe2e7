import { signal } from "@preact/signals";

export interface Route {
  session?: string;
  /** review, files, terminal or jobs, with a session; inbox, schedules, settings, providers or rules, without. */
  view?: string;
  /** Among the files: what is open, and the line to show. */
  path?: string;
  line?: string;
  /** Which of the session's terminals. */
  terminal?: string;
  /** What a search found in the session, and for which words. They are no part of the address, which proxies log. */
  snippet?: string;
  words?: string;
}

const addressed = ["session", "view", "path", "line", "terminal"] as const;

function current(): Route {
  const query = new URLSearchParams(location.search);
  return Object.fromEntries(addressed.map((name) => [name, query.get(name) || undefined]));
}

export const route = signal(current());

export const inWorkspace = ({ view }: Route) => view === "files" || view === "terminal" || view === "jobs";

/** On a narrow screen, whether the session list covers the page. */
export const drawerOpen = signal(false);

export function href(to: Route): string {
  const query = String(new URLSearchParams(addressed.flatMap((name) => (to[name] ? [[name, to[name]]] : []))));
  return query ? `./?${query}` : "./";
}

export function navigate(to: Route) {
  if (href(to) !== href(route.value)) history.pushState(null, "", href(to));
  route.value = to;
  drawerOpen.value = false;
}

addEventListener("popstate", () => {
  route.value = current();
});
