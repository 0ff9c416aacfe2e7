import { useState } from "preact/hooks";
import { conflictOf, type FilesConflict, post } from "../api/http";
import type { Merge, Merged, Worktree } from "../api/types";
import { t } from "../i18n";
import { recall, store } from "../lib/stored";
import { archive } from "../model/actions";
import type { OpenSession } from "../model/session";
import { notify } from "../state/notices";
import { Button } from "../ui/button";
import { hasTouch } from "../ui/focus";
import { Form } from "../ui/form";
import { Icon } from "../ui/icon";
import { Modal } from "../ui/modal";
import { Conflict, Outcome, Remarks } from "./outcome";

interface Props {
  session: OpenSession;
  worktree: Worktree;
  onClose(): void;
}

export function MergeBar({ worktree, unmerged, onMerge }: { worktree: Worktree; unmerged?: boolean; onMerge(): void }) {
  return (
    <div class="merge-bar">
      <Icon name="fork" />
      <div>
        <b>{t(unmerged ? "The work is not merged" : "In a worktree")}</b>
        <code>
          {worktree.branch} → {worktree.base}
        </code>
      </div>
      <Button kind={unmerged ? "primary" : undefined} onClick={onMerge}>
        {t("Merge…")}
      </Button>
    </div>
  );
}

export function Merging({ session, worktree, onClose }: Props) {
  const [conflict, setConflict] = useState<FilesConflict & { how: Merge }>();
  const [merged, setMerged] = useState<Merged>();
  // What was typed serves again after a conflict, or after one more look at the diff.
  const draft = `merge:${session.id}`;

  async function merge(how: Merge, key?: string) {
    const result = await post<Merged>(session.path("merge"), how, key);
    session.reworked();
    if (!result.handedTo) {
      store(draft, undefined);
      return setMerged(result);
    }
    notify({ text: t("The agent has been asked. Merge again when it is done.") });
    onClose();
  }

  async function submit(field: (name: string) => string) {
    const into = field("into").trim();
    const how = {
      squash: field("squash") === "on",
      message: field("message").replaceAll("\r", "").trim(),
      into: into === worktree.base ? undefined : into,
    };
    await merge(how).catch((error) => setConflict({ how, ...conflictOf(error) }));
  }

  return (
    <Modal title={t("Merge")} onClose={onClose}>
      {merged ? (
        <Finished session={session} merged={merged} onClose={onClose} />
      ) : conflict ? (
        <Conflict {...conflict} handOver={(key) => merge({ ...conflict.how, agent: true }, key)} />
      ) : (
        <Form submit={submit}>
          <label class="field">
            {t("Commit message")}
            <textarea
              name="message"
              rows={3}
              autofocus={!hasTouch()}
              placeholder={session.info.value?.title}
              defaultValue={recall<string>(draft)}
              onInput={(event) => store(draft, event.currentTarget.value || undefined)}
            />
          </label>
          <label class="field">
            {t("Into the branch")}
            <input
              name="into"
              autocomplete="off"
              autocapitalize="off"
              spellcheck={false}
              defaultValue={worktree.base}
            />
          </label>
          <label class="check">
            <input name="squash" type="checkbox" />
            {t("Squash into one commit")}
          </label>
          <div class="actions">
            <Button kind="primary" type="submit">
              {t("Merge")}
            </Button>
          </div>
        </Form>
      )}
    </Modal>
  );
}

function Finished({ session, merged, onClose }: { session: OpenSession; merged: Merged; onClose(): void }) {
  const { into, commit, files = [], omitted = 0, remarks } = merged;
  return (
    <Outcome>
      <Form submit={() => archive(session.id)}>
        <p role="status">
          {commit
            ? t(
                "Merged {0} file|files into {1}, which is now at {2}.",
                files.length + omitted,
                into,
                commit.slice(0, 8),
              )
            : t("{0} has all of this work already.", into)}
        </p>
        <Remarks remarks={remarks} />
        <p>{t("Archiving removes the worktree and its branch, unless they hold unmerged work.")}</p>
        <p>{t("Any terminal of this session will end, with all that runs in it.")}</p>
        <div class="actions">
          <Button onClick={onClose}>{t("Keep working")}</Button>
          <Button kind="primary" type="submit">
            {t("Archive")}
          </Button>
        </div>
      </Form>
    </Outcome>
  );
}
