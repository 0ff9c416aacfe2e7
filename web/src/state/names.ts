// What sessions and folders are called on screen.
import type { Session } from "../api/types";
import { t } from "../i18n";
import { info } from "./server";

export const titleOf = (title?: string) => title || t("Untitled session");

export const baseName = (path: string) => path.split("/").findLast(Boolean) ?? "/";

/** A worktree's own path says little, so it goes by its project and its branch. */
export const placeOf = ({ cwd, worktree }: Session, name: (path: string) => string) =>
  worktree ? `${baseName(worktree.project)} · ${worktree.branch}` : name(cwd);

/** A path on the server, with ~ for its home folder. */
export function shortPath(path: string): string {
  const home = info.value?.home;
  return home && `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** A command does not name a session. */
export const titleFrom = (message: string) => /^[^/].{0,79}/u.exec(message.trim())?.[0].trim();
