import { computed, signal } from "@preact/signals";
import { get, isMissing, sessionPath } from "../api/http";
import { type Listener, listen, watch } from "../api/link";
import type { Control, Frame, Session } from "../api/types";
import { fromServer, sentencesFetched } from "../i18n";
import { withoutColours } from "../lib/plain";
import { refresher } from "../lib/refresher";
import { attempt, notify } from "../state/notices";
import { route } from "../state/route";
import { refreshInbox } from "../state/server";
import { type Draft, draftFor } from "./draft";
import { Edit } from "./edit";
import { type Offers, sessionOffers } from "./offers";
import { Queue } from "./queue";
import { Retrieval } from "./retrieval";
import { Transcript } from "./transcript";

/** The requests of pi's extensions that need no answer. */
interface ExtensionRequest {
  method: string;
  message?: string;
  notifyType?: string;
  statusKey?: string;
  statusText?: string;
  widgetKey?: string;
  widgetLines?: string[];
  text?: string;
}

/** The session on screen. Each has its own state, so nothing of one can show in another. */
export class OpenSession implements Listener {
  readonly info = signal<Session>();
  readonly missing = signal(false);
  readonly busy = computed(() => this.info.value?.busy ?? false);
  readonly status = computed(() => this.info.value?.status);
  private readonly reworkings = signal(0);
  /** Changes whenever the runs or the folder may have. */
  readonly workVersion = computed(() => {
    const { status, busy, queued, updatedAt } = this.info.value ?? {};
    return `${status} ${queued} ${busy || updatedAt} ${this.reworkings.value}`;
  });
  /** Text that extensions keep on show, by their key. */
  readonly widgets = signal<Record<string, string | undefined>>({});

  readonly transcript: Transcript;
  readonly draft: Draft;
  readonly queue: Queue;
  readonly edit: Edit;
  readonly retrieval: Retrieval;
  readonly offers: Offers;

  private reports = 0;
  private wasBusy = false;
  private runsStamp = 0;

  constructor(readonly id: string) {
    this.transcript = new Transcript(id);
    this.draft = draftFor(id);
    this.queue = new Queue(id);
    this.edit = new Edit(this.queue, this.draft);
    this.retrieval = new Retrieval(this.queue, this.edit, this.draft);
    this.offers = sessionOffers(id);
    this.opened(false);
  }

  path = (...parts: string[]) => sessionPath(this.id, ...parts);

  private readonly readInfo = refresher(async () => {
    const before = this.reports;
    try {
      const info = await get<Session>(this.path());
      if (this.reports === before) this.learn(info); // otherwise the stream has said something newer
    } catch (error) {
      this.missing.value = isMissing(error);
      throw error;
    }
  });

  private report(info: Session) {
    this.reports++;
    this.learn(info);
  }

  private learn(info: Session) {
    const before = this.info.value;
    this.info.value = info;
    if (!before) return;
    if (before.sessionFile && before.sessionFile !== info.sessionFile) this.transcript.reread();
    // An undo writes its note to the file while nothing runs, so the stream does not carry it.
    else if (!before.busy && !info.busy && before.updatedAt !== info.updatedAt) this.transcript.refresh();
  }

  /** Says that the runs or the folder have changed, as by this tab's own undo, rewind or merge. */
  reworked() {
    this.reworkings.value++;
  }

  private followRuns(stamp = 0) {
    if (stamp === this.runsStamp) return;
    this.runsStamp = stamp;
    this.reworked();
    this.transcript.readCommands();
  }

  opened(resumed: boolean) {
    if (resumed) return;
    this.edit.rejoin();
    this.transcript.refresh();
    this.readInfo();
  }

  frame({ sessionId, chunk, payload }: Frame) {
    if (payload?.session) {
      if (payload.session.sessionId === this.id) this.report(payload.session);
    } else if (sessionId === this.id) {
      if (chunk) this.transcript.apply(chunk);
      if (payload) this.control(payload);
    }
  }

  private control(payload: Control) {
    switch (payload.control) {
      case "session-state":
        this.followRuns(payload.snapshot?.runsStamp);
        return payload.snapshot && this.changeState(payload.snapshot);
      case "queue":
        this.queue.apply(payload);
        return this.edit.reconcile();
      case "extension-ui":
        return this.serveExtension(payload.request as ExtensionRequest);
      case "extension-ui-closed":
        return refreshInbox();
      case "error": // every other error is also part of the session's state, and shown there
        return payload.code === "EXTENSION_ERROR" && notify({ text: payload.message ?? "", error: true });
      case "reset":
        this.transcript.settle();
        return this.opened(false);
    }
  }

  private changeState(info: Session) {
    this.report(info);
    if (!info.busy) this.transcript.settle();
    if (!info.busy && this.wasBusy) this.transcript.refresh();
    this.wasBusy = info.busy;
  }

  /** Shows an extension's notice. pier's own warnings arrive the same way, and are left out, as they have a banner. */
  private async announce(text: string, kind?: string) {
    if (kind === "warning") await this.readInfo();
    if (this.info.value?.warnings?.includes(text)) return;
    await sentencesFetched();
    notify({ text: fromServer(text), error: kind === "error" });
  }

  private serveExtension(request: ExtensionRequest) {
    const show = (key: string, text?: string) => {
      this.widgets.value = { ...this.widgets.value, [key]: text && withoutColours(text) };
    };
    switch (request.method) {
      case "notify":
        return this.announce(withoutColours(request.message ?? ""), request.notifyType);
      case "setStatus":
        return show(`status:${request.statusKey}`, request.statusText);
      case "setWidget":
        return show(`widget:${request.widgetKey}`, request.widgetLines?.join("\n"));
      case "set_editor_text":
        return this.draft.append(request.text ?? "");
      default:
        return refreshInbox(); // a dialog
    }
  }
}

export const openSession = signal<OpenSession>();

export function followRoute() {
  let stop: (() => void) | undefined;
  computed(() => route.value.session).subscribe((id) => {
    stop?.();
    const session = id ? new OpenSession(id) : undefined;
    stop = session && listen(session);
    openSession.value = session;
    watch(id);
  });
  route.subscribe(({ snippet, words }) => {
    if (snippet && words && openSession.value) attempt(openSession.value.transcript.seek(snippet, words));
  });
}
