import { type ComponentChildren, Fragment } from "preact";
import { get } from "../api/http";
import type { Nodes } from "../api/types";
import { t } from "../i18n";
import { stored } from "../lib/stored";
import { Await, useLoad } from "../ui/load";
import { Menu, MenuItem } from "../ui/menu";

/** Kept, so that a reload through a load balancer finds the same node, and its login. */
const chosen = stored("node", "");

/** A route's path for one node. A lone pier's name is empty. */
export const at = (node: string, path: string) => (node ? `${path}?${new URLSearchParams({ node })}` : path);

interface Props {
  /** What to know on a cluster. */
  note: string;
  children(node: string): ComponentChildren;
}

/** Shows something that each node has for itself, and which node's it is. */
export function OnNode({ note, children }: Props) {
  const cluster = useLoad(async () => {
    const { nodes, self = "" } = await get<Nodes>("nodes");
    if (!nodes.includes(chosen.value)) chosen.value = self;
    return nodes;
  }, []);
  const node = chosen.value;
  return (
    <Await loaded={cluster}>
      {(nodes) => (
        <>
          {node && (
            <div class="node-choice">
              <Menu label={t("Node")} face={t("Node {0}", node)}>
                {nodes.map((other) => (
                  <MenuItem
                    key={other}
                    label={other}
                    chosen={other === node}
                    onPick={() => {
                      chosen.value = other;
                    }}
                  />
                ))}
              </Menu>
              <p class="quiet-text">{note}</p>
            </div>
          )}
          <Fragment key={node}>{children(node)}</Fragment>
        </>
      )}
    </Await>
  );
}
