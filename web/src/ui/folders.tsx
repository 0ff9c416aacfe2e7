import { useState } from "preact/hooks";
import { get } from "../api/http";
import type { Folder } from "../api/types";
import { t } from "../i18n";
import { shortPath } from "../state/names";
import { Button } from "./button";
import { Form } from "./form";
import { Icon, type IconName } from "./icon";
import { Await, useLoad } from "./load";
import { Modal } from "./modal";

interface Props {
  start: string;
  /** On a cluster, whose folders to list, if not those of the node that answers. */
  node?: string;
  onPick(path: string): void;
  onClose(): void;
}

/** Lists a folder or, while a name is half typed, the folders that begin so. */
async function complete(path: string, read: (path: string) => Promise<Folder>): Promise<Folder> {
  try {
    return await read(path);
  } catch (missing) {
    const start = path.lastIndexOf("/") + 1;
    const above = await read(path.slice(0, start));
    const folders = above.folders.filter((name) => name.toLowerCase().startsWith(path.slice(start).toLowerCase()));
    if (folders.length === 0) throw missing;
    return { ...above, folders, parent: "" };
  }
}

export function FolderPicker({ start, node, onPick, onClose }: Props) {
  const [path, setPath] = useState(start);
  const read = (path: string, signal?: AbortSignal) => get<Folder>("folders", { path, node }, signal);
  const folder = useLoad((signal) => complete(path.trim(), (path) => read(path, signal)), [path]);
  const pick = (chosen: string) => {
    onPick(chosen);
    onClose();
  };
  const item = (icon: IconName, label: string, onClick: () => void) => (
    <button key={label} type="button" class="place" onClick={onClick}>
      <Icon name={icon} />
      <span class="clip">{label}</span>
    </button>
  );
  return (
    <Modal title={t("Choose a folder")} onClose={onClose}>
      <Form submit={async () => pick((await read(path.trim())).path)}>
        <input
          aria-label={t("Folder")}
          autofocus
          spellcheck={false}
          autocapitalize="off"
          value={path}
          onInput={(event) => setPath(event.currentTarget.value)}
        />
        <div class="folders">
          <Await loaded={folder}>
            {({ path: here, parent, folders, recent }) => (
              <>
                {path === start &&
                  recent
                    .filter((other) => other !== here)
                    .map((other) => item("clock", shortPath(other), () => pick(other)))}
                {parent && parent !== here && item("up", t("Parent folder"), () => setPath(parent))}
                {folders.map((name) => item("folder", name, () => setPath(`${here.replace(/\/$/, "")}/${name}`)))}
              </>
            )}
          </Await>
        </div>
        <div class="actions">
          <Button kind="primary" type="submit">
            {t("Use this folder")}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}
