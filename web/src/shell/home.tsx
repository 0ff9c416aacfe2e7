import { useRef, useState } from "preact/hooks";
import { post, sessionPath } from "../api/http";
import type { Created, Mode, NewSession } from "../api/types";
import { Composer } from "../composer/composer";
import { ModelPicker, ModePicker } from "../composer/pickers";
import { t } from "../i18n";
import { type Deliver, draftFor } from "../model/draft";
import { folderOffers } from "../model/offers";
import { shortPath } from "../state/names";
import { navigate } from "../state/route";
import { info } from "../state/server";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { lazy } from "../ui/lazy";
import { PageHeader } from "../ui/page-header";

const FolderPicker = lazy(async () => (await import("./folders")).FolderPicker);

export function Home() {
  const [chosen, setChosen] = useState<string>();
  const [picking, setPicking] = useState(false);
  const [mode, setMode] = useState<Mode>();
  const [model, setModel] = useState<string>();
  const [worktree, setWorktree] = useState(false);
  const [busy, run] = useAction();
  const cwd = chosen ?? info.value?.cwd ?? "";
  const draft = draftFor("new");
  const offers = folderOffers(cwd);
  /** What is sent or typed while the first message is on its way belongs to the same session. */
  const started = useRef<string>(undefined);

  const create = async (key?: string) =>
    (await post<Created>("sessions", { cwd, mode, model, worktree } satisfies NewSession, key)).sessionId;

  function enter(session: string) {
    started.current = session;
    draft.moveTo(draftFor(session));
    navigate({ session });
  }

  const deliver: Deliver = async (via, prompt, key) => {
    const session = started.current ?? (await create(`${key}-session`));
    await post(sessionPath(session, via), prompt, key);
    if (!started.current) enter(session);
  };

  return (
    <>
      <PageHeader title={t("New session")} />
      <div class="scroller home">
        <div class="column">
          <h2>{t("What should pi work on?")}</h2>
          {info.value?.demo && <p>{t("This demo runs real pi and real tools, but its model follows a script.")}</p>}
          <div class="where">
            <button type="button" class="button" title={t("Choose a folder")} onClick={() => setPicking(true)}>
              <Icon name="folder" />
              <span class="unseen">{t("Choose a folder")}</span>
              <span class="clip">{shortPath(cwd)}</span>
              <Icon name="chevron" />
            </button>
            <label class="check">
              <input type="checkbox" checked={worktree} onChange={() => setWorktree(!worktree)} />
              {t("In a new git worktree")}
            </label>
          </div>
          {cwd && (
            <Composer draft={draft} deliver={deliver} offers={offers}>
              <ModePicker mode={mode} onPick={setMode} />
              <ModelPicker offers={offers} chosen={model} onPick={setModel} />
              <Button kind="quiet" disabled={busy} onClick={() => run(async () => enter(await create()))}>
                {t("Start empty")}
              </Button>
            </Composer>
          )}
        </div>
      </div>
      {picking && <FolderPicker start={cwd} onPick={setChosen} onClose={() => setPicking(false)} />}
    </>
  );
}
