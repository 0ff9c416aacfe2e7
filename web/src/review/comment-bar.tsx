import { useRef, useState } from "preact/hooks";
import { t } from "../i18n";
import { notify } from "../state/notices";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { GrowingTextarea } from "../ui/growing-textarea";
import { press } from "../ui/keys";
import { Modal } from "../ui/modal";
import { CommentButton, Quotation } from "./commented-diff";
import type { Comment, Comments } from "./comments";
import { backToReview } from "./outcome";

/** Stays in view while there are comments to send, and holds the dialogs that list and edit them. */
export function CommentBar({ comments }: { comments: Comments }) {
  const [busy, run] = useAction();
  const [listing, setListing] = useState(false);
  const [all, unconfirmed, editing] = [comments.all.value, comments.unconfirmed.value, comments.editing.value];
  const outdated = all.filter((comment) => comment.outdated).length;
  async function send() {
    if (!(await comments.send())) return;
    backToReview();
    notify({ text: t("Your comments were sent.") });
  }
  return (
    <>
      {unconfirmed + all.length > 0 && (
        <div class="comment-bar">
          {unconfirmed > 0 ? (
            <p role="status">
              {busy
                ? t("Sending the comments…")
                : t("{0} comment|comments may not have arrived. None goes twice.", unconfirmed)}
            </p>
          ) : (
            <Button kind="quiet" aria-haspopup="dialog" onClick={() => setListing(true)}>
              {t("{0} comment|comments", all.length)}
              {outdated > 0 && <span class="tag warn">{t("{0} outdated", outdated)}</span>}
            </Button>
          )}
          <Button kind="primary" aria-busy={busy} onClick={() => run(send)}>
            {unconfirmed > 0 && !busy ? t("Send them again") : t("Send the comments")}
          </Button>
        </div>
      )}
      {listing && (
        <Modal title={t("{0} comment|comments", all.length)} onClose={() => setListing(false)}>
          <div class="form">
            {all.map((comment) => (
              <CommentButton key={comment.id} comments={comments} comment={comment} quotes />
            ))}
          </div>
        </Modal>
      )}
      {editing && <Editor comments={comments} comment={editing} />}
    </>
  );
}

/** A dialog, so that a diff which changes meanwhile cannot take the field from under the keys. */
function Editor({ comments, comment }: { comments: Comments; comment: Comment }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const text = comments.textOf(comment);
  const close = () => {
    comments.editing.value = undefined;
  };
  function discard() {
    comments.write(comment, "");
    notify({ text: t("Comment deleted."), undo: async () => comments.write(comment, text) });
    close();
  }
  return (
    <Modal title={t("Comment")} onClose={close}>
      <div class="form comment-editor">
        <Quotation comment={comment} />
        <GrowingTextarea
          field={field}
          value={text}
          autofocus
          aria-label={t("Comment")}
          placeholder={t("What should change here?")}
          onInput={(event) => comments.write(comment, event.currentTarget.value)}
          onKeyDown={(event) => press(event, { "Mod+Enter": close })}
        />
        <div class="actions">
          {text && <Button onClick={discard}>{t("Delete the comment")}</Button>}
          <Button kind="primary" onClick={close}>
            {t("Save")}
          </Button>
        </div>
      </div>
    </Modal>
  );
}
