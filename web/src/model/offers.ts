import { get, sessionPath } from "../api/http";
import type { Catalog, FileList } from "../api/types";

/** What there is to pick from or complete: models, commands and paths. */
export interface Offers {
  catalog(): Promise<Catalog>;
  files(query: string, signal: AbortSignal): Promise<FileList>;
}

export const sessionOffers = (id: string): Offers => ({
  catalog: () => get(sessionPath(id, "catalog")),
  files: (q, signal) => get(sessionPath(id, "files"), { q }, signal),
});

/** For a session that does not exist yet. The thinking levels are those of the model. */
export const folderOffers = (cwd: string, model?: string): Offers => ({
  catalog: () => get("catalog", { cwd, model }),
  files: (q, signal) => get("files", { cwd, q }, signal),
});
