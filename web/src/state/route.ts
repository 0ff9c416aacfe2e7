import { signal } from "@preact/signals";

export interface Route {
  session?: string;
  /** review, with a session; inbox, schedules or settings, without. */
  view?: string;
  /** What a search found in the session. It is no part of the address, which proxies log. */
  snippet?: string;
}

function current(): Route {
  const query = new URLSearchParams(location.search);
  return { session: query.get("session") || undefined, view: query.get("view") || undefined };
}

export const route = signal(current());

/** On a narrow screen, whether the session list covers the page. */
export const drawerOpen = signal(false);

export function href({ session, view }: Route): string {
  const query = String(new URLSearchParams({ ...(session && { session }), ...(view && { view }) }));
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
