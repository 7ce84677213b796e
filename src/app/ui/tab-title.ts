/** Sets the text before or after the page's own title. The parts are stored on the `title` element, so features share no state. */
export function setTitlePart(part: 'prefix' | 'suffix', text: string): void {
  const element = document.querySelector('title');
  if (!element || (element.dataset[part] ?? '') === text) return;
  const { dataset } = element;
  dataset.base ??= document.title;
  dataset[part] = text;
  document.title = [dataset.prefix, dataset.base, dataset.suffix].filter(Boolean).join(' ');
}
