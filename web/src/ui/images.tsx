import { apiUrl } from "../api/http";
import type { ImageRef } from "../api/types";
import { t } from "../i18n";

/** Thumbnails of a fixed height, so that nothing moves when they load. */
export function Images({ images = [] }: { images?: ImageRef[] }) {
  if (images.length === 0) return null;
  return (
    <div class="images">
      {images.map(({ url }, i) =>
        url ? (
          <a key={i} href={apiUrl(url)} target="_blank" rel="noreferrer">
            <img src={apiUrl(url)} alt={t("Image {0}", i + 1)} loading="lazy" decoding="async" />
          </a>
        ) : (
          <span key={i} />
        ),
      )}
    </div>
  );
}
