import { effect } from "@preact/signals";
import { messageOf, outcomeUnknown, post, randomId } from "../api/http";
import type { Retrieved } from "../api/types";
import { t } from "../i18n";
import { dismiss, notices, notify } from "../state/notices";
import { type Attachment, type Content, merge } from "./content";
import type { Draft } from "./draft";
import type { Edit } from "./edit";
import { type Queue, withTexts } from "./queue";

type Image = NonNullable<Retrieved["images"]>[number];

function attachmentOf({ data, mimeType }: Image): Attachment {
  const bytes = Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0));
  const name = mimeType.replace("/", ".");
  return { key: randomId(), name, file: new File([bytes], name, { type: mimeType }) };
}

/** Takes the waiting rows back into the composer, after what is typed there, as the panel shows them. */
export class Retrieval {
  /** Kept after a failure: the rows may have left the queue, and a repeat returns them. */
  private key = randomId();
  private state: "idle" | "under way" | "unanswered" = "idle";

  constructor(
    private readonly queue: Queue,
    private readonly edit: Edit,
    private readonly draft: Draft,
  ) {}

  get possible() {
    return this.state === "unanswered" || this.draft.isSending || this.queue.rows.value.some((row) => !row.inFlight);
  }

  async run() {
    if (this.state === "under way") return;
    this.state = "under way";
    try {
      await this.draft.settled(); // a message on its way comes back too
      await this.edit.ending(async () => {
        this.receive(await post<Retrieved>(this.queue.path("clear_queue"), {}, this.key));
      });
      this.key = randomId();
      this.state = "idle";
    } catch (error) {
      this.state = outcomeUnknown(error) ? "unanswered" : "idle";
      this.draft.notice.value = t("The queue could not be taken back. {0}", messageOf(error));
    }
  }

  private receive({ steering, followUp, images = [], rowIds = [], rows = [] }: Retrieved) {
    if (rowIds.length === 0) return;
    const taken = withTexts(rows, steering, followUp).map(({ lane, text, images: count = 0 }, i) => ({
      id: rowIds[i] ?? "",
      lane,
      text,
      pictures: images.splice(0, count),
    }));
    const edited = this.edit.isChanged;
    const content = merge(
      this.edit.takeOver(taken).map(({ text, pictures, withoutImages }) => ({
        text,
        attachments: withoutImages
          ? []
          : pictures.map((image) => ({ ...attachmentOf(image), beside: text.split("\n")[0] })),
      })),
    );
    this.draft.notice.value = undefined;
    this.draft.add(content);
    const text = t("{0} row|rows moved to the composer.", rowIds.length);
    if (edited)
      notify({ text }); // an undo would lose what was changed
    else this.offerUndo(text, content, this.queue.wayBack(rowIds, rowIds));
  }

  /** The offer stands while the composer holds the rows unchanged, as an undo would otherwise leave them in both places. */
  private offerUndo(text: string, content: Content, putBack: () => Promise<unknown>) {
    const { draft } = this;
    const undo = async () => {
      draft.takeOut(content);
      try {
        await putBack();
      } catch (error) {
        draft.add(content);
        this.offerUndo(text, content, putBack);
        throw error;
      }
    };
    const notice = { text, undo };
    notify(notice);
    effect(function () {
      if (notices.value.includes(notice) && draft.holds(content)) return;
      this.dispose();
      dismiss(notice);
    });
  }
}
