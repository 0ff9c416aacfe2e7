import { useState } from "preact/hooks";
import { get } from "../api/http";
import type { Folder } from "../api/types";
import { t } from "../i18n";
import { shortPath } from "../state/names";
import { Button } from "../ui/button";
import { Form } from "../ui/form";
import { Icon, type IconName } from "../ui/icon";
import { Await, useLoad } from "../ui/load";
import { Modal } from "../ui/modal";

interface Props {
  start: string;
  onPick(path: string): void;
  onClose(): void;
}

export function FolderPicker({ start, onPick, onClose }: Props) {
  const [path, setPath] = useState(start);
  const read = () => get<Folder>("folders", { path: path.trim() });
  const folder = useLoad(read, [path], 100);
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
      <Form submit={async () => pick((await read()).path)}>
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
