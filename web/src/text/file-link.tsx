import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { aroundPaths, type Place, placeIn } from "../lib/places";
import { route } from "../state/route";
import { Link } from "../ui/link";

/** True inside a link, whose label must not lead elsewhere. */
export const Linked = createContext(false);

/** Opens a file of the session on screen. Without a place or a session it is only its label. */
export function FileLink({ place, children }: { place?: Place; children: ComponentChildren }) {
  const { session } = route.peek(); // another session is drawn anew
  if (useContext(Linked) || !place || !session) return <>{children}</>;
  return (
    <Link to={{ session, view: "files", ...place }}>
      <Linked.Provider value={true}>{children}</Linked.Provider>
    </Link>
  );
}

/** Prose in which each path is a link. */
export function withFileLinks(prose: string): ComponentChildren {
  if (!prose.includes("/")) return prose;
  return aroundPaths(prose).map((piece, i) =>
    i % 2 ? (
      <FileLink key={i} place={placeIn(piece)}>
        {piece}
      </FileLink>
    ) : (
      piece
    ),
  );
}
