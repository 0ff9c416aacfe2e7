// Keeps files across reloads, as far as the browser allows. They are too large for localStorage.

const outcome = <T>(request: IDBRequest<T>) =>
  new Promise<T>((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let database: Promise<IDBDatabase> | undefined;

async function inStore<T>(action: (files: IDBObjectStore) => IDBRequest<T>): Promise<T | undefined> {
  try {
    if (!database) {
      const opening = indexedDB.open("pier");
      opening.onupgradeneeded = () => opening.result.createObjectStore("files");
      database = outcome(opening);
    }
    return await outcome(action((await database).transaction("files", "readwrite").objectStore("files")));
  } catch {
    return undefined; // Storage is full or switched off. The file still lives in this tab.
  }
}

export const storeFile = (key: string, file: File) => inStore((files) => files.put(file, key));
export const recallFile = (key: string) => inStore<File | undefined>((files) => files.get(key));
export const forgetFile = (key: string) => inStore((files) => files.delete(key));
