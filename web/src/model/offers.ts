import { get, sessionPath } from "../api/http";
import type { Catalog, FileList } from "../api/types";

/** What there is to pick from or complete: models, commands and paths. */
export interface Offers {
  catalog(): Promise<Catalog>;
  files(query: string): Promise<FileList>;
}

export const sessionOffers = (id: string): Offers => ({
  catalog: () => get(sessionPath(id, "catalog")),
  files: (q) => get(sessionPath(id, "files"), { q }),
});

/** For a session that does not exist yet. */
export const folderOffers = (cwd: string): Offers => ({
  catalog: () => get("catalog", { cwd }),
  files: (q) => get("files", { cwd, q }),
});
