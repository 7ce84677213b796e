/** Returns whether `text` was copied. Unlike the Clipboard API, this also works over plain HTTP, as trackside. */
export function copyText(text: string): boolean {
  const setData = (event: ClipboardEvent) => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', setData);
  const hasSucceeded = document.execCommand('copy');
  document.removeEventListener('copy', setData);
  return hasSucceeded;
}
