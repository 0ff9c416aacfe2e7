import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { apiUrl, get } from "../api/http";
import type { FileList } from "../api/types";
import { t } from "../i18n";
import { revealed } from "../lib/plain";
import type { OpenSession } from "../model/session";
import { route } from "../state/route";
import { Button, More } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { Icon } from "../ui/icon";
import { Link } from "../ui/link";
import { Await, useLoad } from "../ui/load";
import { usePortion } from "../ui/portion";
import { Content } from "./content";
import type { FolderFile } from "./types";

const at = (path: string) => ({ session: route.value.session, view: "files", path });

/** A name can hold anything but a slash. */
const shown = (name: string) => revealed(name).replaceAll("\n", "↵");

export function Files({ session }: { session: OpenSession }) {
  const { path = "" } = route.value;
  return <Opened key={path} session={session} path={path} />;
}

function Opened({ session, path }: { session: OpenSession; path: string }) {
  const loaded = useLoad(
    async (signal) => ({ ...(await get<FolderFile>(session.path("file"), { path }, signal)), readAt: Date.now() }),
    [session.workVersion.value],
  );
  const file = loaded.value;
  const contentUrl = apiUrl(`${session.path("file")}/content`, { path, at: file?.readAt });

  // The link that led here is gone, and the focus with it.
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) body.current?.focus();
  }, []);

  return (
    <>
      <div class="workspace-bar">
        <Trail folder={session.info.value?.cwd ?? ""} path={file?.path ?? path} />
        {file?.text && <CopyButton text={file.text} />}
        {file && ["text", "image", "binary", "large"].includes(file.kind) && (
          <a class="icon-button" href={contentUrl} download aria-label={t("Download")} title={t("Download")}>
            <Icon name="down" />
          </a>
        )}
        <Button kind="quiet" onClick={loaded.reload}>
          {t("Read again")}
        </Button>
      </div>
      <div ref={body} class="scroller file-body" tabIndex={0}>
        <Await loaded={loaded}>
          {(file) =>
            file.kind === "folder" ? <Folder session={session} {...file} /> : <Content file={file} url={contentUrl} />
          }
        </Await>
        {/* A reply often names a file without its folders. */}
        {loaded.error && path && <Matches session={session} search={path.split("/").at(-1) ?? ""} />}
      </div>
    </>
  );
}

function Trail({ folder, path }: { folder: string; path: string }) {
  const names = path.startsWith("/") ? [path] : path.split("/").filter((name) => name && name !== ".");
  return (
    <nav class="trail" aria-label={t("Path")}>
      {[folder.split("/").at(-1) || "/", ...names].map((name, depth) => (
        <Link key={depth} to={at(names.slice(0, depth).join("/"))} current={depth === names.length}>
          <bdi>{shown(name)}</bdi>
        </Link>
      ))}
    </nav>
  );
}

function Folder({ session, path, entries = [], omitted }: FolderFile & { session: OpenSession }) {
  const [search, setSearch] = useState("");
  const { shown: some, left, more } = usePortion(entries, 200);
  return (
    <div class="listing">
      <input
        value={search}
        aria-label={t("Find a file")}
        placeholder={t("Find a file")}
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      {search ? (
        <Matches session={session} search={search} none={t("No file matches.")} />
      ) : (
        <>
          {entries.length === 0 && <p class="placeholder">{t("This folder is empty.")}</p>}
          <ul>
            {some.map((entry) => (
              <Entry key={entry.name} path={path === "." ? entry.name : `${path}/${entry.name}`} {...entry} />
            ))}
          </ul>
          {left > 0 && <More onClick={more}>{t("{0} more entry|entries", left)}</More>}
          {left === 0 && omitted && <p class="placeholder">{t("At least {0} more are not listed.", omitted)}</p>}
        </>
      )}
    </div>
  );
}

function Matches({ session, search, none }: { session: OpenSession; search: string; none?: string }) {
  const { value, error } = useLoad((signal) => get<FileList>(session.path("files"), { q: search }, signal), [search]);
  if (error || value?.files.length === 0) return none ? <p class="placeholder">{error ?? none}</p> : null;
  return (
    <ul>
      {value?.files.map((path) => (
        <Entry key={path} path={path} name={path} line={route.value.line} />
      ))}
    </ul>
  );
}

function Entry(props: { path: string; name: string; line?: string; folder?: boolean; link?: boolean }) {
  return (
    <li>
      <Link class="file-entry" to={{ ...at(props.path), line: props.line }}>
        <Icon name={props.folder ? "folder" : "file"} />
        <bdi>{shown(props.name)}</bdi>
        {props.link && <span class="tag">{t("symbolic link")}</span>}
      </Link>
    </li>
  );
}
