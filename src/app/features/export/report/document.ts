/** Builds a self-contained HTML document. Text is only ever set as text, so a user's markup has no effect. */
import { createElement } from '../../../ui/dom';

export interface ReportTable {
  heading: string;
  /** Empty for a list of names and values. */
  header: readonly string[];
  rows: readonly (readonly string[])[];
  /** Replaces the table if it has no rows. */
  emptyText: string;
  /** A reason why the table may be incomplete. */
  warning?: string | false;
}

export interface Report {
  title: string;
  tables: readonly ReportTable[];
  /** Each `url` is a data URL. */
  charts: readonly { label: string; url: string; widthPx: number }[];
}

const CONTENT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const STYLE_SHEET = `
  body { max-width: 70rem; margin: 1.5rem auto; padding: 0 1rem; font: 14px/1.4 system-ui, sans-serif; color: #000; background: #fff }
  h2 { margin: 1.4em 0 0.4em; font-size: 1.15em; break-after: avoid }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums }
  th, td { padding: 0.15em 1.2em 0.15em 0; border-bottom: 1px solid #bbb; text-align: left; vertical-align: top; white-space: pre-wrap }
  .number { text-align: right }
  tr, img { break-inside: avoid }
  img { max-width: 100%; margin: 0 0.4em 0.4em 0; vertical-align: top }
  @page { margin: 15mm }
  @media print { body { margin: 0; padding: 0; font-size: 9pt } img.narrow { max-width: 48% } }`;

/** Two charts up to this wide are printed side by side. */
const MAX_NARROW_WIDTH_PX = 520;
const NUMBER_CELL_PATTERN = /^[★ +−–\d:.-]*$/;

function addText(tag: keyof HTMLElementTagNameMap, text: string, parent: Element, className = ''): void {
  createElement(tag, className, parent).textContent = text;
}

function addTable({ heading, header, rows, emptyText, warning }: ReportTable, body: HTMLElement): void {
  addText('h2', heading, body);
  if (warning) addText('p', warning, body);
  if (rows.length === 0) {
    addText('p', emptyText, body);
    return;
  }
  const table = createElement('table', '', body);
  const headerRow = createElement('tr', '', createElement('thead', '', table));
  const classNames = header.map((_, index) =>
    rows.some((cells) => cells[index]) && rows.every((cells) => NUMBER_CELL_PATTERN.test(cells[index] ?? ''))
      ? 'number'
      : '',
  );
  for (const [index, text] of header.entries()) addText('th', text, headerRow, classNames[index]);
  const tableBody = createElement('tbody', '', table);
  for (const cells of rows) {
    const row = createElement('tr', '', tableBody);
    for (const [index, text] of cells.entries()) addText('td', text, row, classNames[index]);
  }
}

export function formatReport({ title, tables, charts }: Report): string {
  const root = Object.assign(document.createElement('html'), { lang: 'en' });
  const [head, body] = [createElement('head', '', root), createElement('body', '', root)];
  createElement('meta', '', head).setAttribute('charset', 'utf-8');
  Object.assign(createElement('meta', '', head), { httpEquiv: 'Content-Security-Policy', content: CONTENT_POLICY });
  Object.assign(createElement('meta', '', head), { name: 'viewport', content: 'width=device-width' });
  addText('title', title, head);
  addText('style', STYLE_SHEET, head);
  addText('h1', title, body);
  for (const table of tables) addTable(table, body);
  if (charts.length > 0) addText('h2', 'Charts', body);
  for (const { label, url, widthPx } of charts)
    Object.assign(createElement('img', widthPx <= MAX_NARROW_WIDTH_PX ? 'narrow' : '', body), {
      alt: label,
      src: url,
      width: widthPx,
    });
  return `<!doctype html>\n${root.outerHTML}`;
}
