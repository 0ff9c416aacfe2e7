import { useState } from "preact/hooks";
import { post, sessionPath } from "../api/http";
import type { Created, Mode, NewSession } from "../api/types";
import { Composer } from "../composer/composer";
import { type Deliver, draftFor } from "../composer/draft";
import { t } from "../i18n";
import { ModePicker } from "../session/pickers";
import { navigate } from "../state/route";
import { info, shortPath } from "../state/server";
import { Button } from "../ui/button";
import { Icon } from "../ui/icon";
import { lazy } from "../ui/lazy";
import { useAction } from "../ui/load";
import { PageHeader } from "./header";

const FolderPicker = lazy(async () => (await import("./folders")).FolderPicker);

export function Home() {
  const [chosen, setChosen] = useState<string>();
  const [picking, setPicking] = useState(false);
  const [mode, setMode] = useState<Mode>();
  const [worktree, setWorktree] = useState(false);
  const [busy, run] = useAction();
  const cwd = chosen ?? info.value?.cwd ?? "";

  const create = async (key?: string) =>
    (await post<Created>("sessions", { cwd, mode, worktree } satisfies NewSession, key)).sessionId;

  const deliver: Deliver = async (_, prompt, key) => {
    const session = await create(`${key}-session`);
    await post(sessionPath(session, "messages"), prompt, key);
    navigate({ session });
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
            <Composer draft={draftFor("new")} deliver={deliver}>
              <ModePicker mode={mode} onPick={setMode} />
              <Button
                kind="quiet"
                disabled={busy}
                onClick={() => run(async () => navigate({ session: await create() }))}
              >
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
