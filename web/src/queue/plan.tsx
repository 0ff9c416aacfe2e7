import { useMemo, useState } from "preact/hooks";
import { post, randomId } from "../api/http";
import type { Staged } from "../api/types";
import { t } from "../i18n";
import { stored } from "../lib/stored";
import type { Queue } from "../model/queue";
import { attempt, notify } from "../state/notices";
import { Button } from "../ui/button";
import { FileButton } from "../ui/file-button";
import { Form } from "../ui/form";
import { Modal } from "../ui/modal";

export function AddPlan({ queue, onClose }: { queue: Queue; onClose(): void }) {
  const plan = useMemo(() => stored(`plan:${queue.sessionId}`, ""), []);
  const [paused, setPaused] = useState(true);
  const [unreadable, setUnreadable] = useState<string>();
  const key = useMemo(randomId, [plan.value, paused]);

  async function add() {
    const { rowIds, skipped } = await post<Staged>(queue.path("stage"), { plan: plan.value, paused }, key);
    const ticked = skipped?.length ? ` ${t("{0} ticked item|items left out.", skipped.length)}` : "";
    notify({ text: t("{0} row|rows added.", rowIds.length) + ticked });
    plan.value = "";
    onClose();
  }

  async function read([file]: File[]) {
    if (!file) return;
    // Windows tools save UTF-16, with a mark that says so.
    const bytes = new Uint8Array(await file.arrayBuffer());
    const encoding = { 255: "utf-16le", 254: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
    try {
      plan.value = new TextDecoder(encoding, { fatal: true }).decode(bytes);
      setUnreadable(undefined);
    } catch {
      setUnreadable(file.name);
    }
  }

  return (
    <Modal title={t("Add a plan")} onClose={onClose}>
      <Form submit={add}>
        <label class="field">
          {t("Each item of a list becomes a row. So does each part between lines of ---.")}
          <textarea
            class="plan"
            autofocus
            required
            placeholder={"- Fix the failing test\n- /verify make test\n- Update the changelog"}
            value={plan.value}
            onInput={(event) => {
              plan.value = event.currentTarget.value;
            }}
          />
        </label>
        {unreadable && (
          <p class="failure" role="alert">
            {t("{0} is not UTF-8 text. Save it as UTF-8, and open it again.", unreadable)}
          </p>
        )}
        <label class="check">
          <input type="checkbox" checked={paused} onChange={() => setPaused(!paused)} />
          {t("Pause the queue, so that I can look first")}
        </label>
        <div class="actions">
          <FileButton
            icon="file"
            label={t("Open a file")}
            accept=".md,.txt,text/*"
            onPick={(files) => attempt(read(files))}
            worded
          />
          <Button kind="primary" type="submit">
            {t("Add to the queue")}
          </Button>
        </div>
      </Form>
    </Modal>
  );
}
