import { get, post, sessionPath } from "../api/http";
import type { Catalog, FileList } from "../api/types";

/** What the server offers a composer: models, commands and paths, and a pi that starts while the person types. */
export interface Offers {
  catalog(): Promise<Catalog>;
  files(query: string, signal: AbortSignal): Promise<FileList>;
  warm(): void;
}

const warmEveryMs = 60_000;
let warmed = { path: "", at: 0 };

/** If this fails, the first message starts pi. */
function warm(path: string) {
  if (path === warmed.path && Date.now() - warmed.at < warmEveryMs) return;
  warmed = { path, at: Date.now() };
  post(path).catch(() => {});
}

export const sessionOffers = (id: string): Offers => ({
  catalog: () => get(sessionPath(id, "catalog")),
  files: (q, signal) => get(sessionPath(id, "files"), { q }, signal),
  warm: () => warm(sessionPath(id, "warm")),
});

/** For a session that does not exist yet. The thinking levels are those of the model. */
export const folderOffers = (cwd: string, model?: string): Offers => ({
  catalog: () => get("catalog", { cwd, model }),
  files: (q, signal) => get("files", { cwd, q }, signal),
  warm: () => warm(`warm?${new URLSearchParams({ cwd })}`),
});
