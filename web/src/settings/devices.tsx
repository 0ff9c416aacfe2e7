import { useState } from "preact/hooks";
import { encode } from "uqr";
import { get, post, remove } from "../api/http";
import type { DeviceList, Pairing } from "../api/types";
import { t } from "../i18n";
import { dateTime, timeLeft } from "../i18n/format";
import { attempt } from "../state/notices";
import { Button } from "../ui/button";
import { CopyButton } from "../ui/copy-button";
import { Await, useLoad } from "../ui/load";
import { Modal } from "../ui/modal";

export function Devices() {
  const [pairing, setPairing] = useState<Pairing>();
  const list = useLoad(() => get<DeviceList>("devices"), [pairing]);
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
                    {name} {current && <span class="tag">{t("This device")}</span>}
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
      <Button icon="plus" onClick={() => attempt(post<Pairing>("pair").then(setPairing))}>
        {t("Pair a device")}
      </Button>
      {pairing && (
        <Modal title={t("Pair a device")} onClose={() => setPairing(undefined)}>
          <Invitation {...pairing} />
        </Modal>
      )}
    </>
  );
}

const isLoopback = (url: string) => /^(localhost|127\..*|\[::1\])$/.test(new URL(url).hostname);

function Invitation({ url: given, code, expiresAt }: Pairing) {
  // A server that does not know its public address is still reached at the one in the address bar.
  const url = isLoopback(given) ? new URL(`./?token=${code}`, document.baseURI).href : given;
  const { data, size } = encode(url, { border: 4 });
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <div class="invitation">
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t("QR code of the sign-in link")}>
        <path d={squares} />
      </svg>
      <p>
        <code>{code}</code>
        <CopyButton text={url} />
      </p>
      <small>
        {t("Scan it, or type the code on the other device. It works once.")} {t("{0} left", timeLeft(expiresAt))}
      </small>
      {isLoopback(url) && (
        <p class="failure">
          {t("Only this machine can open this address. Start pier with --public-url to pair a phone.")}
        </p>
      )}
    </div>
  );
}
