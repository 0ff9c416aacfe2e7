import { useState } from "preact/hooks";
import { get, post, remove } from "../api/http";
import type { DeviceList, Pairing } from "../api/types";
import { t } from "../i18n";
import { dateTime } from "../i18n/format";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { Await, useLoad } from "../ui/load";
import { Modal } from "../ui/modal";
import { deviceName, Invitation } from "./invitation";

export function Devices() {
  const [pairing, setPairing] = useState<Pairing>();
  const list = useLoad(() => get<DeviceList>("devices"), [pairing]);
  const pair = () => post<Pairing>("pair").then(setPairing);
  const signOut = () => attempt(post("signout").then(() => location.reload()));
  const revoke = (id: string) => attempt(remove(`devices/${encodeURIComponent(id)}`).then(list.reload));
  return (
    <>
      <Await loaded={list}>
        {({ devices }) => (
          <ul class="items">
            {devices.map(({ id, name, createdAt, current }) => (
              <li key={id}>
                <div>
                  <p>
                    {deviceName(name)} {current && <span class="tag">{t("This device")}</span>}
                  </p>
                  <small>{dateTime(createdAt)}</small>
                </div>
                {current ? (
                  <Button onClick={signOut}>{t("Sign out")}</Button>
                ) : (
                  <Button onClick={() => revoke(id)}>{t("Revoke")}</Button>
                )}
              </li>
            ))}
          </ul>
        )}
      </Await>
      <Button icon="plus" onClick={() => attempt(pair())}>
        {t("Pair a device")}
      </Button>
      {pairing && (
        <Modal title={t("Pair a device")} onClose={() => setPairing(undefined)}>
          <Invitation key={pairing.id} pairing={pairing} renew={pair} />
        </Modal>
      )}
    </>
  );
}
