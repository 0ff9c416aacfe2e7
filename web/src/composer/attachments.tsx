import { useEffect, useMemo } from "preact/hooks";
import { t } from "../i18n";
import type { Draft } from "../model/draft";
import { IconButton } from "../ui/button";
import { Icon } from "../ui/icon";

export function Attachments({ draft }: { draft: Draft }) {
  const attachments = draft.attachments.value;
  if (attachments.length === 0) return null;
  return (
    <ul class="attachments" aria-label={t("Attachments")}>
      {attachments.map((attachment) => (
        <li key={attachment} aria-busy={!attachment.id}>
          {attachment.file?.type.startsWith("image/") ? <Thumbnail file={attachment.file} /> : <Icon name="file" />}
          <span class="clip">{attachment.name}</span>
          <IconButton icon="close" label={t("Remove {0}", attachment.name)} onClick={() => draft.detach(attachment)} />
        </li>
      ))}
    </ul>
  );
}

function Thumbnail({ file }: { file: File }) {
  const url = useMemo(() => URL.createObjectURL(file), [file]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return <img src={url} alt="" decoding="async" />;
}

/** Takes files that are dropped anywhere on the page, which the browser would otherwise open in its place. */
export function useDroppedFiles(draft: Draft) {
  useEffect(() => {
    const over = new AbortController();
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") draft.attach([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "drop"] as const) addEventListener(type, onDrag, { signal: over.signal });
    return () => over.abort();
  }, [draft]);
}
