const REVOKE_DELAY_MS = 60_000;

/** Downloads `content` as a file called `name`. */
export function saveFile(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  // Safari reads the object URL only after the user confirms the download.
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MS);
}
