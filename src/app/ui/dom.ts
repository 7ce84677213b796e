/** DOM helpers. The setters skip writes that change nothing, since even an identical write can trigger a layout. */

export function setText(element: Element | null | undefined, text: string): void {
  const node = element?.firstChild;
  if (node instanceof Text) {
    if (node.data !== text) node.data = text;
  } else if (text !== '') element?.append(text);
}

export function setDataAttribute(element: HTMLElement | null | undefined, key: string, value: string): void {
  if (element && element.dataset[key] !== value) element.dataset[key] = value;
}

export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  parent: Element,
): HTMLElementTagNameMap[Tag] {
  return parent.appendChild(Object.assign(document.createElement(tag), { className }));
}

/** Returns focus to `opener`, the element that opened a dialog or menu, unless another element has taken focus. */
export function restoreFocus(opener: Element | null): void {
  if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
}

export function setCssVariable(element: HTMLElement | null, name: `--${string}`, value: number): void {
  if (element?.style.getPropertyValue(name) !== String(value)) element?.style.setProperty(name, String(value));
}
